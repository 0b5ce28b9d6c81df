//! Places a table's cells in rows and columns, and writes them out with their spans filled in.

use crate::dom::{Dom, NodeId};
use doc::Block;
use doc::markdown::compose;

/// Spans may grow a table to this many slots for each cell that is written, and no further.
const MAX_SLOTS_PER_CELL: usize = 8;
/// A small table may have this many more.
const SPARE_SLOTS: usize = 4096;
/// As in the HTML standard.
const MAX_COLSPAN: usize = 1000;
/// A spanning cell is repeated in each slot that it covers, unless that would add more bytes than this.
const MAX_REPEATED_BYTES: usize = 4000;
/// A cell as short as this is a label, which is always repeated.
const MAX_LABEL_BYTES: usize = 40;

pub struct Row {
    pub cells: Vec<NodeId>,
    /// Its `<thead>`, `<tbody>` or `<tfoot>`, which no cell spans out of.
    pub group: NodeId,
}

/// For each row and column, the index of the cell that covers it.
pub type Grid = Vec<Vec<Option<u32>>>;

/// `None` if it would be out of all proportion to the cells.
pub fn lay_out(dom: &Dom, rows: &[Row], with_spans: bool) -> Option<Grid> {
    let span = |cell, name| if with_spans { Some(dom.number(cell, name)? as usize) } else { None };
    let cell_count: usize = rows.iter().map(|row| row.cells.len()).sum();
    let max_width = (cell_count * MAX_SLOTS_PER_CELL + SPARE_SLOTS) / rows.len();
    let mut grid: Grid = Vec::with_capacity(rows.len());
    // For each column, the cell that reaches down into it and the row where that ends.
    let mut hanging: Vec<(u32, usize)> = Vec::new();
    let mut index = 0;
    for (y, row) in rows.iter().enumerate() {
        if y > 0 && row.group != rows[y - 1].group {
            hanging.clear();
        }
        let mut slots: Vec<_> = hanging.iter().map(|&(cell, end)| if y < end { Some(cell) } else { None }).collect();
        let mut x = 0;
        for &cell in &row.cells {
            x += slots[x..].iter().take_while(|slot| slot.is_some()).count();
            let right = x + span(cell, "colspan").unwrap_or(1).clamp(1, MAX_COLSPAN);
            let end = match span(cell, "rowspan") {
                Some(0) => usize::MAX,
                height => y.saturating_add(height.unwrap_or(1)),
            };
            if right > max_width {
                return None;
            }
            slots.resize(slots.len().max(right), None);
            hanging.resize(slots.len(), (0, 0));
            slots[x..right].fill(Some(index));
            hanging[x..right].fill((index, end));
            x = right;
            index += 1;
        }
        grid.push(slots);
    }
    Some(grid)
}

/// Whether the cells fill a rectangle.
pub fn lines_up(dom: &Dom, rows: &[Row]) -> bool {
    let is_full = |grid: Grid| grid.iter().all(|row| row.len() == grid[0].len() && !row.contains(&None));
    lay_out(dom, rows, true).is_some_and(is_full)
}

pub fn unbolded(text: &str) -> &str {
    let inner = text.strip_prefix("**").and_then(|text| text.strip_suffix("**"));
    inner.filter(|inner| !inner.contains('*')).unwrap_or(text)
}

/// The first `head` rows are merged into the header. `None` if no cell has text.
pub fn write(grid: &Grid, texts: &[String], head: usize) -> Option<Block> {
    // For each cell with text, the row and column of its first slot.
    let mut origins = vec![None; texts.len()];
    let mut slot_counts = vec![0; texts.len()];
    // A column in which no text begins says nothing.
    let mut has_text = vec![false; grid.iter().map(Vec::len).max().unwrap_or(0)];
    for (y, row) in grid.iter().enumerate() {
        for (x, cell) in row.iter().enumerate().filter_map(|(x, slot)| Some((x, (*slot)? as usize))) {
            if origins[cell].is_none() && !texts[cell].is_empty() {
                origins[cell] = Some((y as u32, x as u32));
                has_text[x] = true;
            }
        }
    }
    let mut columns: Vec<_> = (0..has_text.len()).filter(|&x| has_text[x]).collect();
    let cell_at = |y: usize, x: usize| grid[y].get(x).copied().flatten().map(|cell| cell as usize);
    for cell in (0..grid.len()).flat_map(|y| columns.iter().filter_map(move |&x| cell_at(y, x))) {
        slot_counts[cell] += 1;
    }
    let text_at = |y, x| match cell_at(y, x) {
        Some(cell) if origins[cell] == Some((y as u32, x as u32)) || is_repeated(&texts[cell], slot_counts[cell]) => {
            &*texts[cell]
        }
        _ => "",
    };
    let name = |&x: &usize| {
        let mut parts: Vec<_> = (0..head).map(|y| unbolded(text_at(y, x))).filter(|part| !part.is_empty()).collect();
        parts.dedup();
        parts.join(" ")
    };
    // A page may hold a column twice, for narrow screens and for wide ones.
    let adds_nothing = |x: usize, twin: usize| {
        let is_copy = |y| {
            let text = text_at(y, x);
            cell_at(y, x) != cell_at(y, twin) && (text.is_empty() || text == text_at(y, twin))
        };
        grid.len() > head + 1 && !name(&x).is_empty() && name(&x) == name(&twin) && (head..grid.len()).all(is_copy)
    };
    columns.dedup_by(|x, left| {
        if adds_nothing(*left, *x) {
            *left = *x;
        }
        x == left || adds_nothing(*x, *left)
    });
    if columns.is_empty() {
        return None;
    }
    let header: Vec<_> = columns.iter().map(name).collect();
    let body = (head..grid.len()).filter(|&y| columns.iter().any(|&x| !text_at(y, x).is_empty()));
    Some(compose::table(&header, body.map(|y| columns.iter().map(move |&x| text_at(y, x)))))
}

fn is_repeated(text: &str, slots: usize) -> bool {
    text.len() <= MAX_LABEL_BYTES || text.len() * (slots - 1) <= MAX_REPEATED_BYTES
}
