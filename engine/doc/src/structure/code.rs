//! Fenced code without its fence.

use crate::{Block, BlockKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code<'a> {
    /// Empty if the page names none.
    pub language: &'a str,
    pub text: &'a str,
}

impl Block {
    /// The language and the lines of a code block.
    pub fn code(&self) -> Option<Code<'_>> {
        if self.kind != BlockKind::Code {
            return None;
        }
        let (opening, rest) = self.text.split_once('\n')?;
        let (text, _closing) = rest.rsplit_once('\n').unwrap_or_default();
        Some(Code { language: opening.trim_start_matches('`'), text })
    }
}
