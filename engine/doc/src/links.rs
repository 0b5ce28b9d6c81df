//! A block's links, and the block without their targets.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use url::Url;

use crate::{Block, DIALECT, markdown::escape::block_marker};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub url: Url,
    pub text: String,
}

impl Block {
    pub fn links(&self) -> Vec<Link> {
        let markdown = &self.text;
        let (mut links, mut open) = (Vec::new(), None);
        if memchr::memchr2(b'[', b'<', markdown.as_bytes()).is_none() {
            return links;
        }
        for event in Parser::new_ext(markdown, DIALECT) {
            match (event, &mut open) {
                (Event::Start(Tag::Link { dest_url, .. }), _) => {
                    open = dest_url.parse().ok().map(|url| Link { url, text: String::new() })
                }
                (Event::Text(text) | Event::Code(text), Some(link)) => link.text.push_str(&text),
                (Event::End(TagEnd::Link), _) => links.extend(open.take()),
                _ => {}
            }
        }
        links
    }
}

/// The block with each link and image replaced by its text.
pub fn without_targets(block: &Block) -> Block {
    let source = block.text.as_str();
    if !source.contains("](") {
        return block.clone();
    }
    let (mut text, mut copied, mut label_end) = (String::with_capacity(source.len()), 0, 0);
    for (event, range) in Parser::new_ext(source, DIALECT).into_offset_iter() {
        match event {
            // An autolink's target is its text.
            Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link) if source[range.start..].starts_with('<') => {}
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                append(&mut text, &source[copied..range.start], false);
                copied = range.start + 1 + usize::from(source[range.start..].starts_with('!'));
                label_end = copied;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                append(&mut text, &source[copied.min(label_end)..label_end], true);
                (copied, label_end) = (range.end, range.end);
            }
            _ => label_end = range.end,
        }
    }
    append(&mut text, &source[copied..], false);
    Block { text: text.trim().into(), ..block.clone() }
}

/// Joins texts that brackets kept apart, escaping what would now be read as markup.
fn append(text: &mut String, more: &str, is_label: bool) {
    let line = text[text.floor_char_boundary(text.len().saturating_sub(64))..].rsplit('\n').next().unwrap_or("");
    let only_markers = line.split_inclusive(' ').all(|word| {
        word.strip_suffix(' ')
            .is_some_and(|word| matches!(word.trim_start_matches(|c: char| c.is_ascii_digit()), "" | "-" | "." | ">"))
    });
    let opens_tag = text.ends_with('<') && !text.ends_with("\\<") && !more.starts_with(' ');
    if opens_tag && !more.is_empty() {
        text.insert(text.len() - 1, '\\');
    }
    let marker = block_marker(more.lines().next().unwrap_or("")).filter(|_| only_markers && is_label);
    match marker {
        Some(at) => text.extend([&more[..at], "\\", &more[at..]]),
        None if text.ends_with(']') && more.starts_with('(') => text.extend(["\\", more]),
        None => text.push_str(more),
    }
}
