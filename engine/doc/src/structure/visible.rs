//! A block as plain text.

use pulldown_cmark::{Event, Options, Tag, TagEnd};

use super::{DIALECT, walk};
use crate::{Block, BlockKind};

impl Block {
    /// What a reader of the rendered block sees: no markup or link targets, and a line per item, row or paragraph.
    pub fn visible_text(&self) -> String {
        let words = match self.kind {
            BlockKind::Heading => self.text.trim_start_matches('#').trim_start(),
            _ => &self.text,
        };
        // Most paragraphs and headings are words and nothing else.
        if words.starts_with(char::is_alphabetic) && !has_markup(words) {
            return words.trim_end().to_owned();
        }
        // With the old syntax, a footnote's mark is one although its definition is in another block.
        let options = if self.kind == BlockKind::Footnote { DIALECT } else { DIALECT | Options::ENABLE_OLD_FOOTNOTES };
        let mut visible = String::with_capacity(self.text.len());
        walk(self, options, |event, _| match event {
            Event::Text(text) | Event::Code(text) | Event::InlineMath(text) | Event::DisplayMath(text) => {
                visible.push_str(&text);
            }
            Event::SoftBreak | Event::InlineHtml(_) | Event::End(TagEnd::TableCell) => visible.push(' '),
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image) => {}
            Event::HardBreak | Event::End(_) | Event::Start(Tag::List(_) | Tag::CodeBlock(_)) => {
                visible.truncate(visible.trim_end().len());
                if !visible.is_empty() {
                    visible.push('\n');
                }
            }
            _ => {}
        });
        visible.truncate(visible.trim_end().len());
        visible
    }
}

fn has_markup(text: &str) -> bool {
    let is_markup = |byte| matches!(byte, b'\\' | b'`' | b'*' | b'_' | b'~' | b'$' | b'[' | b'<' | b'&' | b'#' | b'\n');
    // Unlike `any`, a fold has no early exit, so it is vectorised.
    text.bytes().fold(false, |found, byte| found | is_markup(byte))
}
