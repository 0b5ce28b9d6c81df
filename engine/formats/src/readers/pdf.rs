//! PDF, which has a module of its own.

use super::{Format, Reader, in_child, never};

pub(super) const READER: Reader = Reader {
    format: Format::Pdf,
    name: "pdf",
    has_signature: |body| body.start.starts_with("%PDF-"),
    is_declared: |body| body.subtype() == "pdf",
    is_named: |body| body.extension() == "pdf",
    is_likely: never,
    read: in_child!(crate::pdf::read),
};
