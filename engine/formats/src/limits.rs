//! Refuses a body with too many parts before it is parsed. Each costs a few hundred bytes, however short it is.

use memchr::memmem;

use crate::PageError;

/// Elements or lines.
pub const MAX_PARTS: usize = 1_000_000;

/// `count` runs only if the text is long enough to be over the limit.
pub fn check_parts(text: &str, count: impl FnOnce(&str) -> usize) -> Result<(), PageError> {
    if text.len() > MAX_PARTS && count(text) > MAX_PARTS { Err(too_many_parts()) } else { Ok(()) }
}

pub fn too_many_parts() -> PageError {
    PageError::TooManyParts(format!("{MAX_PARTS} elements or lines"))
}

pub fn lines(text: &str) -> usize {
    text.lines().count()
}

pub fn tags(markup: &str) -> usize {
    start_tags(markup, "<")
}

/// Also those of the HTML that XML carries as text.
pub fn tags_and_escaped_tags(markup: &str) -> usize {
    tags(markup) + start_tags(markup, "&lt;")
}

fn start_tags(markup: &str, bracket: &str) -> usize {
    let bytes = markup.as_bytes();
    memmem::find_iter(bytes, bracket).filter(|at| bytes.get(at + bracket.len()) != Some(&b'/')).count()
}
