//! anydoc's model of a document, written as our blocks.

use anydoc::model::{self, Cell, CellSlot, Document, ImageSource, LinkTarget, MarkerKind, TableKind};
use csv::StringRecord;
use doc::markdown::draft::one_line;
use doc::markdown::escape::Place;
use doc::markdown::inline::{Inline, Style};
use doc::markdown::{compose, target, tex};
use doc::{Block, BlockKind};
use rustc_hash::FxHashMap;
use url::Url;

use crate::readers::source::code;
use crate::{PageError, table};

/// Markdown has no longer number for an item.
const MAX_ITEM_NUMBER: u64 = 100_000_000;

pub fn of_text(document: &Document) -> Vec<Block> {
    let notes = document.notes.iter().map(|note| &*note.id).zip(1..).collect();
    let mut writer = Writer { notes, anchors: Vec::new() };
    let mut blocks = writer.blocks(&document.blocks);
    for (note, number) in document.notes.iter().zip(1u32..) {
        blocks.push(compose::footnote(&number.to_string(), writer.blocks(&note.blocks)));
    }
    blocks
}

pub fn of_workbook(document: &Document) -> Result<Vec<Block>, PageError> {
    let mut blocks = Vec::new();
    for block in &document.blocks {
        match block {
            model::Block::Table(sheet) => blocks.extend(table::of_sheet(sheet_rows(sheet))?),
            block => Writer::default().block(block, &mut blocks),
        }
    }
    Ok(blocks)
}

#[derive(Default)]
struct Writer<'a> {
    /// The number of each note, by its id.
    notes: FxHashMap<&'a str, usize>,
    /// Bookmarks that wait for the next block.
    anchors: Vec<String>,
}

