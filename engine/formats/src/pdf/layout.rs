//! Puts a page's lines and tables into reading order: column by column, top to bottom.

use doc::Block;

use super::drawing::Drawing;
use super::shapes::Rules;
use super::tables::{self, Table};
use super::words::{self, PHRASE_GAP, Run};

/// A column has at least this many lines of at least this many bytes. Anything less is read row by row.
const MIN_COLUMN_LINES: f64 = 3.0;
const MIN_COLUMN_LINE_BYTES: usize = 20;
/// A line of code counts for less, since aligned code looks like a second column.
const CODE_WEIGHT: f64 = 0.2;
/// A full line of prose ends within so many ems of the next column.
const MAX_GUTTER: f64 = 7.0;
/// Between baselines, in ems: more than any leading.
const MIN_GAP: f64 = 1.7;
const MAX_COLUMNS: usize = 6;
/// From the marker of an item to its text, in ems.
const MAX_INDENT: f64 = 4.0;

pub struct Sheet {
    pub lines: Vec<Line>,
    pub height: f64,
    pub is_scanned: bool,
}

#[derive(Default)]
pub struct Line {
    pub kind: Kind,
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub y: f64,
    pub size: f64,
    /// `None` if it has several.
    pub font: Option<usize>,
    /// Where the longest lines of its column end.
    pub margin: f64,
}

#[derive(Default)]
pub enum Kind {
    #[default]
    Prose,
    /// It has wide gaps or a leader, as an entry of an index does.
    Row,
    /// With the width of a character.
    Code(f64),
    /// A whole table, which has no `text`.
    Table(Box<Block>),
}

/// What a column holds.
enum Piece<'a> {
    Phrase(Run<'a>),
    Table(Table),
}

impl Piece<'_> {
    fn left(&self) -> f64 {
        match self {
            Self::Phrase(phrase) => phrase.left,
            Self::Table(table) => table.area.x0,
        }
    }

    fn right(&self) -> f64 {
        match self {
            Self::Phrase(phrase) => phrase.right,
            Self::Table(table) => table.area.x1,
        }
    }

    fn y(&self) -> f64 {
        match self {
            Self::Phrase(phrase) => phrase.y,
            Self::Table(table) => table.area.y0,
        }
    }
}

impl Sheet {
    pub fn new(drawing: &Drawing) -> Self {
        let mut lines = Vec::new();
        for turns in 0..4 {
            let mut words: Vec<_> = drawing.words.iter().filter(|word| word.turns == turns).collect();
            if words.is_empty() {
                continue;
            }
            let rules = drawing.shapes.rules(turns);
            let tables = tables::take_ruled(&mut words, &rules);
            let mut pieces: Vec<_> = words::phrases(&words).into_iter().map(Piece::Phrase).collect();
            pieces.extend(tables.into_iter().map(Piece::Table));
            pieces.sort_by(|a, b| a.y().total_cmp(&b.y()));
            read_columns(pieces, MAX_COLUMNS, &rules, &mut lines);
        }
        Self { lines, height: drawing.height, is_scanned: drawing.words.is_empty() && drawing.has_image }
    }
}

/// Whatever crosses the gutter, such as a title or a wide table, ends the columns above it.
fn read_columns(pieces: Vec<Piece>, columns: usize, rules: &Rules, lines: &mut Vec<Line>) {
    let gutter = if columns > 1 { gutter(&pieces) } else { None };
    let Some(gutter) = gutter else { return read_rows(pieces, rules, lines) };
    let crosses = |piece: &Piece| piece.left() < gutter && gutter < piece.right();
    let lengths: Vec<_> = pieces.chunk_by(|a, b| crosses(a) == crosses(b)).map(<[_]>::len).collect();
    let mut pieces = pieces.into_iter();
    let mut pending = Vec::new();
    for length in lengths {
        let mut band: Vec<_> = pieces.by_ref().take(length).collect();
        if side_by_side(&long_lines(&band), gutter) < MIN_COLUMN_LINES {
            pending.extend(band);
            continue;
        }
        read_rows(std::mem::take(&mut pending), rules, lines);
        pending = band.split_off(end_of_columns(&band, gutter));
        let (left, right) = band.into_iter().partition(|piece| piece.left() < gutter);
        read_columns(left, columns - 1, rules, lines);
        read_columns(right, columns - 1, rules, lines);
    }
    read_rows(pending, rules, lines);
}

