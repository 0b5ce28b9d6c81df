//! A block's links, and its text without their targets.

use std::borrow::Cow;

use pulldown_cmark::{Event, Tag, TagEnd};
use url::Url;

use super::{DIALECT, walk};
use crate::{Block, BlockKind, markdown::escape::block_marker};

/// How far [`searchable`] looks for the end of a link's target.
const MAX_TARGET_BYTES: usize = 2048;
/// How far back to look for the list markers and quote marks that open a line.
const MAX_MARKER_BYTES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub url: Url,
    pub text: String,
}

impl Block {
    pub fn links(&self) -> Vec<Link> {
        let mut links = Vec::new();
        if memchr::memchr2(b'[', b'<', self.text.as_bytes()).is_none() {
            return links;
        }
        let mut open = None;
        walk(self, DIALECT, |event, _| match (event, &mut open) {
            (Event::Start(Tag::Link { dest_url, .. }), _) => {
                open = dest_url.parse().ok().map(|url| Link { url, text: String::new() });
            }
            (Event::Text(text) | Event::Code(text), Some(link)) => link.text.push_str(&text),
            (Event::End(TagEnd::Link), _) => links.extend(open.take()),
            _ => {}
        });
        links
    }

    /// Whether this is a list of which two lines in three are a link and little else.
    pub fn is_navigation(&self) -> bool {
        if self.kind != BlockKind::List {
            return false;
        }
        let links = self.text.lines().filter(|line| is_mostly_link(line)).count();
        3 * links >= 2 * self.text.lines().count()
    }
}

/// Whether an item opens with a link whose label is about half of its text, or more.
fn is_mostly_link(line: &str) -> bool {
    let item = line.trim_start_matches(|c: char| c.is_ascii_digit() || " -+*.".contains(c));
    let label_bytes = item.strip_prefix('[').and_then(|item| item.find("]("));
    label_bytes.is_some_and(|label_bytes| searchable(item).len() <= 2 * label_bytes + 8)
}

/// Any stretch of Markdown without its link targets and escapes. Other markup stays: it is punctuation, which a search
/// for words ignores. This is much quicker than [`Block::visible_text`].
pub fn searchable(markdown: &str) -> Cow<'_, str> {
    if !markdown.contains("](") && !markdown.contains('\\') {
        return markdown.into();
    }
    let mut text = String::with_capacity(markdown.len());
    let mut rest = markdown;
    while let Some(at) = memchr::memchr2(b']', b'\\', rest.as_bytes()) {
        text.push_str(&rest[..at]);
        let ends_label = rest.as_bytes()[at] == b']';
        rest = &rest[at + 1..];
        if ends_label {
            text.push(' ');
            rest = &rest[target_length(rest)..];
        }
    }
    (text + rest).into()
}

/// The length of the `(target)` that `text` starts with, or 0. It has no spaces, and its parentheses come in pairs.
fn target_length(text: &str) -> usize {
    if !text.starts_with('(') {
        return 0;
    }
    let mut depth = 0;
    let last = text.bytes().take(MAX_TARGET_BYTES).position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0 || byte.is_ascii_whitespace()
    });
    last.map_or(0, |last| last + 1)
}

/// The block with each link and image replaced by its text.
pub fn without_targets(block: &Block) -> Block {
    let source = block.text.as_str();
    if !source.contains("](") {
        return block.clone();
    }
    let mut text = String::with_capacity(source.len());
    let mut copied = 0;
    let mut label_end = 0;
    walk(block, DIALECT, |event, bytes| match event {
        // An autolink's target is its text.
        Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link) if source[bytes.start..].starts_with('<') => {}
        Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
            append(&mut text, &source[copied..bytes.start], false);
            let opening = if source[bytes.start..].starts_with('!') { "![" } else { "[" };
            copied = bytes.start + opening.len();
            label_end = copied;
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            append(&mut text, &source[copied.min(label_end)..label_end], true);
            copied = bytes.end;
            label_end = bytes.end;
        }
        _ => label_end = bytes.end,
    });
    append(&mut text, &source[copied..], false);
    Block { text: text.trim().into(), ..block.clone() }
}

/// Joins texts that brackets kept apart, escaping what would now be read as markup.
fn append(text: &mut String, more: &str, is_label: bool) {
    let starts_line = is_label && ends_in_markers(text);
    let opens_tag = text.ends_with('<') && !text.ends_with("\\<") && !more.starts_with(' ');
    if opens_tag && !more.is_empty() {
        text.insert(text.len() - 1, '\\');
    }
    if starts_line && let Some(at) = block_marker(more.lines().next().unwrap_or("")) {
        text.extend([&more[..at], "\\", &more[at..]]);
    } else if text.ends_with(']') && more.starts_with('(') {
        text.extend(["\\", more]);
    } else {
        text.push_str(more);
    }
}

/// Whether the last line holds nothing but indents, list markers and quote marks.
fn ends_in_markers(text: &str) -> bool {
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(MAX_MARKER_BYTES))..];
    let line = tail.rsplit('\n').next().unwrap_or("");
    let is_marker = |word: &str| matches!(word.trim_start_matches(|c: char| c.is_ascii_digit()), "" | "-" | "." | ">");
    line.split_inclusive(' ').all(|word| word.strip_suffix(' ').is_some_and(is_marker))
}
