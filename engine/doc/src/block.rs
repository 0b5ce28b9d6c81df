//! The unit that is counted, ranked, cut, hashed and cited.

use serde::{Deserialize, Serialize};

/// What stands between two blocks in a page's Markdown.
pub const BLOCK_SEPARATOR: &str = "\n\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockKind {
    Heading,
    Paragraph,
    List,
    Code,
    Table,
    Quote,
    Image,
    Math,
    Footnote,
    /// Marks a gap where blocks were cut.
    Snip,
}

/// One top-level piece of Markdown, valid by itself.
///
/// The text is all that is stored of its structure, so the two cannot disagree, and a plain read pays for none.
/// [`Block::units`], [`Block::tables`], [`Block::code`] and [`Block::links`] give it as typed values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub kind: BlockKind,
    pub text: String,
    /// 1 to 6, on headings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<u8>,
    /// On the signature of an API entry, a defined term or the first line of a post: how many of the blocks after it
    /// belong to it. Never on a heading.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<u32>,
    /// The fragments that lead here: ids on or inside the block or on an element that opens with it, or `page=N`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<String>,
    /// A table's caption, as plain text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caption: Option<String>,
    /// The arena index of the element that the block came from, in an HTML page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<u32>,
}

impl Block {
    pub fn new(kind: BlockKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), level: None, entry: None, anchors: Vec::new(), caption: None, element: None }
    }
}

/// A page's Markdown is exactly its blocks, joined by a blank line.
pub fn markdown_of(blocks: &[Block]) -> String {
    blocks.iter().map(|block| block.text.as_str()).collect::<Vec<_>>().join(BLOCK_SEPARATOR)
}
