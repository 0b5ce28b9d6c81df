//! HTML, which has a crate of its own.

use html::Html;

use super::{Format, Read, Reader, never};
use crate::{PageError, body::Body, charset::Declaration, limits};

pub(super) const READER: Reader = Reader {
    format: Format::Html,
    name: "html",
    has_signature: never,
    is_declared: |body| body.subtype() == "html",
    is_named: |body| matches!(body.extension(), "html" | "htm"),
    is_likely: |body| body.is_markup() && !body.start.starts_with("<?xml"),
    read: Read::Html(read),
};

fn read(body: &Body) -> Result<Html, PageError> {
    let text = body.text(Declaration::HtmlMeta);
    limits::check_parts(&text, limits::tags)?;
    Ok(Html::parse(&text, body.url))
}
