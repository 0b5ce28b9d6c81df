//! Equations that are aligned and numbered by a table.

use super::Renderer;
use super::grid::Row;
use super::math::tex_of;
use super::widget::{Widget, outermost};
use crate::dom::NodeId;

/// An equation's number, such as `(A.12b)`, is no longer than this.
const MAX_NUMBER_BYTES: usize = 12;

impl Renderer<'_> {
    /// Writes a displayed formula for each row, if the table has only formulas and their numbers.
    pub(super) fn equations(&mut self, table: NodeId, rows: &[Row]) -> bool {
        let Some(equations) = rows.iter().map(|row| self.equation(row)).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let is_named = self.dom.classes(table).any(|class| class.contains("equation") || class.contains("eqn"));
        if !is_named && equations.iter().all(|tex| !tex.contains("\\tag{")) {
            return false;
        }
        for (row, tex) in rows.iter().zip(&equations) {
            self.note_anchor(row.group);
            if let Some(element) = self.dom.parent(row.cells[0]) {
                self.note_anchor(element);
            }
            self.tex(tex, true, table);
        }
        !equations.is_empty()
    }

    fn equation(&self, row: &Row) -> Option<String> {
        let dom = self.dom;
        let is_formula = |node| dom.tag(node) == "math" || Widget::of(dom, node) == Some(Widget::Formula);
        let mut tex = String::new();
        let mut number = String::new();
        for &cell in &row.cells {
            for part in outermost(dom, cell, dom.end(cell), |node| is_formula(node) || dom.is_text(Some(node))) {
                match dom.text(part).map(str::trim) {
                    Some(text @ ("," | "." | ";")) => tex.push_str(text),
                    Some(text) if number.len() + text.len() <= MAX_NUMBER_BYTES => number.push_str(text),
                    Some(_) => return None,
                    None => tex.extend([tex_of(dom, part)?.trim_start_matches("\\displaystyle").trim(), " "]),
                }
            }
        }
        if !number.is_empty() {
            if tex.is_empty() {
                return None;
            }
            let number = number.strip_prefix('(')?.strip_suffix(')')?;
            tex.push_str(&format!("\\tag{{{number}}}"));
        }
        Some(tex)
    }
}
