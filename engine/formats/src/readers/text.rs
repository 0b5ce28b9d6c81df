//! Plain text.

use std::ops::RangeInclusive;

use doc::markdown::{compose, draft::push_verbatim, escape::Place, inline::Inline};
use doc::{Block, BlockKind, Content};

use super::{Format, Read, Reader, never};
use crate::{PageError, body::Body, charset::Declaration, limits};

/// The widths, in characters, at which editors and mail programs wrap prose.
const WRAPPED_WIDTHS: RangeInclusive<usize> = 50..=100;

pub(super) const READER: Reader = Reader {
    format: Format::Text,
    name: "text",
    has_signature: never,
    is_declared: never,
    is_named: |body| body.extension() == "txt",
    is_likely: |_| true,
    read: Read::Text(read),
};

fn read(body: &Body) -> Result<Content, PageError> {
    let text = body.text(Declaration::None);
    limits::check_parts(&text, limits::lines)?;
    Ok(Content { blocks: blocks(&text), ..Content::default() })
}

/// A block for each run of lines.
pub fn blocks(text: &str) -> Vec<Block> {
    let text = verbatim(text);
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    lines.split(|line| line.is_empty()).filter_map(block).collect()
}

/// Fenced where spacing carries meaning, prose otherwise.
fn block(lines: &[&str]) -> Option<Block> {
    if lines.iter().any(|line| line.starts_with("  ") || line.contains('\t') || line.contains("   ")) {
        return compose::code("", &lines.join("\n"));
    }
    let mut inline = Inline::default();
    for (index, line) in lines.iter().enumerate() {
        if index > 0 && was_wrapped(lines[index - 1], line) {
            inline.space()
        } else {
            inline.line_break()
        }
        inline.text(line);
    }
    (!inline.is_empty()).then(|| Block::new(BlockKind::Paragraph, inline.finish(Place::Paragraph)))
}

/// Whether a sentence runs on from one line to the next.
fn was_wrapped(line: &str, next: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(char::is_lowercase) && word.trim_end_matches([',', '.', ';']).chars().all(char::is_alphabetic)
    };
    WRAPPED_WIDTHS.contains(&line.chars().count()) && next.split(' ').next().is_some_and(is_word)
}

/// Without the colour codes that a terminal's log is full of.
pub fn verbatim(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut parts = text.split("\x1b[");
    push_verbatim(&mut clean, parts.next().unwrap_or_default());
    for part in parts {
        let after_code = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix(['m', 'K']);
        push_verbatim(&mut clean, after_code.unwrap_or(part));
    }
    clean
}
