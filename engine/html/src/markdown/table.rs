//! Tables of data become Markdown tables; tables that only lay a page out become prose.

use super::Renderer;
use super::grid::{self, Row, unbolded};
use super::widget::outermost;
use crate::dom::text::is_block_level;
use crate::dom::{Dom, NodeId};
use crate::extract::visibility;
use doc::markdown::draft::one_line;
use doc::markdown::escape::Place;
use doc::markdown::inline::escaped;

/// More text than this in one cell is an article or a post, so the table lays out a page.
const MAX_CELL_BYTES: usize = 900;
/// The same for a table with headers, which is more likely to hold data.
const MAX_HEADED_CELL_BYTES: usize = 3000;

pub const CELL_ROLES: [&str; 4] = ["cell", "gridcell", "columnheader", "rowheader"];

impl Renderer<'_> {
    pub(super) fn table(&mut self, node: NodeId) {
        let mut rows = self.rows(node);
        if let Some(parts) = self.numbered_code(node, &rows) {
            return self.code_block(node, &parts);
        }
        if self.place != Place::Paragraph && !rows.is_empty() {
            return self.flat_table(&rows);
        }
        if self.equations(node, &rows) {
            return;
        }
        if self.is_manual() && self.is_one_line(&rows) {
            return self.flat_table(&rows);
        }
        if self.is_layout(node, &rows) {
            return self.children(node);
        }
        self.end_paragraph();
        self.drop_fillers(&mut rows);
        let is_declared = self.dom.tag(node) == "table" || self.dom.attr(node, "role").is_some();
        if !is_declared && !rows[0].cells.iter().any(|&cell| is_header(self.dom, cell)) {
            return self.rows_as_lines(&rows);
        }
        let mut caption = self.kept_children(node).find(|&child| self.dom.tag(child) == "caption");
        if caption.is_none() && self.opens_with_title(&rows) {
            caption = Some(rows.remove(0).cells[0]);
        }
        if let Some(caption) = caption {
            self.block(caption);
        }

        let mut texts = Vec::with_capacity(rows.iter().map(|row| row.cells.len()).sum());
        for row in &rows {
            if let Some(element) = self.dom.parent(row.cells[0]) {
                self.note_anchor(element);
            }
            for &cell in &row.cells {
                self.note_anchor(cell);
                let text = self.flattened(cell, Place::Cell);
                texts.push(if text.is_empty() {
                    self.icon(cell).map(|icon| escaped(icon, Place::Cell)).unwrap_or_default()
                } else {
                    text
                });
            }
        }
        let Some(grid) = grid::lay_out(self.dom, &rows, true).or_else(|| grid::lay_out(self.dom, &rows, false)) else {
            // So ragged that padding its rows would dwarf it.
            return self.children(node);
        };
        let head = self.head_length(&rows, &texts);
        if let Some(mut table) = grid::write(&grid, &texts, head) {
            table.caption = caption
                .map(|caption| one_line(&self.texts(caption).collect::<String>()))
                .filter(|text| !text.is_empty());
            self.emit(table, node);
        }
    }

    /// The rows that have cells, in the order shown. Cells that are not kept still hold their column.
    fn rows(&self, table: NodeId) -> Vec<Row> {
        let dom = self.dom;
        if dom.tag(table) != "table" {
            return self.imitated_rows(table);
        }
        let mut groups: Vec<_> =
            self.kept_children(table).filter(|&group| matches!(dom.tag(group), "thead" | "tbody" | "tfoot")).collect();
        groups.sort_by_key(|&group| (dom.tag(group) != "thead", dom.tag(group) == "tfoot"));
        let row = |(group, row)| Row {
            group,
            cells: dom.children(row).filter(|&cell| matches!(dom.tag(cell), "td" | "th")).collect(),
        };
        let rows = groups.into_iter().flat_map(|group| self.kept_children(group).map(move |row| (group, row)));
        rows.filter(|&(_, row)| dom.tag(row) == "tr").map(row).filter(|row| !row.cells.is_empty()).collect()
    }

    /// Drops the hidden cells if the rows line up only without them, as where they lie under merged cells.
    fn drop_fillers(&self, rows: &mut Vec<Row>) {
        let shown = visibility::shown(self.dom);
        if rows.iter().flat_map(|row| &row.cells).all(|cell| shown[cell.index()]) {
            return;
        }
        let without_hidden = |row: &Row| Row {
            group: row.group,
            cells: row.cells.iter().copied().filter(|cell| shown[cell.index()]).collect(),
        };
        let shown_rows: Vec<_> = rows.iter().map(without_hidden).collect();
        let has_empty_row = shown_rows.iter().any(|row| row.cells.is_empty());
        if !has_empty_row && !grid::lines_up(self.dom, rows) && grid::lines_up(self.dom, &shown_rows) {
            *rows = shown_rows;
        }
    }

    /// The rows of a table that is built of other elements, by their roles or names. None if any text is in no cell.
    fn imitated_rows(&self, table: NodeId) -> Vec<Row> {
        let dom = self.dom;
        let parts = |outer, roles: &'static [&str], endings: &'static [&str]| {
            outermost(dom, outer, dom.end(outer), move |node| match dom.attr(node, "role") {
                Some(role) => roles.contains(&role),
                None => dom.classes(node).any(|class| endings.iter().any(|ending| class.ends_with(ending))),
            })
        };
        let rows = parts(table, &["row"], &["_tr", "-tr", "row", "Row"]).filter(|&row| self.selection.keeps(row));
        let cells = |row| parts(row, &CELL_ROLES, &["_td", "-td", "_th", "-th", "cell", "Cell"]).collect();
        let rows: Vec<_> =
            rows.map(|row| Row { group: table, cells: cells(row) }).filter(|row| !row.cells.is_empty()).collect();
        let length = |node| self.texts(node).map(|text| text.trim().len()).sum::<usize>();
        let in_cells: usize = rows.iter().flat_map(|row| &row.cells).map(|&cell| length(cell)).sum();
        if in_cells == length(table) { rows } else { Vec::new() }
    }

    /// The cells of code, if the table only sets line numbers beside them.
    fn numbered_code(&self, table: NodeId, rows: &[Row]) -> Option<Vec<NodeId>> {
        let dom = self.dom;
        let &[numbers, code] = &rows.first()?.cells[..] else { return None };
        let has_pre = |cell| dom.descendants(cell).take(8).any(|node| dom.tag(node) == "pre");
        let is_named = [table, code]
            .iter()
            .flat_map(|&node| dom.classes(node))
            .any(|class| class.contains("code") || class.contains("hljs"));
        let is_code = if has_pre(code) {
            has_pre(numbers) || self.is_gutter(numbers)
        } else {
            is_named && self.is_gutter(numbers)
        };
        if !is_code || !self.has_only_digits(numbers) {
            return None;
        }
        Some(rows.iter().filter_map(|row| row.cells.get(1).copied()).collect())
    }

    fn is_layout(&self, table: NodeId, rows: &[Row]) -> bool {
        let dom = self.dom;
        let cells = || rows.iter().flat_map(|row| &row.cells).copied().filter(|&cell| self.selection.keeps(cell));
        let has_headers = cells().filter(|&cell| is_header(dom, cell)).nth(1).is_some();
        let is_narrow = rows.iter().all(|row| row.cells.iter().filter(|&&cell| !self.is_blank(cell)).nth(1).is_none());
        let has_head = rows.len() > 1 && dom.tag(rows[0].group) == "thead";
        if (is_narrow && !has_head)
            || (!has_headers && (rows.len() < 2 || matches!(dom.attr(table, "role"), Some("presentation" | "none"))))
        {
            return true;
        }
        let max_length = if has_headers { MAX_HEADED_CELL_BYTES } else { MAX_CELL_BYTES };
        cells().any(|cell| {
            let mut length = 0;
            dom.descendants(cell).filter(|&node| self.selection.keeps(node)).any(|node| {
                length += dom.text(node).map_or(0, |text| text.trim_ascii().len());
                length > max_length
                    || (!has_headers && matches!(dom.tag(node), "table" | "h1" | "h2" | "pre" | "blockquote"))
            })
        })
    }

    /// Whether a table is one row of plain cells, such as a sole parameter and what it means.
    fn is_one_line(&self, rows: &[Row]) -> bool {
        let [row] = rows else { return false };
        let dom = self.dom;
        let has_caption = dom.previous_sibling(row.group).is_some_and(|before| dom.is_element(before));
        !has_caption && row.cells.iter().all(|&cell| !dom.descendants(cell).any(|node| is_block_level(dom, node)))
    }

    fn is_blank(&self, cell: NodeId) -> bool {
        let shows =
            |node| self.dom.tag(node) == "img" || self.dom.text(node).is_some_and(|text| !text.trim().is_empty());
        !self.dom.descendants(cell).any(|node| self.selection.keeps(node) && shows(node)) && self.icon(cell).is_none()
    }

    /// Whether one cell spans the top of the table, above the names of its columns.
    fn opens_with_title(&self, rows: &[Row]) -> bool {
        let [first, second, _, ..] = rows else { return false };
        let is_wide = second.cells.len() > 2 || second.cells.iter().all(|&cell| is_header(self.dom, cell));
        is_wide && matches!(first.cells[..], [cell] if self.dom.attr(cell, "colspan").is_some())
    }

    /// A table inside a cell: a line for each row.
    fn flat_table(&mut self, rows: &[Row]) {
        for row in rows {
            self.boundary();
            for &cell in &row.cells {
                self.inline.space();
                self.note_anchor(cell);
                self.children(cell);
            }
        }
    }

    /// What is a table only by its class names, and has no header, may just be aligned text.
    fn rows_as_lines(&mut self, rows: &[Row]) {
        for row in rows {
            self.inline.line_break();
            for (index, &cell) in row.cells.iter().enumerate() {
                self.inline.text(if index > 0 { " | " } else { "" });
                self.on_one_line(cell);
            }
        }
        self.end_paragraph();
    }

    /// How many of the first rows name the columns.
    fn head_length(&self, rows: &[Row], texts: &[String]) -> usize {
        let dom = self.dom;
        let is_head = |row: &&Row| {
            let is_th = |&cell: &NodeId| is_header(dom, cell);
            dom.tag(row.group) == "thead"
                || (row.cells.iter().any(is_th) && row.cells.iter().all(|cell| is_th(cell) || self.is_blank(*cell)))
        };
        // A lone cell under the names of the columns is the title of a section.
        let marked =
            rows.iter().enumerate().take_while(|(y, row)| is_head(row) && (*y == 0 || row.cells.len() > 1)).count();
        let first = &texts[..rows[0].cells.len()];
        let is_bold = first.iter().all(|text| text.is_empty() || unbolded(text).len() < text.len());
        let has_corner = first.len() > 2 && first.iter().rposition(String::is_empty) == Some(0);
        match marked {
            0 => usize::from(is_bold || has_corner),
            1..=3 if marked < rows.len() => marked,
            _ => 1,
        }
    }
}

fn is_header(dom: &Dom, cell: NodeId) -> bool {
    match dom.tag(cell) {
        "th" => true,
        _ if matches!(dom.attr(cell, "role"), Some("columnheader" | "rowheader")) => true,
        "td" => false,
        _ => dom.classes(cell).any(|class| class.ends_with("_th") || class.ends_with("-th")),
    }
}
