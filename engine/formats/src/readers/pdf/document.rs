//! A whole PDF: its pages' text and its metadata.

use doc::{Block, Content, Meta};
use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};

use super::{glyphs, layout, outline, prose};
use crate::PageError;

pub fn read(bytes: Vec<u8>) -> Result<Content, PageError> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => PageError::EncryptedPdf,
        LoadPdfError::Invalid => PageError::DamagedPdf,
    })?;
    let cache = InterpreterCache::new();
    let sheet = |page| layout::Sheet::new(glyphs::fragments(page, &cache), f64::from(page.render_dimensions().1));
    let sheets: Vec<_> = pdf.pages().iter().map(sheet).collect();
    let blocks = prose::blocks(sheets, outline::read(&pdf));
    if blocks.is_empty() {
        let draws = pdf.pages().iter().any(|page| page.page_stream().is_some_and(|stream| !stream.is_empty()));
        return Err(if draws { PageError::ScannedPdf } else { PageError::DamagedPdf });
    }

    let info = pdf.metadata();
    let text = |bytes: &Option<Box<[u8]>>| bytes.as_deref().map(outline::text_string).filter(|text| !text.is_empty());
    let first_line =
        || blocks.first().map(Block::visible_text).filter(|text| text.len() <= 200 && !text.contains('\n'));
    let meta = Meta {
        author: text(&info.author),
        published_at: info
            .creation_date
            .as_ref()
            .map(|date| format!("{:04}-{:02}-{:02}", date.year, date.month, date.day)),
        ..Meta::default()
    };
    Ok(Content { title: text(&info.title).or_else(first_line).unwrap_or_default(), meta, blocks, feed: None })
}