impl Writer<'_> {
    fn blocks(&mut self, source: &[model::Block]) -> Vec<Block> {
        let mut blocks = Vec::new();
        source.iter().for_each(|block| self.block(block, &mut blocks));
        blocks
    }

    fn block(&mut self, source: &model::Block, blocks: &mut Vec<Block>) {
        let block = match source {
            model::Block::Heading { level, anchor, content } => {
                self.anchors.extend(anchor.as_deref().map(fragment));
                let text = self.markdown(content, Place::Heading);
                (!text.is_empty()).then(|| compose::heading((*level).clamp(1, 6), &text))
            }
            model::Block::Paragraph(content) => {
                Some(Block::new(BlockKind::Paragraph, self.markdown(content, Place::Paragraph)))
            }
            model::Block::List(list) => Some(self.list(list)),
            model::Block::Table(table) if is_layout(table) => {
                let cells = table.grid.iter().flatten().filter_map(origin);
                return cells.flat_map(|cell| &cell.blocks).for_each(|block| self.block(block, blocks));
            }
            model::Block::Table(table) => self.table(table),
            model::Block::BlockQuote(inner) => {
                let inner = self.blocks(inner);
                (!inner.is_empty()).then(|| compose::quote(inner))
            }
            model::Block::CodeBlock { lang, text } => code(text, lang.as_deref().unwrap_or_default()),
            model::Block::Math(source) => formula(source).map(|tex| compose::display_math(&tex)),
            model::Block::Rule => None,
        };
        if let Some(mut block) = block.filter(|block| !block.text.is_empty()) {
            block.anchors.append(&mut self.anchors);
            blocks.push(block);
        }
    }

    /// Markdown counts only in digits, so an item that the text may cite as `(b)` keeps that as its first word.
    fn list(&mut self, source: &model::List) -> Block {
        let mut list = Block::new(BlockKind::List, "");
        for (item, ordinal) in source.items.iter().zip(source.start.min(MAX_ITEM_NUMBER)..) {
            let is_decimal = source.marker == MarkerKind::Decimal && item.marker_label.is_none();
            let mut inner = self.blocks(&item.blocks);
            if inner.is_empty() {
                continue;
            }
            if source.ordered() && !is_decimal {
                let label = item.marker_label.clone().unwrap_or_else(|| source.marker.label(ordinal));
                match (compose::paragraph(&label), &mut inner[0]) {
                    (Some(label), first) if first.kind == BlockKind::Paragraph => {
                        first.text.insert_str(0, &(label.text + " "))
                    }
                    (Some(label), _) => inner.insert(0, label),
                    (None, _) => {}
                }
            }
            compose::push_item(&mut list, is_decimal.then_some(ordinal as u32), None, inner);
        }
        list
    }

    fn table(&mut self, source: &model::Table) -> Option<Block> {
        let width = source.grid.iter().map(Vec::len).max()?;
        let mut rows: Vec<Vec<String>> = Vec::new();
        for slots in &source.grid {
            let mut row: Vec<String> = Vec::with_capacity(width);
            for slot in slots {
                row.push(match *slot {
                    CellSlot::Origin(ref cell) => {
                        let mut inline = Inline::default();
                        self.flatten(&cell.blocks, &mut inline);
                        inline.finish(Place::Cell)
                    }
                    CellSlot::Covered { origin_row, origin_col } => {
                        let text = rows.get(origin_row).unwrap_or(&row).get(origin_col);
                        text.filter(|text| is_repeated(source, origin_row, origin_col, text))
                            .cloned()
                            .unwrap_or_default()
                    }
                });
            }
            row.resize(width, String::new());
            rows.push(row);
        }
        rows.retain(|row| row.iter().any(|text| !text.is_empty()));
        let has_header = source.header_rows > 0 || table::names_columns(rows.first()?);
        let header = if has_header && !rows.is_empty() { rows.remove(0) } else { vec![String::new(); width] };
        Some(compose::table(&header, rows.iter().map(|row| row.iter())))
    }

    /// A cell holds running text only: a line for each paragraph, item or row.
    fn flatten(&mut self, source: &[model::Block], inline: &mut Inline) {
        for block in source {
            match block {
                model::Block::Heading { content, .. } | model::Block::Paragraph(content) => {
                    self.inlines(content, inline)
                }
                model::Block::List(list) => {
                    for (item, ordinal) in list.items.iter().zip(list.start.min(MAX_ITEM_NUMBER)..) {
                        inline.text(&item.marker_label.clone().unwrap_or_else(|| list.marker.label(ordinal)));
                        inline.space();
                        self.flatten(&item.blocks, inline);
                    }
                }
                model::Block::Table(table) => {
                    table.grid.iter().flatten().filter_map(origin).for_each(|cell| self.flatten(&cell.blocks, inline));
                }
                model::Block::BlockQuote(inner) => self.flatten(inner, inline),
                model::Block::CodeBlock { text, .. } => {
                    inline.open_code();
                    push_lines(text, inline);
                    inline.end_code();
                }
                model::Block::Math(tex) => push_formula(tex, inline),
                model::Block::Rule => {}
            }
            inline.line_break();
        }
    }

    fn markdown(&mut self, content: &[model::Inline], place: Place) -> String {
        let mut inline = Inline::default();
        self.inlines(content, &mut inline);
        inline.finish(place)
    }

    fn inlines(&mut self, content: &[model::Inline], inline: &mut Inline) {
        let is_alike = |a: &model::Inline, b: &model::Inline| matches!((a, b), (model::Inline::Text { style: a, .. }, model::Inline::Text { style: b, .. }) if a == b);
        for run in content.chunk_by(is_alike) {
            match &run[0] {
                model::Inline::Text { style, .. } => push_styled(&model::inlines_to_plain_text(run), *style, inline),
                model::Inline::Link { content, target } => {
                    let address = if let LinkTarget::External(address) = target { destination(address) } else { None };
                    let is_open = address.is_some_and(|address| inline.open(Style::Link(address)));
                    self.inlines(content, inline);
                    if is_open {
                        inline.close();
                    }
                }
                model::Inline::Image { alt, source } => match source {
                    ImageSource::External(address) if let Some(address) = destination(address) => {
                        inline.image(alt, address)
                    }
                    _ => {
                        inline.space();
                        inline.text(alt);
                        inline.space();
                    }
                },
                model::Inline::Anchor(id) => self.anchors.push(fragment(id)),
                model::Inline::NoteRef(id) => {
                    if let Some(number) = self.notes.get(&**id) {
                        inline.attach();
                        inline.raw(&format!("[^{number}]"));
                    }
                }
                model::Inline::LineBreak => inline.line_break(),
                model::Inline::Math(tex) => push_formula(tex, inline),
                model::Inline::Checkbox(is_ticked) => inline.text(if *is_ticked { "☑" } else { "☐" }),
            }
        }
    }
}

