//! Why a body could not be read.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum PageError {
    #[error("The body is {0}; only HTML, Markdown, text, JSON, feeds and PDFs are read")]
    Unsupported(String),
    /// With the limit and what it counts.
    #[error("The page has more than the limit of {0}")]
    TooManyParts(String),
    #[error("The PDF is encrypted and needs a password")]
    EncryptedPdf,
    #[error("The PDF has no text layer: its pages are scanned images or drawings, which need OCR")]
    ScannedPdf,
    #[error("The PDF needs more than the limit of {0} MiB of memory")]
    OversizedPdf(usize),
    #[error("The PDF is damaged or incomplete")]
    DamagedPdf,
}
