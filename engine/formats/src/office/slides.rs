//! Makes each slide of a `.pptx` a section, also one that has no title.
//!
//! anydoc marks where a slide starts only if a link leads to it. So each slide is first given a link to itself.

use std::io::{self, Cursor, Read, Write};

use anydoc::model::{Block, Inline};
use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipResult, write::SimpleFileOptions};

const SLIDE_RELATIONSHIP: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide";

pub fn with_links_to_themselves(deck: &[u8]) -> ZipResult<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(deck))?;
    let mut linked = ZipWriter::new(Cursor::new(Vec::with_capacity(deck.len())));
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).unwrap_or_default().to_owned();
        let Some(slide) = name.strip_prefix("ppt/slides/_rels/").and_then(|name| name.strip_suffix(".rels")) else {
            linked.raw_copy_file(archive.by_index_raw(index)?)?;
            continue;
        };
        let part = archive.by_index(index)?;
        let size = part.size();
        let links = io::read_to_string(part.take(size))?;
        let link = format!(r#"<Relationship Id="self" Type="{SLIDE_RELATIONSHIP}" Target="{slide}"/></Relationships>"#);
        linked.start_file(&name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        linked.write_all(links.replace("</Relationships>", &link).as_bytes())?;
    }
    Ok(linked.finish()?.into_inner())
}

/// Each slide opens with its title, wherever that is among its shapes, or else with its number.
pub fn with_titles(blocks: Vec<Block>) -> Vec<Block> {
    let is_start =
        |block: &Block| matches!(block, Block::Paragraph(content) if matches!(content[..], [Inline::Anchor(_)]));
    let mut titled = Vec::with_capacity(blocks.len());
    for (slide, number) in blocks.chunk_by(|_, next| !is_start(next)).zip(1..) {
        let (mark, content) = slide.split_at(usize::from(is_start(&slide[0])));
        let mut content = content.to_vec();
        let title = match content.iter().position(|block| matches!(block, Block::Heading { .. })) {
            Some(at) => content.remove(at),
            None if content.is_empty() => continue,
            None => Block::heading(2, vec![Inline::plain(format!("Slide {number}"))]),
        };
        titled.extend(mark.iter().cloned().chain([title]).chain(content));
    }
    titled
}
