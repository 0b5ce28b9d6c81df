//! anydoc has no feature that turns its PDF reader off. occamflow reads PDFs itself and asks anydoc only for
//! `to_document`, which never reaches that reader, so this spares each build a large crate and its dependencies.
//!
//! It has the names that anydoc needs to compile. The product works the same with the real crate.

pub enum PdfError {
    Encrypted,
    Io(std::io::Error),
    NotAPdf(String),
    InvalidStructure,
    Parse(String),
}

pub struct Outcome {
    pub pdf_type: (),
    pub page_count: u32,
    pub pages_needing_ocr: Vec<u32>,
    pub has_encoding_issues: bool,
    pub markdown: Option<String>,
}

pub fn process_pdf_mem(_: &[u8]) -> Result<Outcome, PdfError> {
    Err(PdfError::Parse("pdf-inspector is not part of this build".to_owned()))
}

pub fn extract_pages_markdown_mem(bytes: &[u8], _: Option<&[u32]>) -> Result<Outcome, PdfError> {
    process_pdf_mem(bytes)
}
