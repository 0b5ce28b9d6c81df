//! Puts a page's fragments into lines, and the lines into reading order: column by column, top to bottom.

use super::glyphs::{COLUMN_GAP, Fragment, WORD_GAP};

/// A column has at least this many lines of at least this many bytes. Anything less is a table, read row by row.
const COLUMN_LINES: usize = 3;
const COLUMN_LINE_LENGTH: usize = 20;
const MAX_COLUMNS: usize = 6;

pub struct Sheet {
    pub lines: Vec<Line>,
    pub height: f64,
}

pub struct Line {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub y: f64,
    pub size: f64,
    /// Where the longest lines of its column end.
    pub margin: f64,
    /// Whether it has wide gaps, as a table's row does.
    pub is_row: bool,
}

impl Sheet {
    pub fn new(mut fragments: Vec<Fragment>, height: f64) -> Self {
        fragments.sort_by(|a, b| a.turns.cmp(&b.turns).then(a.y.total_cmp(&b.y)));
        let mut lines = Vec::new();
        for same_way in fragments.chunk_by(|a, b| a.turns == b.turns) {
            read_columns(&same_way.iter().collect::<Vec<_>>(), MAX_COLUMNS, &mut lines);
        }
        Self { lines, height }
    }
}

/// Whatever crosses the gutter, such as a title or a wide figure, ends the columns above it.
fn read_columns(fragments: &[&Fragment], columns: usize, lines: &mut Vec<Line>) {
    let Some(gutter) = gutter(fragments).filter(|_| columns > 1) else { return read_rows(fragments, lines) };
    let crosses = |fragment: &Fragment| fragment.left < gutter && gutter < fragment.right;
    let mut pending = Vec::new();
    for band in fragments.chunk_by(|a, b| crosses(a) == crosses(b)) {
        if side_by_side(band, gutter) < COLUMN_LINES {
            pending.extend(band);
            continue;
        }
        read_rows(&std::mem::take(&mut pending), lines);
        let (left, right): (Vec<_>, Vec<_>) = band.iter().partition(|fragment| fragment.left < gutter);
        read_columns(&left, columns - 1, lines);
        read_columns(&right, columns - 1, lines);
    }
    read_rows(&pending, lines);
}

/// Just left of the edge on which most lines start while as many others end before it.
fn gutter(fragments: &[&Fragment]) -> Option<f64> {
    let mut edges: Vec<_> =
        fragments.iter().filter(|fragment| is_long(fragment)).map(|fragment| fragment.left.floor() - 2.0).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let scored = edges.into_iter().rev().map(|edge| (side_by_side(fragments, edge), edge));
    scored.filter(|&(count, _)| count >= COLUMN_LINES).max_by_key(|&(count, _)| count).map(|(_, edge)| edge)
}

fn side_by_side(fragments: &[&Fragment], gutter: f64) -> usize {
    let count = |side: &dyn Fn(&Fragment) -> bool| {
        fragments.iter().filter(|fragment| is_long(fragment) && side(fragment)).count()
    };
    count(&|fragment| fragment.right <= gutter).min(count(&|fragment| fragment.left >= gutter))
}

fn is_long(fragment: &Fragment) -> bool {
    fragment.text.len() >= COLUMN_LINE_LENGTH
}

fn read_rows(fragments: &[&Fragment], lines: &mut Vec<Line>) {
    let start = lines.len();
    for row in fragments.chunk_by(|a, b| b.y - a.y < 0.5 * a.size.max(b.size)) {
        let mut row = row.to_vec();
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
        // Bold is sometimes faked by drawing the text twice.
        row.dedup_by(|a, b| a.text == b.text && a.left - b.left < WORD_GAP * a.size);
        let main = row.iter().max_by_key(|fragment| fragment.text.len()).unwrap_or(&row[0]);
        let (left, mut right, mut text, mut is_row) = (row[0].left, row[0].left, String::new(), false);
        for fragment in &row {
            let gap = (fragment.left - right) / main.size;
            text.extend([if gap > WORD_GAP { " " } else { "" }, &fragment.text]);
            // The gap after a bullet or a number does not make a table.
            is_row |= gap > 2.0 * COLUMN_GAP && right - left > 2.0 * main.size;
            right = right.max(fragment.right);
        }
        if let Some(entry) = without_leader(&text) {
            (text, is_row) = (entry, true);
        }
        lines.push(Line { text: in_logical_order(text), left, right, y: main.y, size: main.size, margin: 0.0, is_row });
    }
    // A few lines may stick out of their column.
    let mut ends: Vec<_> = lines[start..].iter().map(|line| line.right).collect();
    ends.sort_by(|a, b| b.total_cmp(a));
    lines[start..].iter_mut().for_each(|line| line.margin = ends[ends.len() / 10]);
}

/// A line of a table of contents, whose dots would cost more tokens than its words.
fn without_leader(text: &str) -> Option<String> {
    let (title, rest) = text.split_at(text.find(". . . . .").or_else(|| text.find("......"))?);
    Some(format!("{} … {}", title.trim_end(), rest.trim_start_matches(['.', ' '])))
}

/// Hebrew and Arabic lines are stored as they look, from the left; numbers and Latin words inside them are not reversed.
fn in_logical_order(text: String) -> String {
    let is_right_to_left = |c: char| c.is_alphabetic() && matches!(c, '\u{590}'..='\u{8ff}');
    if text.is_ascii()
        || text.chars().filter(|&c| is_right_to_left(c)).count() * 2
            <= text.chars().filter(|c| c.is_alphabetic()).count()
    {
        return text;
    }
    let runs_left_to_right = |c: &char| c.is_alphanumeric() && !is_right_to_left(*c);
    let chars: Vec<_> = text.chars().collect();
    chars.chunk_by(|a, b| runs_left_to_right(a) && runs_left_to_right(b)).rev().flatten().collect()
}
