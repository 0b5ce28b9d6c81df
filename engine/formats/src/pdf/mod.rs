//! A PDF as headings, paragraphs, lists, code and tables in reading order.
//!
//! A page's `drawing` gives `words` and `shapes`. From those, `tables` takes its tables and `layout` puts the lines in
//! order. Once all pages are known, `margins` drops their running heads and `prose` writes the blocks.

mod drawing;
mod fonts;
mod layout;
mod margins;
mod outline;
mod prose;
mod shapes;
mod tables;
#[cfg(test)]
mod tests;
mod typography;
mod words;

use doc::{Block, Content, Meta};
use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};

use self::drawing::Drawing;
use self::fonts::Fonts;
use self::layout::Sheet;
use crate::PageError;

/// Fonts are judged by so many pages at a time, whose words are all in memory meanwhile.
const PAGES_AT_ONCE: usize = 64;
/// With more of its text than this in fixed pitch, a document is typewritten and that font does not mark code.
const MAX_CODE_SHARE: f64 = 0.9;
const MAX_TITLE_BYTES: usize = 200;

pub fn read(bytes: Vec<u8>) -> Result<Content, PageError> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => PageError::Encrypted,
        LoadPdfError::Invalid => PageError::Damaged,
    })?;
    let mut sheets = sheets(&pdf);
    if sheets.iter().all(|sheet| sheet.lines.is_empty()) {
        let draws = pdf.pages().iter().any(|page| page.page_stream().is_some_and(|stream| !stream.is_empty()));
        return Err(if draws { PageError::ScannedPdf } else { PageError::Damaged });
    }
    margins::drop_running_heads(&mut sheets);
    let blocks = prose::blocks(sheets, outline::read(&pdf));

    let info = pdf.metadata();
    let text = |bytes: &Option<Box<[u8]>>| bytes.as_deref().map(outline::text_string).filter(|text| !text.is_empty());
    let first_line =
        || blocks.first().map(Block::visible_text).filter(|text| text.len() <= MAX_TITLE_BYTES && !text.contains('\n'));
    let published_at = info.creation_date.map(|date| format!("{:04}-{:02}-{:02}", date.year, date.month, date.day));
    let meta = Meta { author: text(&info.author), published_at, ..Meta::default() };
    Ok(Content { title: text(&info.title).or_else(first_line).unwrap_or_default(), meta, blocks, feed: None })
}

fn sheets(pdf: &Pdf) -> Vec<Sheet> {
    let cache = InterpreterCache::new();
    let mut fonts = Fonts::default();
    let mut sheets = Vec::new();
    for pages in pdf.pages().chunks(PAGES_AT_ONCE) {
        let mut drawings: Vec<_> = pages.iter().map(|page| drawing::draw(page, &cache, &mut fonts)).collect();
        mark_code(&mut drawings, &fonts);
        for mut drawing in drawings {
            tables::stand_upright(&mut drawing.words, &drawing.shapes);
            sheets.push(Sheet::new(&drawing));
        }
    }
    sheets
}

fn mark_code(drawings: &mut [Drawing], fonts: &Fonts) {
    let words = || drawings.iter().flat_map(|drawing| &drawing.words);
    let fixed = words().filter(|word| fonts.has_fixed_pitch(word.font)).count();
    let is_typewritten = fixed as f64 > MAX_CODE_SHARE * words().count() as f64;
    for word in drawings.iter_mut().flat_map(|drawing| &mut drawing.words) {
        word.has_fixed_pitch = fonts.has_fixed_pitch(word.font);
        word.is_code = word.has_fixed_pitch && !is_typewritten;
    }
}
