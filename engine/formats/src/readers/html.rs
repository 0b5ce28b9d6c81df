//! HTML, which has a crate of its own.

use html::Html;

use super::{Format, Read, Reader, never};
use crate::{PageError, body::Body, charset::Declaration, limits};

pub(super) const READER: Reader = Reader {
    format: Format::Html,
    name: "html",
    has_signature: never,
    is_declared: |body| matches!(body.subtype(), "html" | "xhtml+xml") || (body.has_syntax("xml") && has_root(body)),
    is_named: |body| matches!(body.extension(), "html" | "htm" | "xhtml"),
    is_likely: |body| has_root(body) || (body.is_markup() && !body.start.starts_with("<?xml")),
    read: Read::Html(read),
};

fn has_root(body: &Body) -> bool {
    body.root_element().eq_ignore_ascii_case("html")
}

fn read(body: &Body) -> Result<Html, PageError> {
    let text = body.text(Declaration::HtmlMeta);
    limits::check_parts(&text, limits::tags)?;
    Ok(Html::parse(&text, body.url))
}
