//! The text of a PDF, as paragraphs in reading order.

#[cfg(feature = "pdf")]
mod document;
#[cfg(feature = "pdf")]
mod glyphs;
#[cfg(feature = "pdf")]
mod layout;
#[cfg(feature = "pdf")]
mod outline;
#[cfg(feature = "pdf")]
mod prose;

use super::{Format, Read, Reader, never};

pub(super) const READER: Reader = Reader {
    format: Format::Pdf,
    name: "pdf",
    has_signature: |body| body.start.starts_with("%PDF-"),
    is_declared: |body| body.subtype() == "pdf",
    is_named: |body| body.extension() == "pdf",
    is_likely: never,
    #[cfg(feature = "pdf")]
    read: Read::InChild(document::read),
    #[cfg(not(feature = "pdf"))]
    read: Read::InChild(|_| Err(crate::PageError::Unsupported("a PDF".into()))),
};