fn push_styled(text: &str, style: model::Style, inline: &mut Inline) {
    let styles = [(style.bold, Style::Strong), (style.italic, Style::Emphasis), (style.strike, Style::Strike)];
    let opened = styles.into_iter().filter(|(is_set, style)| *is_set && inline.open(style.clone())).count();
    if style.code {
        inline.open_code();
        inline.text(text);
        inline.end_code();
    } else {
        inline.text(text);
    }
    (0..opened).for_each(|_| inline.close());
}

fn push_lines(text: &str, inline: &mut Inline) {
    for line in text.lines() {
        inline.text(line);
        inline.line_break();
    }
}

fn formula(source: &str) -> Option<String> {
    Some(tex::tidy(source)).filter(|tex| !tex.is_empty())
}

fn push_formula(tex: &str, inline: &mut Inline) {
    if let Some(tex) = formula(tex) {
        inline.raw(&format!("${tex}$"));
    }
}

/// Only an absolute address leads anywhere from inside a file.
fn destination(address: &str) -> Option<String> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "mailto" | "ftp"))?;
    target::destination(&url, address)
}

/// An EPUB's ids begin with the file of their chapter.
fn fragment(id: &str) -> String {
    one_line(id.rsplit('#').next().unwrap_or(id))
}

fn origin(slot: &CellSlot) -> Option<&Cell> {
    match slot {
        CellSlot::Origin(cell) => Some(cell),
        CellSlot::Covered { .. } => None,
    }
}

/// A box around some text, or the frame of a page.
fn is_layout(table: &model::Table) -> bool {
    let is_narrow = table.grid.iter().all(|row| row.iter().filter_map(origin).count() <= 1);
    is_narrow || (table.kind == TableKind::Layout && table.grid.len() == 1)
}

fn is_repeated(table: &model::Table, row: usize, column: usize, text: &str) -> bool {
    let cell = table.grid.get(row).and_then(|slots| origin(slots.get(column)?));
    cell.is_some_and(|cell| table::is_repeated(text, cell.col_span as usize * cell.row_span as usize))
}

/// A merged cell is repeated down its rows, and along them where the row has other cells: alone, it is a title.
fn sheet_rows(sheet: &model::Table) -> Vec<StringRecord> {
    let plain_text = |cell: &Cell| {
        let paragraphs = cell.blocks.iter().filter_map(|block| match block {
            model::Block::Paragraph(content) | model::Block::Heading { content, .. } => Some(content),
            _ => None,
        });
        paragraphs.map(|content| model::inlines_to_plain_text(content)).collect::<Vec<_>>().join(" ")
    };
    let row = |slots: &Vec<CellSlot>| {
        let is_title = slots.iter().filter_map(origin).filter(|cell| !cell.is_empty()).count() <= 1;
        let text = |(column, slot): (usize, &CellSlot)| match *slot {
            CellSlot::Origin(ref cell) => plain_text(cell),
            CellSlot::Covered { origin_col, .. } if is_title && origin_col != column => String::new(),
            CellSlot::Covered { origin_row, origin_col } => {
                let text = origin(&sheet.grid[origin_row][origin_col]).map(plain_text);
                text.filter(|text| is_repeated(sheet, origin_row, origin_col, text)).unwrap_or_default()
            }
        };
        slots.iter().enumerate().map(text).collect()
    };
    sheet.grid.iter().map(row).collect()
}
