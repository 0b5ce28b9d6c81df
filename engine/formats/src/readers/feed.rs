//! RSS, Atom and JSON Feed: a heading for each entry, then its date, its text and its enclosures.

use std::{borrow::Cow, collections::HashSet};

use doc::markdown::inline::{Inline, Style};
use doc::markdown::{compose, draft::one_line, escape::Place, target};
use doc::{Block, BlockKind, Content, Feed, FeedItem, Meta};
use feed_rs::model::{Entry, Text};
use quick_xml::events::Event;
use url::Url;

use super::{fragment, text};

/// An entry without a summary lends the start of its text, in characters.
const MAX_SUMMARY_CHARS: usize = 300;
/// The feed parser recurses into nested elements, and would overflow the stack.
const MAX_DEPTH: usize = 64;
const RFC_3339: &str = "%Y-%m-%dT%H:%M:%SZ";

/// `None` if this is no feed, or too broken to read as one.
pub fn from_xml(xml: &str, url: &Url) -> Option<Content> {
    read(&without_declarations(&escape_bare_ampersands(xml.trim_start()))?, url)
}

/// `None` if this is no JSON Feed.
pub fn from_json(json: &str, url: &Url) -> Option<Content> {
    let json = json.trim_start();
    if json.starts_with('{') && json.contains("jsonfeed.org") { read(json, url) } else { None }
}

fn read(text: &str, url: &Url) -> Option<Content> {
    let parser = feed_rs::parser::Builder::new().base_uri(Some(url)).id_generator(|_, _, _| String::new()).build();
    let feed = parser.parse(text.as_bytes()).ok()?;

    let title = feed.title.map(|title| plain(&title, url)).unwrap_or_default();
    let mut blocks = Vec::new();
    if !title.is_empty() {
        blocks.push(compose::plain_heading(1, &title));
    }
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

/// Many feeds have an `&` that starts no reference, in a title or an address. XML forbids that, and feed readers allow it.
fn escape_bare_ampersands(xml: &str) -> Cow<'_, str> {
    let mut escaped = String::new();
    let mut copied = 0;
    let mut cdata_end = 0;
    for at in memchr::memchr2_iter(b'&', b'<', xml.as_bytes()) {
        let rest = &xml[at..];
        if at < cdata_end {
            continue;
        }
        if rest.starts_with("<![CDATA[") {
            cdata_end = at + rest.find("]]>").unwrap_or(rest.len());
        } else if rest.strip_prefix('&').is_some_and(|name| !is_reference(name)) {
            escaped.extend([&xml[copied..at], "&amp;"]);
            copied = at + 1;
        }
    }
    if copied == 0 { xml.into() } else { (escaped + &xml[copied..]).into() }
}

/// Whether the text after an `&` starts with a name or a number, and a semicolon.
fn is_reference(text: &str) -> bool {
    let name = text.strip_prefix('#').unwrap_or(text);
    let after_name = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    after_name.len() < name.len() && after_name.starts_with(';')
}

/// The first element, if it is sound and not too deep. The text is decoded already, whatever a declaration says, and the
/// feed parser panics at one that comes late.
fn without_declarations(xml: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().check_end_names = false;
    let mut kept = String::with_capacity(xml.len());
    let mut copied = 0;
    let mut depth = 0;
    while depth <= MAX_DEPTH {
        let start = reader.buffer_position() as usize;
        match reader.read_event().ok()? {
            Event::Decl(_) => {
                kept.push_str(xml.get(copied..start)?);
                copied = reader.buffer_position() as usize;
            }
            Event::Start(_) => depth += 1,
            Event::End(_) if depth > 1 => depth -= 1,
            Event::End(_) | Event::Eof => return Some(kept + xml.get(copied..reader.buffer_position() as usize)?),
            _ => {}
        }
    }
    None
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

    let enclosures = enclosures(&entry, url);
    let base = link.as_ref().unwrap_or(url);
    let summary = entry.summary.as_ref().or_else(|| entry.media.iter().find_map(|media| media.description.as_ref()));
    let summary = summary.map(|text| rich(text, base)).unwrap_or_default();
    let body = entry
        .content
        .and_then(|content| Some(blocks_of(&content.body?, content.content_type.as_str(), base)))
        .unwrap_or_default();
    let abstract_ = summary_of(if summary.is_empty() { &body } else { &summary });
    blocks.extend(if body.is_empty() { summary } else { body }.into_iter().map(under_entry));
    blocks.extend(enclosures);
    FeedItem {
        title,
        link: link.map(String::from).unwrap_or_default(),
        published_at: date.map(|date| date.format(RFC_3339).to_string()),
        summary: Some(abstract_).filter(|text| !text.is_empty()),
    }
}

/// A paragraph for each file that comes with an entry, such as a podcast's episode: a link, and the file's type.
fn enclosures(entry: &Entry, base: &Url) -> Vec<Block> {
    let mut files: Vec<(&str, Option<&str>)> = Vec::new();
    for link in &entry.links {
        let media_type = link.media_type.as_deref();
        // The attachments of a JSON Feed have a type and no relation.
        let is_attachment = link.rel.is_none() && media_type.is_some_and(|name| !name.contains("html"));
        if is_attachment || link.rel.as_deref() == Some("enclosure") {
            files.push((&link.href, media_type));
        }
    }
    for media in &entry.media {
        // Contents that state a width are one picture or video in several sizes.
        let widest = media.content.iter().filter_map(|content| content.width).max();
        for content in media.content.iter().filter(|content| content.width.is_none() || content.width == widest) {
            if let Some(url) = &content.url {
                files.push((url.as_str(), content.content_type.as_ref().map(|name| name.as_str())));
            }
        }
    }

    let mut blocks = Vec::new();
    let mut written = HashSet::new();
    for (href, media_type) in files {
        if let Some(destination) = target::destination(base, href)
            && written.insert(href)
        {
            let mut line = Inline::default();
            line.open(Style::Link(destination));
            line.text("Enclosure");
            line.close();
            if let Some(media_type) = media_type {
                line.text(&format!(" ({media_type})"));
            }
            blocks.push(Block::new(BlockKind::Paragraph, line.finish(Place::Paragraph)));
        }
    }
    blocks
}

fn rich(text: &Text, base: &Url) -> Vec<Block> {
    blocks_of(&text.content, text.content_type.as_str(), base)
}

fn blocks_of(source: &str, media_type: &str, base: &Url) -> Vec<Block> {
    if media_type.contains("html") { fragment::blocks(source, base) } else { text::blocks(source) }
}

fn plain(text: &Text, base: &Url) -> String {
    let has_markup = text.content_type.as_str().contains("html") && text.content.contains(['<', '&']);
    if has_markup { visible(&rich(text, base)) } else { one_line(&text.content) }
}

fn visible(blocks: &[Block]) -> String {
    visible_lines(blocks).collect::<Vec<_>>().join(" ")
}

fn visible_lines(blocks: &[Block]) -> impl Iterator<Item = String> {
    blocks.iter().map(|block| one_line(&block.visible_text())).filter(|line| !line.is_empty())
}

/// Reads only as many blocks as it takes, since an entry may hold a whole article.
fn summary_of(blocks: &[Block]) -> String {
    let mut text = String::new();
    for line in visible_lines(blocks) {
        if !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&line);
        if let Some((end, _)) = text.char_indices().nth(MAX_SUMMARY_CHARS) {
            text.truncate(text[..end].rfind(' ').unwrap_or(end));
            text.push('…');
            break;
        }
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
