//! A JSON Feed is read as a feed, and any other JSON as code.

use doc::{Content, markdown::draft::is_kept};

use super::{Format, Read, Reader, feed, never, source};
use crate::{PageError, body::Body, charset::Declaration, limits};

/// A line of this length is broken after the next object or array.
const MAX_LINE_BYTES: usize = 200;
/// One of this length is broken after any value.
const MAX_FLAT_LINE_BYTES: usize = 400;

pub(super) const READER: Reader = Reader {
    format: Format::Json,
    name: "json",
    has_signature: never,
    is_declared: |body| body.has_syntax("json"),
    is_named: |body| body.extension() == "json",
    is_likely: starts_as_json,
    read: Read::Text(read),
};

fn starts_as_json(body: &Body) -> bool {
    body.start.starts_with(['{', '['])
        && serde_json::from_str::<serde::de::IgnoredAny>(&body.start).err().is_none_or(|error| error.is_eof())
}

fn read(body: &Body) -> Result<Content, PageError> {
    let text = body.text(Declaration::None);
    limits::check_parts(&text, limits::tags)?;
    Ok(feed::from_json(&text, body.url).unwrap_or_else(|| source::fenced(&with_short_lines(&text), "json")))
}

/// The same JSON, token for token, with long lines broken between values so that it can be paged.
fn with_short_lines(json: &str) -> String {
    let mut out = String::with_capacity(json.len() + json.len() / 64);
    let mut line_start = 0;
    let mut in_string = false;
    let mut is_escaped = false;
    for c in json.chars() {
        let max_line = || if out.ends_with(['}', ']']) { MAX_LINE_BYTES } else { MAX_FLAT_LINE_BYTES };
        match c {
            // Unescaped, these would be dropped or changed on the way to a block.
            '\u{7f}'.. if in_string && (!is_kept(&out, c) || c.is_whitespace()) => {
                out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
            }
            ',' if !in_string && out.len() - line_start > max_line() => out.push_str(",\n"),
            _ => out.push(c),
        }
        if out.ends_with('\n') {
            line_start = out.len();
        }
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    out
}
