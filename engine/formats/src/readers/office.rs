//! Word, Excel, PowerPoint, OpenDocument, RTF and EPUB. The child process tells them apart by their bytes.

use super::{Format, Reader, in_child, never};

/// A ZIP archive, a compound file of Office 97, and RTF.
const SIGNATURES: [&[u8]; 3] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", b"{\\rtf"];
/// How their media types begin.
const SUBTYPES: [&str; 7] =
    ["msword", "vnd.ms-excel", "vnd.ms-powerpoint", "vnd.openxmlformats", "vnd.oasis.opendocument", "epub", "rtf"];

pub(super) const READER: Reader = Reader {
    format: Format::Office,
    name: "office",
    has_signature: |body| SIGNATURES.iter().any(|signature| body.bytes.starts_with(signature)),
    // Text that is called an Excel file is CSV.
    is_declared: |body| {
        SUBTYPES.iter().any(|start| body.subtype().starts_with(start)) && (body.is_binary() || body.is_markup())
    },
    is_named: never,
    is_likely: never,
    read: in_child!(crate::office::read),
};
