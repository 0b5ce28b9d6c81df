//! A block in pieces that are small enough to show a change by: its rows, lines or sentences.

use std::hash::BuildHasher;

use doc::{Block, UnitKind};
use rustc_hash::FxBuildHasher;

use crate::Sameness;

/// A longer row, line or sentence is divided further.
pub const MAX_PIECE_BYTES: usize = 400;
/// Such a piece ends after about one word in this many.
const WORDS_PER_PIECE: u64 = 12;

pub struct Piece {
    pub text: String,
    /// What stands between the piece before and this one.
    pub separator: &'static str,
    /// The names of the columns, if it is a table's row.
    pub header: Option<std::sync::Arc<[String]>>,
    /// Whether it says little without the piece before it, as a line of JSON does.
    pub needs_context: bool,
}

pub fn pieces(block: &Block, sameness: Sameness) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for unit in block.units() {
        let text = match sameness {
            Sameness::Markdown => &block.text[unit.bytes],
            Sameness::VisibleText => &unit.text,
        };
        let header = match &unit.kind {
            UnitKind::Row { header, .. } if !header.is_empty() => Some(header.clone()),
            _ => None,
        };
        for (index, part) in divide(text).into_iter().enumerate() {
            let separator = match unit.kind {
                _ if index > 0 => "",
                UnitKind::Sentence => " ",
                _ => "\n",
            };
            let needs_context = index > 0 || unit.kind == UnitKind::Line;
            pieces.push(Piece { text: part.to_owned(), separator, header: header.clone(), needs_context });
        }
    }
    pieces
}

/// The words decide where a piece ends, and not its length, so that one change leaves the later pieces as they were.
fn divide(text: &str) -> Vec<&str> {
    if text.len() <= MAX_PIECE_BYTES {
        return vec![text];
    }
    let mut parts = Vec::new();
    let mut start = 0;
    let mut word_start = 0;
    for (at, letter) in text.char_indices() {
        let end = at + letter.len_utf8();
        let mut is_boundary = end - start >= MAX_PIECE_BYTES || end == text.len();
        if !letter.is_alphanumeric() {
            let word = &text[word_start..at];
            is_boundary |= !word.is_empty() && FxBuildHasher.hash_one(word).is_multiple_of(WORDS_PER_PIECE);
            word_start = end;
        }
        if is_boundary {
            parts.push(&text[start..end]);
            start = end;
        }
    }
    parts
}
