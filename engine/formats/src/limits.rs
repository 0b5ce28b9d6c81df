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
    count_tags(markup, "<")
}

/// Also those of the HTML that XML carries as text.
pub fn tags_and_escaped_tags(markup: &str) -> usize {
    tags(markup) + count_tags(markup, "&lt;")
}

/// The start tags or the end tags, whichever are more: an end tag alone can make an element, as `</p>` does.
fn count_tags(markup: &str, bracket: &str) -> usize {
    let all = memmem::find_iter(markup.as_bytes(), bracket).count();
    let end_tags = memmem::find_iter(markup.as_bytes(), &[bracket, "/"].concat()).count();
    end_tags.max(all - end_tags)
}