/// Columns of one height may have narrow text under them. Then the left one stops in mid-sentence, level with the
/// right one, and a gap follows.
fn end_of_columns(band: &[Piece], gutter: f64) -> usize {
    let last_right = band.iter().rposition(|piece| piece.left() >= gutter).unwrap_or(0);
    let is_gap =
        |end: &usize| matches!(&band[end - 1], Piece::Phrase(last) if band[*end].y() - last.y > MIN_GAP * last.size);
    let Some(end) = (last_right + 1..band.len()).find(is_gap) else { return band.len() };
    match band[..end].iter().rfind(|piece| piece.left() < gutter) {
        Some(Piece::Phrase(last))
            if (last.y - band[last_right].y()).abs() < MIN_GAP * last.size
                && last.length() >= MIN_COLUMN_LINE_BYTES
                && last.text().ends_with(|c: char| c.is_lowercase() || c == ',' || c == '-')
                && !last.is_code() =>
        {
            end
        }
        _ => band.len(),
    }
}

/// Just left of the edge on which most lines start while as many others end before it.
fn gutter(pieces: &[Piece]) -> Option<f64> {
    let long = long_lines(pieces);
    let mut edges: Vec<_> = long.iter().map(|line| line.left.floor() - 2.0).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let scored = edges.into_iter().rev().map(|edge| (side_by_side(&long, edge), edge));
    scored.filter(|&(count, _)| count >= MIN_COLUMN_LINES).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, edge)| edge)
}

/// A phrase that may be a line of a column.
struct Long {
    left: f64,
    right: f64,
    /// How far to its right the next column may start.
    reach: f64,
    weight: f64,
}

fn long_lines(pieces: &[Piece]) -> Vec<Long> {
    let long = |(index, piece): (usize, &Piece)| match piece {
        Piece::Phrase(phrase) if phrase.length() >= MIN_COLUMN_LINE_BYTES => {
            // In one column, two lines are level or a whole line apart.
            let is_staggered = |other: &Piece| (0.1..0.8).contains(&((other.y() - phrase.y).abs() / phrase.size));
            let is_doubtful = phrase.is_code() && !pieces[index.saturating_sub(1)..].iter().take(3).any(is_staggered);
            let reach = if phrase.is_code() { f64::MAX } else { MAX_GUTTER * phrase.size };
            let weight = match is_doubtful {
                true if phrase.words[0].opens_comment() => 0.0,
                true => CODE_WEIGHT,
                false => 1.0,
            };
            Some(Long { left: phrase.left, right: phrase.right, reach, weight })
        }
        _ => None,
    };
    pieces.iter().enumerate().filter_map(long).collect()
}

fn side_by_side(lines: &[Long], gutter: f64) -> f64 {
    let left = lines.iter().filter(|line| (0.0..line.reach).contains(&(gutter - line.right)));
    let right = lines.iter().filter(|line| line.left >= gutter);
    f64::min(left.map(|line| line.weight).sum(), right.map(|line| line.weight).sum())
}

fn read_rows(pieces: Vec<Piece>, rules: &Rules, lines: &mut Vec<Line>) {
    let start = lines.len();
    let mut phrases = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Phrase(phrase) => phrases.push(phrase),
            Piece::Table(table) => {
                read_phrases(std::mem::take(&mut phrases), rules, lines);
                lines.push(Line::table(table.block, table.area.y0));
            }
        }
    }
    read_phrases(phrases, rules, lines);
    // A few lines may stick out of their column.
    let mut ends: Vec<_> = lines[start..].iter().map(|line| line.right).collect();
    ends.sort_by(|a, b| b.total_cmp(a));
    lines[start..].iter_mut().for_each(|line| line.margin = ends[ends.len() / 10]);
}

fn read_phrases(phrases: Vec<Run>, rules: &Rules, lines: &mut Vec<Line>) {
    let runs = words::lines(phrases);
    let mut next = 0;
    for (table, taken) in tables::aligned(&runs, rules) {
        lines.extend(runs[next..taken.start].iter().map(Line::new));
        lines.push(Line::table(table, runs[taken.start].y));
        next = taken.end;
    }
    lines.extend(runs[next..].iter().map(Line::new));
}

impl Line {
    fn new(run: &Run) -> Self {
        // The gap after a bullet or the number of an item does not make a row.
        let is_wide = |pair: &[&words::Word]| {
            let least = if pair[0].right - run.left > 2.0 * run.size { 2.0 * PHRASE_GAP } else { MAX_INDENT };
            pair[0].gap_to(pair[1]) > least
        };
        let (kind, text) = if run.is_code() {
            (Kind::Code(run.pitch()), run.spaced_text())
        } else if run.has_leader() || run.words.windows(2).any(is_wide) {
            (Kind::Row, run.text())
        } else {
            (Kind::Prose, run.text())
        };
        let font = run.words.iter().all(|word| word.font == run.font).then_some(run.font);
        Self { kind, text, left: run.left, right: run.right, y: run.y, size: run.size, font, margin: 0.0 }
    }

    fn table(table: Block, y: f64) -> Self {
        Self { kind: Kind::Table(table.into()), y, size: 1.0, ..Self::default() }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.kind, Kind::Table(_))
    }

    pub fn is_row(&self) -> bool {
        matches!(self.kind, Kind::Row)
    }

    pub fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Code(_))
    }
}
