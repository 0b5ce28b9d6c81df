//! Tables as rows of plain text.

use std::mem::take;

use pulldown_cmark::{Event, Tag, TagEnd};
use serde::Serialize;

use super::{DIALECT, walk};
use crate::Block;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Table {
    /// Of the section that it stands in, which only the page knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caption: Option<String>,
    /// Empty for a table without a header.
    pub headers: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Block {
    /// The tables in a block, also inside its lists and quotes, with cells as plain text.
    pub fn tables(&self) -> Vec<Table> {
        let mut tables = Vec::new();
        if !self.text.contains('|') {
            return tables;
        }
        let mut table = Table::default();
        let mut cells = Cells::default();
        walk(self, DIALECT, |event, _| match event {
            Event::End(TagEnd::TableHead) => table.headers = cells.take_header(),
            Event::End(TagEnd::TableRow) => table.rows.push(cells.take_row()),
            Event::End(TagEnd::Table) => tables.push(Table { caption: self.caption.clone(), ..take(&mut table) }),
            event => cells.read(&event),
        });
        tables
    }
}

/// Collects the cells of one row at a time.
#[derive(Default)]
pub(super) struct Cells {
    row: Vec<String>,
    cell: String,
}

impl Cells {
    pub fn read(&mut self, event: &Event) {
        match event {
            Event::Start(Tag::TableCell) => self.cell.clear(),
            Event::Text(text) | Event::Code(text) => self.cell.push_str(text),
            Event::InlineMath(tex) | Event::DisplayMath(tex) => self.cell.extend(["$", tex, "$"]),
            // The only HTML in a cell is `<br>`.
            Event::InlineHtml(_) => self.cell.push('\n'),
            Event::End(TagEnd::TableCell) => self.row.push(self.cell.trim().to_owned()),
            _ => {}
        }
    }

    pub fn take_row(&mut self) -> Vec<String> {
        take(&mut self.row)
    }

    /// Markdown demands a header, so a table that has none gets a blank one. That gives no names.
    pub fn take_header(&mut self) -> Vec<String> {
        let names = self.take_row();
        if names.iter().all(String::is_empty) { Vec::new() } else { names }
    }
}
