//! A table's cells, with the rows and columns that each spans.

use std::ops::Range;

use doc::Block;
use doc::markdown::{compose, inline::is_chinese_or_japanese};

use super::columns::{Columns, Entry, Line};
use super::rows::{Rows, reads_on};
use super::text::is_number;
use crate::table;

const MAX_LABEL_BYTES: usize = 40;

pub struct Cell {
    pub text: String,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

pub struct Grid {
    pub cells: Vec<Cell>,
    /// For each row and column, the index of the cell that covers it.
    slots: Vec<Vec<usize>>,
    pub header: usize,
    is_header_ruled: bool,
}

impl Grid {
    pub fn new(lines: &[Line], rows: &Rows, columns: &Columns) -> Self {
        let mut grid =
            Self { cells: Vec::new(), slots: Vec::new(), header: rows.header, is_header_ruled: rows.is_header_ruled };
        for (row, range) in rows.lines.iter().enumerate() {
            let lines = &lines[range.clone()];
            let ruled_above = &lines[0].ruled_above;
            let mut slots = Vec::with_capacity(columns.len());
            for cell in cells_of(lines, row, columns) {
                let is_open_above = ruled_above.contains(&true) && !ruled_above[cell.columns.clone()].contains(&true);
                // Some tables rule only their numbers, and not the labels beside them.
                let is_new_label = cell.columns.start == 0
                    && row > rows.header
                    && grid
                        .filled(row - 1)
                        .next()
                        .is_some_and(|above| above.rows.start == row - 1 && above.columns.start == 0)
                    && lines.iter().any(|line| line.is_full() && !reads_on(&line.entries[0]));
                let width = cell.columns.len();
                slots.extend(std::iter::repeat_n(grid.add(cell, is_open_above && !is_new_label), width));
            }
            grid.slots.push(slots);
        }
        grid
    }

    /// A cell that the rule above its row leaves out is part of the cell above it.
    fn add(&mut self, cell: Cell, is_open_above: bool) -> usize {
        if is_open_above && let Some(slots) = self.slots.last() {
            let index = slots[cell.columns.start];
            let above = &mut self.cells[index];
            let is_one_text = above.text.is_empty() || cell.text.is_empty() || !is_number(&cell.text);
            let leaves_header = cell.rows.start == self.header;
            if above.columns == cell.columns && is_one_text && !leaves_header {
                push_line(&mut above.text, &cell.text);
                above.rows.end = cell.rows.end;
                return index;
            }
        }
        self.cells.push(cell);
        self.cells.len() - 1
    }

    pub fn height(&self) -> usize {
        self.slots.len()
    }

    /// The cells of a row that have text, each once.
    pub fn filled(&self, row: usize) -> impl Iterator<Item = &Cell> {
        self.slots[row].chunk_by(|a, b| a == b).map(|span| &self.cells[span[0]]).filter(|cell| !cell.text.is_empty())
    }

    pub fn block(&self) -> Block {
        let texts = |row: usize| {
            // The title of a group of rows is no value of the columns that it runs over.
            let is_title = row >= self.header && self.filled(row).count() == 1;
            let text = |(column, &index): (usize, &usize)| {
                let cell: &Cell = &self.cells[index];
                let is_repeated = !is_title && table::is_repeated(&cell.text, cell.rows.len() * cell.columns.len());
                if is_repeated || (row, column) == (cell.rows.start, cell.columns.start) { &*cell.text } else { "" }
            };
            self.slots[row].iter().enumerate().map(text).collect::<Vec<_>>()
        };
        let has_own_text = |&row: &usize| row == 0 || self.filled(row).any(|cell| cell.rows.start == row);
        let rows: Vec<_> = (0..self.height()).filter(has_own_text).map(texts).collect();
        if self.header > 1 || self.is_header_ruled || table::names_columns(&rows[0]) {
            compose::plain_table(&rows[0], &rows[1..])
        } else {
            compose::plain_table(&[""], &rows)
        }
    }
}

/// They cover the row from left to right, empty ones too.
fn cells_of(lines: &[Line], row: usize, columns: &Columns) -> Vec<Cell> {
    let entries = || lines.iter().flat_map(|line| &line.entries);
    // Whether each column shares its cell with the next.
    let mut joined = vec![false; columns.len()];
    for entry in entries() {
        joined[entry.columns.start..entry.columns.end - 1].fill(true);
    }
    // Where the lattice leaves rules out, and the space so opened holds one text, that spans it.
    let is_open = |column: usize| lines.iter().all(|line| columns.separators[column].is_open_at(line.middle));
    for open in spans(columns.len(), is_open) {
        let is_inside = |entry: &&Entry| open.contains(&entry.columns.start);
        if lines.iter().all(|line| line.entries.iter().filter(is_inside).count() <= 1)
            && (open.len() < columns.len() || row == 0 || entries().count() == lines.len())
        {
            joined[open.start..open.end - 1].fill(true);
        }
    }
    let cell = |span: Range<usize>| {
        let mut cell = Cell { text: String::new(), rows: row..row + 1, columns: span };
        for entry in entries().filter(|entry| cell.columns.contains(&entry.columns.start)) {
            push_line(&mut cell.text, &entry.text);
        }
        cell
    };
    spans(columns.len(), |column| joined[column]).into_iter().map(cell).collect()
}

/// Cuts `0..count` wherever a column does not join the next.
fn spans(count: usize, joins_next: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let ends = (1..=count).filter(|&end| end == count || !joins_next(end - 1));
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect()
}

fn push_line(text: &mut String, line: &str) {
    let is_broken_word = text.strip_suffix('-').is_some_and(|stem| stem.ends_with(char::is_alphanumeric));
    // In a label, a hyphen at the end of a line more often joins two words; in running text, it parts one.
    if is_broken_word && line.starts_with(char::is_lowercase) && text.len() > MAX_LABEL_BYTES {
        text.pop();
    } else if !text.is_empty() && !line.is_empty() && !is_broken_word && !text.ends_with(is_chinese_or_japanese) {
        text.push(' ');
    }
    text.push_str(line);
}
