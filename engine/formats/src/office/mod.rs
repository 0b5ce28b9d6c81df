//! Office, OpenDocument, RTF and EPUB files, which anydoc parses and `blocks` writes.

mod blocks;
mod large_workbook;
mod losses;
mod slides;

use std::io::Cursor;

use anydoc::{ConvertError, Format, model::Document};
use doc::{Block, Content, markdown::draft::one_line};
use zip::ZipArchive;

use crate::PageError;

/// What the parts of an archive may unpack to, in all.
const MAX_UNPACKED_MEGABYTES: u64 = 512;
/// anydoc holds a sheet's whole XML tree, at some 35 times its size. A larger workbook is read as a stream.
const MAX_WORKBOOK_TREE_BYTES: u64 = 8 << 20;
/// Of a message that may name a part of the file.
const MAX_DETAIL_CHARS: usize = 200;

pub fn read(bytes: Vec<u8>) -> Result<Content, PageError> {
    let xml_bytes = if bytes.starts_with(b"PK") { Some(unpacked_xml_bytes(&bytes)?) } else { None };
    let mut blocks = match (Format::from_bytes(&bytes), xml_bytes) {
        (Some(Format::Excel | Format::Ods), Some(size)) if size > MAX_WORKBOOK_TREE_BYTES => {
            large_workbook::read(&bytes)?
        }
        (Some(Format::Rtf), _) if !ends_its_group(&bytes) => return Err(PageError::Damaged),
        (Some(Format::Pdf) | None, Some(_)) => return Err(PageError::Unsupported("a ZIP archive".to_owned())),
        (Some(Format::Pptx), _) => {
            let deck = slides::with_links_to_themselves(&bytes).map_err(|_| PageError::Damaged)?;
            let document = parse(&deck, Format::Pptx)?;
            blocks::of_text(&Document { blocks: slides::with_titles(document.blocks), ..document })
        }
        (Some(format @ (Format::Excel | Format::Ods)), _) => blocks::of_workbook(&parse(&bytes, format)?)?,
        // An encrypted file of Office 2007 does not say which program it is for, and any reader finds that out.
        (format, _) => blocks::of_text(&parse(&bytes, format.unwrap_or(Format::Docx))?),
    };
    // A book's title comes from its metadata, and again from its first page.
    if matches!(&blocks[..], [first, second, ..] if first.level.is_some() && first.text == second.text) {
        blocks.remove(0);
    }
    let title = blocks.first().filter(|block| block.level.is_some()).map(Block::visible_text).unwrap_or_default();
    Ok(Content { title, blocks, ..Content::default() })
}

fn parse(bytes: &[u8], format: Format) -> Result<Document, PageError> {
    match losses::watch(|| anydoc::to_document(bytes, format)) {
        (Ok(document), false) => Ok(document),
        (Err(ConvertError::Encrypted), _) => Err(PageError::Encrypted),
        (Err(ConvertError::ResourceLimit { limit, detail }), _) => Err(PageError::TooLargeInside(
            one_line(&format!("{limit}: {detail}")).chars().take(MAX_DETAIL_CHARS).collect(),
        )),
        _ => Err(PageError::Damaged),
    }
}

/// Of all the XML parts of an archive. It also refuses an archive that is too large in all.
fn unpacked_xml_bytes(bytes: &[u8]) -> Result<u64, PageError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| PageError::Damaged)?;
    let mut total = 0u64;
    let mut xml = 0u64;
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(|_| PageError::Damaged)?;
        if part.encrypted() {
            return Err(PageError::Encrypted);
        }
        total = total.saturating_add(part.size());
        if part.name_raw().ends_with(b".xml") {
            xml = xml.saturating_add(part.size());
        }
    }
    if total > MAX_UNPACKED_MEGABYTES << 20 {
        return Err(PageError::TooLargeInside(format!("it unpacks to more than {MAX_UNPACKED_MEGABYTES} MiB")));
    }
    Ok(xml)
}

/// An RTF file is one group, so one that was cut short lacks its closing brace.
fn ends_its_group(rtf: &[u8]) -> bool {
    rtf.iter().rfind(|byte| byte.is_ascii_graphic()) == Some(&b'}')
}
