//! RSS, Atom and JSON Feed: a heading for each entry, then its date and its text.

use feed_rs::model::{Entry, Text};
use quick_xml::events::Event;
use url::Url;

use doc::markdown::draft::one_line;
use doc::markdown::escape::Place;
use doc::markdown::inline::{Inline, Style, escaped};
use doc::markdown::{compose, target};
use doc::{Block, BlockKind, Content, Feed, FeedItem, Meta};

/// An entry without a summary lends the start of its text, in characters.
const MAX_SUMMARY_CHARS: usize = 300;
const MAX_DEPTH: usize = 64;
const RFC_3339: &str = "%Y-%m-%dT%H:%M:%SZ";

pub fn read(text: &str, url: &Url) -> Option<Content> {
    // The text is decoded already, whatever its declaration says.
    let text = text.trim_start();
    let text =
        text.strip_prefix("<?xml ").and_then(|rest| rest.split_once("?>")).map_or(text, |(_, rest)| rest.trim_start());
    if text.starts_with('<') && !is_shallow(text) {
        return None;
    }
    let parser = feed_rs::parser::Builder::new().base_uri(Some(url)).id_generator(|_, _, _| String::new()).build();
    let feed = parser.parse(text.as_bytes()).ok()?;

    let title = feed.title.map(|title| plain(&title, url)).unwrap_or_default();
    let mut blocks = Vec::from_iter((!title.is_empty()).then(|| compose::heading(1, &escaped(&title, Place::Heading))));
    blocks.extend(feed.description.iter().flat_map(|text| rich(text, url)));
    let items = feed.entries.into_iter().map(|entry| write_entry(entry, url, &mut blocks)).collect();
    let meta = Meta {
        author: feed.authors.first().and_then(|author| author.name.as_deref()).map(one_line),
        published_at: feed.published.or(feed.updated).map(|date| date.format(RFC_3339).to_string()),
        lang: feed.language.as_deref().map(one_line),
        canonical: None,
    };
    Some(Content { feed: Some(Feed { title: title.clone(), items }), title, meta, blocks })
}

/// The feed parser recurses into nested elements, and would overflow the stack.
fn is_shallow(xml: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(xml);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_dangling_amp) = (false, true);
    let mut depth = 0;
    while depth <= MAX_DEPTH {
        match reader.read_event() {
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) if depth > 1 => depth -= 1,
            Ok(Event::End(_) | Event::Eof) => return true,
            Ok(_) => {}
            Err(_) => break,
        }
    }
    false
}

fn write_entry(entry: Entry, url: &Url, blocks: &mut Vec<Block>) -> FeedItem {
    let title = entry.title.as_ref().map(|title| plain(title, url)).unwrap_or_default();
    let page = entry
        .links
        .iter()
        .find(|link| link.rel.as_deref().is_none_or(|rel| rel == "alternate"))
        .or(entry.links.first());
    let href = page.map(|link| link.href.as_str()).or(Some(entry.id.as_str()).filter(|id| id.starts_with("http")));
    let link = href.and_then(|href| url.join(href).ok()).filter(|link| link.scheme().starts_with("http"));
    let date = entry.published.or(entry.updated);

    let mut heading = Inline::default();
    if let Some(destination) = link.as_ref().and_then(|link| target::destination(url, link.as_str())) {
        heading.open(Style::Link(destination));
    }
    heading.text(if title.is_empty() { link.as_ref().map_or("Untitled", Url::as_str) } else { &title });
    blocks.push(compose::heading(2, &heading.finish(Place::Heading)));
    blocks.extend(date.map(|date| Block::new(BlockKind::Paragraph, date.date_naive().to_string())));

    let base = link.as_ref().unwrap_or(url);
    let summary = entry.summary.as_ref().or_else(|| entry.media.iter().find_map(|media| media.description.as_ref()));
    let summary = summary.map(|text| rich(text, base)).unwrap_or_default();
    let body = entry
        .content
        .and_then(|content| Some(blocks_of(&content.body?, content.content_type.as_str(), base)))
        .unwrap_or_default();
    let abstract_ = shortened(visible(if summary.is_empty() { &body } else { &summary }));
    blocks.extend(if body.is_empty() { summary } else { body }.into_iter().map(under_entry));
    FeedItem {
        title,
        link: link.map(String::from).unwrap_or_default(),
        published_at: date.map(|date| date.format(RFC_3339).to_string()),
        summary: Some(abstract_).filter(|text| !text.is_empty()),
    }
}

fn rich(text: &Text, base: &Url) -> Vec<Block> {
    blocks_of(&text.content, text.content_type.as_str(), base)
}

fn blocks_of(text: &str, media_type: &str, base: &Url) -> Vec<Block> {
    if media_type.contains("html") { super::fragment(text, base) } else { super::plain_text(text).blocks }
}

fn plain(text: &Text, base: &Url) -> String {
    visible(&rich(text, base))
}

fn visible(blocks: &[Block]) -> String {
    one_line(&blocks.iter().map(Block::visible_text).collect::<Vec<_>>().join(" "))
}

fn shortened(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(MAX_SUMMARY_CHARS) {
        text.truncate(text[..end].rfind(' ').unwrap_or(end));
        text.push('…');
    }
    text
}

/// An entry's own headings rank below its title.
fn under_entry(block: Block) -> Block {
    match block.level {
        Some(level @ ..3) => compose::heading(3, &block.text[usize::from(level) + 1..]),
        _ => block,
    }
}
