//! Markdown goes through HTML and back, so that it keeps every promise made of a page: absolute links, no raw HTML,
//! and blocks that are valid by themselves.

use doc::{Block, Content, DIALECT, Meta, markdown::draft::one_line};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::{Format, Read, Reader, fragment, mdx, never, text::verbatim};
use crate::limits::{self, MAX_PARTS};
use crate::{PageError, body::Body, charset::Declaration};

/// In running text, anything else between angle brackets is a placeholder or a type, as in `Vec<T>`.
const INLINE_TAGS: &str = "a abbr b big br center cite code del details div em font h1 h2 h3 h4 h5 h6 i img ins kbd li mark ol p \
    picture q rp rt ruby s samp small source span strike strong sub summary sup tt u ul var video wbr";

/// The parser builds its whole tree before it gives an event, at about 100 bytes for each mark.
const MAX_MARKS: usize = 3_000_000;
/// The parser fills up short rows, so that 3 KB of table can make a quarter of a million empty cells.
const MAX_PADDING: usize = 100_000;
/// An element has a start, a text and an end.
const MAX_EVENTS: usize = 3 * MAX_PARTS;

pub(super) const READER: Reader = Reader {
    format: Format::Markdown,
    name: "markdown",
    has_signature: never,
    is_declared: |body| body.subtype() == "markdown",
    is_named: |body| {
        matches!(body.extension(), "md" | "markdown" | "mdx")
            || matches!(&*body.file_name, "llms.txt" | "llms-full.txt")
    },
    is_likely: starts_as_markdown,
    read: Read::Text(read),
};

/// Whether it opens with a heading or front matter and has a blank line, or has a fence or a link.
fn starts_as_markdown(body: &Body) -> bool {
    let start = &body.start;
    let opens = start.starts_with("---") || start.trim_start_matches('#').starts_with(' ');
    (opens && start.lines().any(str::is_empty)) || start.contains("\n```") || start.contains("](http")
}

/// Whether plain text has code between fences, which nothing but Markdown has, short of a script that writes Markdown.
pub(super) fn has_fenced_code(body: &Body) -> bool {
    !body.start.starts_with("#!") && memchr::memmem::find_iter(body.bytes, "\n```").nth(1).is_some()
}

fn read(body: &Body) -> Result<Content, PageError> {
    let text = verbatim(&body.text(Declaration::None));
    limits::check_parts(&text, limits::lines)?;
    check_marks(&text)?;
    let (front_matter, text) = split_front_matter(&text);
    let without_components = mdx::to_markdown(text);
    if let Some(text) = &without_components {
        check_marks(text)?;
    }
    let markup = to_html(without_components.as_deref().unwrap_or(text))?;
    limits::check_parts(&markup, limits::tags)?;
    let blocks = fragment::blocks(&markup, body.url);

    let field = |name: &str| {
        let value = front_matter.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        Some(one_line(value.trim().trim_matches(['"', '\'']))).filter(|value| !value.is_empty())
    };
    let first_heading = || blocks.iter().find(|block| block.level.is_some()).map(Block::visible_text);
    let title = field("title").or_else(first_heading).unwrap_or_default();
    let meta = Meta { author: field("author"), published_at: field("date"), lang: field("lang"), canonical: None };
    Ok(Content { title, meta, blocks, feed: None })
}

/// Refuses text that would make too large a tree, by its characters that can be markup.
fn check_marks(text: &str) -> Result<(), PageError> {
    let line_marks = |line: &[u8]| (0..line.len()).filter(|&at| is_mark(line, at)).count();
    if text.len() > MAX_MARKS && text.lines().map(str::as_bytes).map(line_marks).sum::<usize>() > MAX_MARKS {
        return Err(PageError::TooManyParts(format!("{MAX_MARKS} Markdown marks")));
    }
    if text.contains('|') && missing_cells(text) > MAX_PADDING {
        return Err(PageError::TooManyParts(format!("{MAX_PADDING} cells missing from table rows")));
    }
    Ok(())
}

fn missing_cells(text: &str) -> usize {
    let mut padding = 0;
    // Of the table that the line may be in.
    let mut columns = 0;
    for line in text.lines().map(str::as_bytes) {
        let cells = || line.split(|&byte| byte == b'|');
        if line.trim_ascii().is_empty() {
            columns = 0;
        } else if line.contains(&b'|') && line.iter().all(|byte| b"|-:> \t".contains(byte)) {
            columns = columns.max(cells().filter(|cell| cell.contains(&b'-')).count());
        } else if columns > 0 {
            padding += columns.saturating_sub(cells().count());
        }
    }
    padding
}

fn is_mark(line: &[u8], at: usize) -> bool {
    let before = || line[..at].last().unwrap_or(&b' ');
    let after = || line.get(at + 1).unwrap_or(&b' ');
    match line[at] {
        b'*' | b'`' | b'~' | b'[' | b']' | b'<' | b'>' | b'$' | b'&' | b'|' | b'\\' => true,
        b'_' => !before().is_ascii_alphanumeric() || !after().is_ascii_alphanumeric(),
        // The markers of list items, which nest on one line.
        b'-' | b'+' => after().is_ascii_whitespace(),
        b'.' | b')' => before().is_ascii_digit() && after().is_ascii_whitespace(),
        _ => false,
    }
}

fn to_html(text: &str) -> Result<String, PageError> {
    let mut events = Parser::new_ext(text, DIALECT | Options::ENABLE_HEADING_ATTRIBUTES);
    let mut markup = String::with_capacity(text.len() * 3 / 2);
    pulldown_cmark::html::push_html(&mut markup, events.by_ref().take(MAX_EVENTS).map(for_html));
    if events.next().is_some() { Err(limits::too_many_parts()) } else { Ok(markup) }
}

/// The event as the HTML reader should meet it.
fn for_html(event: Event) -> Event {
    match event {
        Event::InlineMath(tex) => formula("<math>", &tex),
        Event::DisplayMath(tex) => formula("<math display=block>", &tex),
        Event::InlineHtml(tag) if !is_html(&tag) => Event::Text(tag),
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
            let language = info.split([' ', ',', '{', ':']).next().unwrap_or_default().to_owned();
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language.into())))
        }
        event => event,
    }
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

fn formula(start_tag: &str, tex: &str) -> Event<'static> {
    let tex = tex.replace('&', "&amp;").replace('<', "&lt;");
    Event::InlineHtml(format!("{start_tag}<annotation encoding=tex>{tex}</annotation></math>").into())
}

fn is_html(tag: &str) -> bool {
    let name = tag
        .trim_start_matches(['<', '/'])
        .split(|c: char| c.is_whitespace() || c == '>' || c == '/')
        .next()
        .unwrap_or_default();
    tag.starts_with("<!--") || INLINE_TAGS.split(' ').any(|known| known == name) || name == "BR"
}
