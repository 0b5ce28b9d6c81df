//! The unit that is counted, ranked, cut, hashed and cited.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

/// What stands between two blocks in a page's Markdown.
pub const BLOCK_SEPARATOR: &str = "\n\n";

/// The Markdown dialect that blocks are written in.
pub const DIALECT: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_MATH);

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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub kind: BlockKind,
    pub text: String,
    /// 1 to 6, on headings.
    pub level: Option<u8>,
    /// The fragments that lead here: ids on or inside the block or on an element that opens with it, or `page=N`.
    pub anchors: Vec<String>,
    /// A table's caption, as plain text.
    pub caption: Option<String>,
    /// The arena index of the element that the block came from, in an HTML page.
    pub element: Option<u32>,
}

impl Block {
    pub fn new(kind: BlockKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), level: None, anchors: Vec::new(), caption: None, element: None }
    }

    /// What a reader of the rendered block sees: no markup or link targets, and a line per item, row or paragraph.
    pub fn visible_text(&self) -> String {
        // Most paragraphs and headings are words and nothing else.
        let words = match self.kind {
            BlockKind::Heading => self.text.trim_start_matches('#').trim_start(),
            _ => &self.text,
        };
        let is_markup =
            |byte| matches!(byte, b'\\' | b'`' | b'*' | b'_' | b'~' | b'$' | b'[' | b'<' | b'&' | b'#' | b'\n');
        if words.starts_with(char::is_alphabetic) && !words.bytes().fold(false, |found, byte| found | is_markup(byte)) {
            return words.trim_end().to_owned();
        }
        // A footnote's mark is one although its definition is in another block.
        let options = if self.kind == BlockKind::Footnote { DIALECT } else { DIALECT | Options::ENABLE_OLD_FOOTNOTES };
        let mut visible = String::with_capacity(self.text.len());
        for event in Parser::new_ext(&self.text, options) {
            match event {
                Event::Text(text) | Event::Code(text) | Event::InlineMath(text) | Event::DisplayMath(text) => {
                    visible.push_str(&text);
                }
                Event::SoftBreak | Event::InlineHtml(_) | Event::End(TagEnd::TableCell) => visible.push(' '),
                Event::End(
                    TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image,
                ) => {}
                Event::HardBreak | Event::End(_) | Event::Start(Tag::List(_) | Tag::CodeBlock(_)) => {
                    visible.truncate(visible.trim_end().len());
                    if !visible.is_empty() {
                        visible.push('\n');
                    }
                }
                _ => {}
            }
        }
        visible.truncate(visible.trim_end().len());
        visible
    }
}

/// A page's Markdown is exactly its blocks, joined by a blank line.
pub fn markdown_of(blocks: &[Block]) -> String {
    blocks.iter().map(|block| block.text.as_str()).collect::<Vec<_>>().join(BLOCK_SEPARATOR)
}
