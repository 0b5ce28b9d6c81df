//! Tells a table from what else has rules or aligned text: figures, columns of prose, lists, contents, code.

use hayro_interpret::kurbo::Rect;

use super::Frame;
use super::cells::{Cell, Grid};
use super::columns::{Columns, Line, Separator};
use super::text::{is_marker, is_number};
use crate::pdf::shapes::{Rule, Rules, TOLERANCE};

/// A cell longer than this, in bytes, is a column of the page.
const MAX_CELL_BYTES: usize = 2000;
/// A cell longer than this is a sentence, and no value.
const MAX_VALUE_BYTES: usize = 40;
/// The least share of cells that have text.
const MIN_FILLED: f64 = 0.25;
const MIN_FILLED_AMONG_BARS: f64 = 0.6;
const MIN_FILLED_AMONG_RULES: f64 = 0.8;

/// A curve that goes all around is a frame with rounded corners, and one at the top left halves the corner cell.
pub fn is_figure(area: Rect, rules: &Rules) -> bool {
    rules.curves.iter().any(|curve| {
        let is_frame = curve.width() > 0.95 * area.width();
        let is_in_corner = curve.origin().distance(area.origin()) < 5.0;
        !is_frame && !is_in_corner
    })
}

pub fn is_table(grid: &Grid, lines: &[Line], columns: &Columns, rules: &Rules, frame: Frame) -> bool {
    let filled: Vec<_> = grid.cells.iter().filter(|cell| !cell.text.is_empty()).collect();
    let full_rows = (0..grid.height()).filter(|&row| grid.filled(row).count() > 1).count();
    let filled_share = filled.len() as f64 / grid.cells.len() as f64;
    if full_rows < 2
        || filled_share < MIN_FILLED
        || filled.iter().any(|cell| cell.text.len() > MAX_CELL_BYTES)
        || is_chart(grid, lines, columns, rules, filled_share)
    {
        return false;
    }
    if frame == Frame::Lattice && columns.has_rules() {
        return true;
    }
    let share = |is_so: fn(&Line) -> bool| lines.iter().filter(|line| is_so(line)).count() as f64 / lines.len() as f64;
    let max_share = if frame == Frame::Bands { 0.5 } else { 0.25 };
    let is_code = share(|line| line.is_code || is_formula_or_statement(line)) > max_share;
    let is_running_text =
        (0..columns.len()).all(|column| is_mostly(grid, column, |cell| cell.text.len() > MAX_VALUE_BYTES));
    let is_list = columns.len() == 2 && is_mostly(grid, 0, |cell| is_marker(&cell.text));
    if is_code || is_running_text || is_list || is_contents(grid, lines, columns) {
        return false;
    }
    frame == Frame::Bands || stands_by_itself(grid, columns, full_rows)
}

/// Mathematics, or code in a proportional font.
fn is_formula_or_statement(line: &Line) -> bool {
    let is_sign = |text: &str| text.ends_with(['=', '∼', '≈', '≡', '{', '}', ';']) || text.contains(['∑', '∫', '∏']);
    let is_bracket = |text: &str| text.chars().all(|c| "()[] ".contains(c));
    line.entries.iter().any(|entry| is_sign(&entry.text) || is_bracket(&entry.text) || entry.text.starts_with("= "))
}

/// The bars and grid lines of a chart make far more spaces than its labels fill, and the bars end half way.
fn is_chart(grid: &Grid, lines: &[Line], columns: &Columns, rules: &Rules, filled_share: f64) -> bool {
    let count = |rules: &[Rule]| rules.chunk_by(|a, b| b.at - a.at < 2.0 * TOLERANCE).count();
    let is_short = |separator: &&Separator| {
        2 * lines.iter().filter(|line| separator.is_open_at(line.middle)).count() > lines.len()
    };
    let has_bars = 3 * columns.separators.iter().filter(is_short).count() > columns.separators.len();
    let has_spare_rules =
        count(&rules.vertical) > 2 * columns.len() + 2 || count(&rules.horizontal) > 2 * grid.height() + 3;
    let is_sentence = |cell: &&Cell| cell.text.len() > MAX_VALUE_BYTES && !is_number(&cell.text);
    if grid.cells.iter().filter(is_sentence).count() > 2 {
        return false;
    }
    (has_spare_rules && filled_share < MIN_FILLED_AMONG_RULES) || (has_bars && filled_share < MIN_FILLED_AMONG_BARS)
}

fn cells_in(grid: &Grid, column: usize) -> impl Iterator<Item = &Cell> {
    grid.cells.iter().filter(move |cell| cell.columns.start == column && !cell.text.is_empty())
}

fn is_mostly(grid: &Grid, column: usize, is_so: impl Fn(&Cell) -> bool) -> bool {
    2 * cells_in(grid, column).filter(|cell| is_so(cell)).count() > cells_in(grid, column).count()
}

/// Titles and their pages, in rising order or after leaders.
fn is_contents(grid: &Grid, lines: &[Line], columns: &Columns) -> bool {
    let last = columns.len() - 1;
    let page = |cell: &Cell| cell.text.split(", ").next()?.parse::<u16>().ok();
    let pages: Vec<_> = cells_in(grid, last).filter_map(page).collect();
    let has_leaders = 2 * lines.iter().filter(|line| line.has_leader).count() > grid.height();
    // The numbers of sections have points.
    let has_amounts = last > 1 && is_mostly(grid, last - 1, |cell| is_number(&cell.text) && !cell.text.contains('.'));
    let has_titles = (0..last).any(|column| is_mostly(grid, column, |cell| !is_number(&cell.text)));
    let has_header = cells_in(grid, last).next().is_some_and(|cell| page(cell).is_none() && cell.text.len() > 4);
    let is_paged = 5 * pages.len() >= 4 * cells_in(grid, last).count();
    is_paged && has_titles && !has_amounts && (has_leaders || (pages.is_sorted() && !has_header))
}

/// With no rule to say so, it takes several rows of short cells that keep to their columns.
fn stands_by_itself(grid: &Grid, columns: &Columns, full_rows: usize) -> bool {
    let body = || grid.cells.iter().filter(|cell| cell.rows.start >= grid.header && !cell.text.is_empty());
    let keeps_to_columns = 5 * body().filter(|cell| cell.columns.len() > 1).count() < body().count();
    let is_used = |column: &usize| 2 * cells_in(grid, *column).count() >= full_rows.max(5);
    let used: Vec<_> = (0..columns.len()).filter(is_used).collect();
    let has_numbers = used
        .iter()
        .skip(1)
        .any(|&column| is_mostly(grid, column, |cell| is_number(&cell.text) && !is_marker(&cell.text)));
    let is_short = |column: &&usize| {
        is_mostly(grid, **column, |cell| cell.text.len() <= MAX_VALUE_BYTES && !is_marker(&cell.text))
    };
    let short_columns = used.iter().filter(is_short).count();
    full_rows >= 3
        && keeps_to_columns
        && 3 * used.len() >= 2 * columns.len()
        && (has_numbers || (short_columns >= 2 && used.len() >= 3))
}
