//! A JSON Feed is read as a feed, and any other JSON as code: in sections, if it is large.

use doc::{Content, markdown::draft::is_kept};

use super::{Format, Read, Reader, feed, never, source};
use crate::{PageError, body::Body, charset::Declaration, limits, records};

/// Shorter JSON keeps the layout that it came in.
const MIN_SECTIONED_BYTES: usize = 4096;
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

pub fn read(body: &Body) -> Result<Content, PageError> {
    let text = body.text(Declaration::None);
    limits::check_parts(&text, limits::tags)?;
    if let Some(feed) = feed::from_json(&text, body.url) {
        return Ok(feed);
    }
    let json = with_visible_strings(&text);
    if json.len() < MIN_SECTIONED_BYTES || serde_json::from_str::<serde::de::IgnoredAny>(&json).is_err() {
        return Ok(source::fenced(&with_short_lines(&json), "json"));
    }
    let is_token = |&(at, in_string): &(usize, bool)| in_string || !json.as_bytes()[at].is_ascii_whitespace();
    let compact: Vec<_> = records::in_strings(&json).filter(is_token).map(|(at, _)| json.as_bytes()[at]).collect();
    Ok(Content { blocks: records::blocks(&String::from_utf8_lossy(&compact)), ..Content::default() })
}

/// With escapes for the characters that would be dropped or changed on the way to a block.
fn with_visible_strings(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for (at, in_string) in records::in_strings(json).filter(|&(at, _)| json.is_char_boundary(at)) {
        match json[at..].chars().next() {
            Some(c @ '\u{7f}'..) if in_string && (!is_kept(&out, c) || c.is_whitespace()) => {
                out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
            }
            c => out.extend(c),
        }
    }
    out
}

/// The same JSON, token for token, with long lines broken between values so that it can be paged.
fn with_short_lines(json: &str) -> String {
    let mut out = String::with_capacity(json.len() + json.len() / 64);
    let mut copied = 0;
    let mut line_start = 0;
    for (at, in_string) in records::in_strings(json) {
        let max_line = || if json[..at].ends_with(['}', ']']) { MAX_LINE_BYTES } else { MAX_FLAT_LINE_BYTES };
        match json.as_bytes()[at] {
            b'\n' => line_start = at + 1,
            b',' if !in_string && at - line_start > max_line() => {
                out.extend([&json[copied..=at], "\n"]);
                copied = at + 1;
                line_start = copied;
            }
            _ => {}
        }
    }
    out + &json[copied..]
}
