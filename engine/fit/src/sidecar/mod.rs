//! The structured views that a reply can carry beside its Markdown. They share its budget.

mod mirrors;
mod summaries;
mod suspicion;

use serde::Serialize;

use crate::bisect::largest;
use doc::{Block, BlockKind, Feed, Table, tokens::count_json};
pub(crate) use mirrors::Mirrors;
pub(crate) use summaries::Summaries;

type SelectorOf<'a> = &'a dyn Fn(&Block) -> Option<String>;

/// Which sidecars to make, and what they need from outside.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub blocks: bool,
    /// Order `blocks` by salience.
    pub rank_blocks: bool,
    pub tag_trust: bool,
    /// Finds the element that a block came from.
    pub selector_of: Option<SelectorOf<'a>>,
    /// Hashes a block's text, when the receipt will list those hashes.
    pub leaf_of: Option<&'a dyn Fn(&str) -> String>,
    pub tables: bool,
    pub chunks: bool,
    pub toc: bool,
    pub feed: Option<&'a Feed>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Sidecars {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<BlockRecord>,
    /// These go into the receipt.
    #[serde(skip)]
    pub leaves: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<Table>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feed: Option<Feed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chunks: Vec<Chunk>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub toc: Vec<TocEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BlockRecord {
    /// Its place in the reply's Markdown.
    pub index: usize,
    #[serde(rename = "type")]
    pub kind: BlockKind,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_selector: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub salience: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trust: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Chunk {
    pub text: String,
    /// The headings above it, outermost first.
    pub headers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TocEntry {
    pub level: u8,
    pub text: String,
    pub anchor: String,
    /// What reading the section takes, with its subsections.
    pub tokens: usize,
}

/// Sidecars that were made to fit some room.
pub(crate) struct Within {
    pub sidecars: Sidecars,
    pub tokens: usize,
    pub was_cut: bool,
}

/// An empty list is left out of the reply, so it costs nothing.
fn list_tokens(list: &[impl Serialize]) -> usize {
    if list.is_empty() { 0 } else { count_json(list) }
}

/// Cuts a list from its end to fit `room`, and returns its tokens.
fn truncate(list: &mut Vec<impl Serialize>, room: usize) -> usize {
    list.truncate(largest(list.len(), |length| list_tokens(&list[..length]) <= room));
    list_tokens(list)
}
