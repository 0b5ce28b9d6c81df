//! Why a body could not be read.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum PageError {
    #[error("The body is {0}; only HTML, text formats, PDFs, Office and OpenDocument files, RTF and EPUB are read")]
    Unsupported(String),
    /// With the limit and what it counts.
    #[error("The page has more than the limit of {0}")]
    TooManyParts(String),
    #[error("The document is encrypted and needs a password")]
    Encrypted,
    #[error("The PDF has no text layer: its pages are scanned images or drawings, which need OCR")]
    ScannedPdf,
    #[error("The document needs more than the limit of {0} MiB of memory")]
    Oversized(usize),
    /// With the limit that it is past.
    #[error("The document is too large once unpacked ({0})")]
    TooLargeInside(String),
    #[error("The document is damaged or incomplete")]
    Damaged,
}
