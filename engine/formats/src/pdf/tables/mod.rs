//! Finds a page's tables and rebuilds their cells.
//!
//! `regions` proposes where a table may be. Its text is then cut into `columns` and `rows`, which make `cells`, and
//! `checks` has the last word on whether that is a table.

mod cells;
mod checks;
mod columns;
mod regions;
mod rotated;
mod rows;
mod text;

use std::ops::Range;

use doc::Block;
use hayro_interpret::kurbo::{Point, Rect};

use self::cells::Grid;
use self::columns::Columns;
pub use self::rotated::stand_upright;
pub use self::text::is_caption;
use super::shapes::Rules;
use super::words::{self, Run, Word};

/// What sets a table off from the text around it. The less there is, the more its text has to look like a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Frame {
    /// Rules that cross.
    Lattice,
    /// Horizontal rules of one length.
    Bands,
    None,
}

pub struct Table {
    pub block: Block,
    pub area: Rect,
}

/// Takes the tables that have rules out of a page's words.
pub fn take_ruled(words: &mut Vec<&Word>, rules: &Rules) -> Vec<Table> {
    let is_in = |area: Rect, word: &Word| area.contains(Point::new(word.center(), word.middle()));
    let mut candidates: Vec<_> = regions::lattices(rules).into_iter().map(|area| (area, Frame::Lattice)).collect();
    for area in regions::banded(words, rules) {
        // A lattice may be only the head of a table.
        let is_known = |(known, _): &(Rect, Frame)| known.intersect(area).area() > 0.9 * area.area();
        if !candidates.iter().any(is_known) {
            candidates.push((area, Frame::Bands));
        }
    }
    candidates.sort_by(|a, b| b.0.area().total_cmp(&a.0.area()));

    let mut tables = Vec::new();
    for (area, frame) in candidates {
        let inside: Vec<_> = words.iter().copied().filter(|word| is_in(area, word)).collect();
        let lines = words::lines(words::phrases(&inside));
        let Some((block, used)) = rebuild(&lines, area, &rules.within(area), frame) else { continue };
        let baselines = || lines[used.clone()].iter().flat_map(|line| &line.words).map(|word| word.y);
        let taken = baselines().fold(f64::MAX, f64::min)..=baselines().fold(f64::MIN, f64::max);
        words.retain(|word| !(is_in(area, word) && taken.contains(&word.y)));
        tables.push(Table { block, area: Rect { y0: *taken.start(), y1: *taken.end(), ..area } });
    }
    tables
}

/// The tables that only alignment makes among the lines of one column of text, each with the lines that it takes.
pub fn aligned(lines: &[Run], rules: &Rules) -> Vec<(Block, Range<usize>)> {
    let table = |run: Range<usize>| {
        let area = regions::bounds(&lines[run.clone()]);
        let (block, used) = rebuild(&lines[run.clone()], area, &rules.within(area), Frame::None)?;
        Some((block, run.start + used.start..run.start + used.end))
    };
    regions::aligned(lines).into_iter().filter_map(table).collect()
}

/// The table, and which of the lines it holds: a title or a note inside its frame is left to the prose.
fn rebuild(lines: &[Run], area: Rect, rules: &Rules, frame: Frame) -> Option<(Block, Range<usize>)> {
    if lines.len() < 2 || checks::is_figure(area, rules) {
        return None;
    }
    let (columns, mut entries) = Columns::of(lines, rules)?;
    let used = rows::without_title_and_notes(&entries, &columns)?;
    entries.truncate(used.end);
    entries.drain(..used.start);
    let rows = rows::find(&mut entries, &columns, rules, area);
    let grid = Grid::new(&entries, &rows, &columns);
    checks::is_table(&grid, &entries, &columns, rules, frame).then(|| (grid.block(), used))
}
