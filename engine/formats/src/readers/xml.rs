//! RSS and Atom are read as feeds, and any other XML as code.

use doc::Content;

use super::{Format, Read, Reader, feed, never, source};
use crate::{PageError, body::Body, charset::Declaration, limits};

pub(super) const READER: Reader = Reader {
    format: Format::Xml,
    name: "xml",
    has_signature: |body| matches!(body.root_element(), "rss" | "feed" | "rdf:RDF"),
    is_declared: |body| body.has_syntax("xml"),
    is_named: never,
    is_likely: |body| body.start.starts_with("<?xml"),
    read: Read::Text(read),
};

fn read(body: &Body) -> Result<Content, PageError> {
    let text = body.text(Declaration::XmlProlog);
    limits::check_parts(&text, limits::tags_and_escaped_tags)?;
    Ok(feed::from_xml(&text, body.url).unwrap_or_else(|| source::fenced(&text, "xml")))
}
