//! Reads the structure of a block from its Markdown. Every view here comes from [`walk`].

mod code;
mod divide;
pub mod links;
mod span;
mod table;
#[cfg(test)]
mod tests;
mod units;
mod visible;

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

pub use self::code::Code;
pub use self::divide::{Divided, Grain};
pub use self::links::Link;
pub use self::table::Table;
pub use self::units::{Unit, UnitKind};
use crate::{Block, BlockKind};

/// The Markdown dialect that blocks are written in.
pub const DIALECT: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_MATH);

/// The parser's tree takes some 150 bytes for each cell, so a long table is parsed about this much at a time.
const TABLE_BATCH_BYTES: usize = 64 << 10;

/// Visits each event of a block's Markdown, with the bytes of the text that it spans.
fn walk(block: &Block, options: Options, mut visit: impl FnMut(Event, Range<usize>)) {
    match block.table_header() {
        Some(header) if block.text.len() > header.len() + TABLE_BATCH_BYTES => {
            walk_in_batches(&block.text, header, options, visit);
        }
        _ => Parser::new_ext(&block.text, options).into_offset_iter().for_each(|(event, bytes)| visit(event, bytes)),
    }
}

/// Gives the events of the whole table, although each batch of rows is parsed as a table of its own.
fn walk_in_batches(table: &str, header: &str, options: Options, mut visit: impl FnMut(Event, Range<usize>)) {
    let mut start = header.len();
    while start < table.len() {
        let least_end = table.len().min(start + TABLE_BATCH_BYTES.max(header.len()));
        let end = memchr::memchr(b'\n', &table.as_bytes()[least_end..]).map_or(table.len(), |at| least_end + at + 1);
        let batch = [header, &table[start..end]].concat();
        let shift = start - header.len();
        for (event, bytes) in Parser::new_ext(&batch, options).into_offset_iter() {
            match event {
                Event::Start(Tag::Table(_)) if shift == 0 => visit(event, 0..table.len()),
                Event::End(TagEnd::Table) if end == table.len() => visit(event, 0..table.len()),
                Event::End(TagEnd::Table) => {}
                _ if shift > 0 && bytes.start < header.len() => {}
                _ => visit(event, bytes.start + shift..bytes.end + shift),
            }
        }
        start = end;
    }
}

impl Block {
    /// Of a table that has rows, the Markdown above them: the header and the rule, each with its line ending.
    pub fn table_header(&self) -> Option<&str> {
        if self.kind != BlockKind::Table {
            return None;
        }
        let (end, _) = self.text.match_indices('\n').nth(1)?;
        Some(&self.text[..=end])
    }
}

/// `bytes` without the white space at its end.
fn trimmed(text: &str, bytes: Range<usize>) -> Range<usize> {
    bytes.start..bytes.start + text[bytes].trim_end().len()
}
