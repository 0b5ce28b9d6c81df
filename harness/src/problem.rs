//! Why a case did not pass.

use std::{fmt::Display, ops::Range};

use serde_json::Value;

const MAX_SHOWN_CHARS: usize = 1500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A value is not the expected one. Only this kind can be turned into a pass by `not`, `any` or `until`.
    Mismatch,
    /// The step could not be carried out, or a test could not be applied.
    Broken,
    /// The case itself is wrong.
    Malformed,
}

#[derive(Debug)]
pub struct Problem {
    pub kind: Kind,
    pub message: String,
    /// Byte offset in the case file.
    pub offset: Option<usize>,
    pub details: Vec<(&'static str, String)>,
}

pub type Result<T, E = Problem> = std::result::Result<T, E>;

impl Problem {
    pub fn new(kind: Kind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), offset: None, details: Vec::new() }
    }

    pub fn broken(message: impl Display) -> Self {
        Self::new(Kind::Broken, message)
    }

    pub fn malformed(message: impl Display) -> Self {
        Self::new(Kind::Malformed, message)
    }

    /// Places the problem, unless something nearer to its cause already has.
    pub fn at(mut self, span: Range<usize>) -> Self {
        self.offset.get_or_insert(span.start);
        self
    }

    pub fn line_in(&self, source: &str) -> usize {
        1 + source.bytes().take(self.offset.unwrap_or(0)).filter(|&byte| byte == b'\n').count()
    }

    pub fn with(mut self, label: &'static str, detail: impl Display) -> Self {
        self.details.push((label, detail.to_string()));
        self
    }
}

/// A value as JSON, short enough to read.
pub fn shown(value: &Value) -> String {
    let json = value.to_string();
    match json.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((end, _)) => format!("{}… ({} bytes in all)", &json[..end], json.len()),
        None => json,
    }
}
