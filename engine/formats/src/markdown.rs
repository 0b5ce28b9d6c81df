//! Markdown goes through HTML and back, so that it keeps every promise made of a page: absolute links, no raw HTML,
//! and blocks that are valid by themselves.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use url::Url;

use crate::{Format, PageError};
use doc::DIALECT;
use doc::markdown::draft::one_line;
use doc::{Block, Content, Meta};

/// In running text, anything else between angle brackets is a placeholder or a type, as in `Vec<T>`.
const INLINE_TAGS: &str = "a abbr b big br center cite code del details div em font h1 h2 h3 h4 h5 h6 i img ins kbd li mark ol p \
    picture q rp rt ruby s samp small source span strike strong sub summary sup tt u ul var video wbr";

pub fn markdown(text: &str, url: &Url) -> Result<Content, PageError> {
    let options = DIALECT | Options::ENABLE_HEADING_ATTRIBUTES;
    let text = super::text::verbatim(text);
    let (front_matter, text) = split_front_matter(&text);
    let mut events = Vec::new();
    let mut html = String::with_capacity(text.len() * 3 / 2);
    for event in Parser::new_ext(text, options) {
        match event {
            Event::InlineMath(tex) => events.extend(formula("<math><annotation encoding=tex>", Event::Text(tex))),
            Event::DisplayMath(tex) => {
                events.extend(formula("<math display=block><annotation encoding=tex>", Event::Text(tex)))
            }
            Event::InlineHtml(tag) if !is_html(&tag) => events.push(Event::Text(tag)),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let language = info.split([' ', ',', '{', ':']).next().unwrap_or_default().to_owned();
                events.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language.into()))));
            }
            event => events.push(event),
        }
        // An element has a start, a text and an end.
        if events.len() > 3 * super::MAX_PARTS {
            return Err(PageError::TooManyParts(super::MAX_PARTS));
        }
    }
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    super::check_size(&html, Format::Html)?;
    let blocks = super::fragment(&html, url);

    let field = |name: &str| {
        let value = front_matter.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        Some(one_line(value.trim().trim_matches(['"', '\'']))).filter(|value| !value.is_empty())
    };
    let first_heading = || blocks.iter().find(|block| block.level.is_some()).map(Block::visible_text);
    let title = field("title").or_else(first_heading).unwrap_or_default();
    let meta = Meta { author: field("author"), published_at: field("date"), lang: field("lang"), canonical: None };
    Ok(Content { title, meta, blocks, feed: None })
}

fn split_front_matter(text: &str) -> (&str, &str) {
    if !text.starts_with("---") {
        return ("", text);
    }
    let mut events = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter();
    match events.next() {
        Some((Event::Start(Tag::MetadataBlock(_)), range)) => text.split_at(range.end),
        _ => ("", text),
    }
}

fn formula<'a>(open: &'static str, tex: Event<'a>) -> [Event<'a>; 3] {
    [Event::InlineHtml(open.into()), tex, Event::InlineHtml("</annotation></math>".into())]
}

fn is_html(tag: &str) -> bool {
    let name = tag
        .trim_start_matches(['<', '/'])
        .split(|c: char| c.is_whitespace() || c == '>' || c == '/')
        .next()
        .unwrap_or_default();
    tag.starts_with("<!--") || INLINE_TAGS.split(' ').any(|known| known == name) || name == "BR"
}
