//! Groups a table's lines into rows: by its rules where those part the rows, and else by how its text wraps.

use std::ops::Range;

use hayro_interpret::kurbo::Rect;

use super::columns::{Columns, Entry, Line, Separator};
use super::text::is_number;
use crate::pdf::shapes::{Rule, Rules, TOLERANCE};

const MAX_HEADER_LINES: usize = 9;
/// So many ruled bands may each be a group of rows.
const MAX_GROUPS: usize = 5;
/// Distances between baselines, in ems. Closer lines are cells centred on each other; farther ones are not one cell.
const MIN_LINE_DISTANCE: f64 = 0.75;
const MAX_LINE_DISTANCE: f64 = 1.55;
const BLANK_LINE_DISTANCE: f64 = 2.0;

pub struct Rows {
    /// The lines of each row.
    pub lines: Vec<Range<usize>>,
    /// How many of the rows name the columns.
    pub header: usize,
    /// A rule parts the header from the body, whose rows have none.
    pub is_header_ruled: bool,
}

impl Line<'_> {
    /// Its text in the first column.
    fn stub(&self) -> Option<&Entry<'_>> {
        self.entries.first().filter(|entry| entry.columns.start == 0)
    }

    fn values(&self) -> impl Iterator<Item = &Entry<'_>> {
        self.entries.iter().filter(|entry| entry.columns.start > 0)
    }

    pub fn is_full(&self) -> bool {
        self.stub().is_some() && self.values().next().is_some()
    }

    /// A label and its numbers.
    fn is_record(&self) -> bool {
        self.stub().is_some() && self.values().any(|entry| is_number(&entry.text))
    }

    fn is_ruled_above(&self) -> bool {
        self.ruled_above.contains(&true)
    }

    fn entry_over(&self, entry: &Entry) -> Option<&Entry<'_>> {
        self.entries.iter().find(|own| own.columns.start < entry.columns.end && entry.columns.start < own.columns.end)
    }
}

/// Leaves out the first and last lines that run across the table with no rule or gap in them.
pub fn without_title_and_notes(lines: &[Line], columns: &Columns) -> Option<Range<usize>> {
    let is_own = |line: &Line| {
        let is_open = |separator: &Separator| separator.is_open_at(line.middle);
        let has_no_rule = columns.separators.iter().all(|separator| separator.rules.is_empty() || is_open(separator));
        let is_across = match &line.entries[..] {
            [] => true,
            [only] if columns.has_rules() => only.columns.start == 0 || columns.separators.iter().all(is_open),
            [only] => only.columns.start == 0 && only.columns.len() > 1,
            // A caption or a note after its label.
            [label, text] => {
                columns.has_rules()
                    && label.columns.start == 0
                    && text.columns.len() > 1
                    && text.run.left - label.run.right < 3.0 * line.size
            }
            _ => false,
        };
        !(has_no_rule && is_across)
    };
    Some(lines.iter().position(is_own)?..lines.iter().rposition(is_own)? + 1)
}

pub fn find(lines: &mut [Line], columns: &Columns, rules: &Rules, area: Rect) -> Rows {
    mark_rules(lines, columns, rules, area);
    let header_lines = header_length(lines);
    if !columns.has_rules() {
        // Without a lattice, a short rule in the body underlines a sum.
        for line in &mut lines[header_lines..] {
            let is_whole = is_whole_rule(line);
            line.ruled_above.fill(is_whole);
        }
    }
    mark_groups(&mut lines[..header_lines], columns, rules);

    let mut rows = split(0..header_lines, |_, index| lines[index].is_ruled_above());
    let header = rows.len();
    let bands = split(header_lines..lines.len(), |_, index| lines[index].is_ruled_above());
    let pitch = row_pitch(&lines[header_lines..]);
    let by_text = |band: &Range<usize>| {
        split(band.clone(), |start, index| !continues(&lines[start..index], &lines[index], pitch, columns))
    };
    let text_rows: usize = bands.iter().map(|band| by_text(band).len()).sum();
    let rules_part_rows =
        if columns.has_rules() { bands.len() > 1 } else { bands.len() > 2 && text_rows < 2 * bands.len() };
    // Among many ruled rows, two lines of numbers are a value and its error.
    let max_records = if bands.len() > MAX_GROUPS { 2 } else { 1 };
    let is_header_ruled = bands.len() < 3 && lines.get(header_lines).is_some_and(is_whole_rule);
    for band in bands {
        let count = |is_so: fn(&Line) -> bool| lines[band.clone()].iter().filter(|line| is_so(line)).count();
        let records = count(|line| line.is_record());
        let has_records = records > max_records && 3 * records > band.len();
        let is_most_of_table = count(|line| line.is_full()) > 4 && 4 * band.len() > 3 * lines.len();
        if rules_part_rows && !has_records && !is_most_of_table {
            rows.extend(split(band, |start, index| opens_after_blank(&lines[start..index], &lines[index])));
        } else {
            rows.extend(by_text(&band));
        }
    }
    Rows { lines: rows, header, is_header_ruled }
}

/// A new label with new text beside it, after a blank line in every column.
fn opens_after_blank(row: &[Line], line: &Line) -> bool {
    line.is_full()
        && line.y - row[row.len() - 1].y > BLANK_LINE_DISTANCE * line.size
        && row.iter().any(|line| line.stub().is_some())
        && !line.entries.iter().any(reads_on)
}

/// Whether it begins as the middle of a sentence does.
pub fn reads_on(entry: &Entry) -> bool {
    entry.text.starts_with(|c: char| c.is_lowercase() || c == '(')
}

/// `starts_row` gets the first line of the row so far, and the line in question.
fn split(lines: Range<usize>, starts_row: impl Fn(usize, usize) -> bool) -> Vec<Range<usize>> {
    let mut rows: Vec<Range<usize>> = Vec::new();
    for index in lines {
        match rows.last_mut() {
            Some(row) if !starts_row(row.start, index) => row.end += 1,
            _ => rows.push(index..index + 1),
        }
    }
    rows
}

fn mark_rules(lines: &mut [Line], columns: &Columns, rules: &Rules, area: Rect) {
    // An underline ends nowhere in particular.
    let is_border = |rule: &&Rule| {
        let meets_upright = rules.vertical.iter().any(|upright| upright.reaches(rule.at) && rule.reaches(upright.at));
        let is_wide = (0..columns.len()).filter(|&column| rule.covers(columns.center(column))).count() > 1;
        meets_upright || is_wide || !columns.has_rules() || rule.from < area.x0 + TOLERANCE
    };
    for index in 1..lines.len() {
        let between = lines[index - 1].middle..lines[index].middle;
        let borders: Vec<_> =
            rules.horizontal.iter().filter(|rule| between.contains(&rule.at)).filter(is_border).collect();
        let is_typed = lines[index - 1].entries.is_empty();
        for (column, is_ruled) in lines[index].ruled_above.iter_mut().enumerate() {
            *is_ruled = is_typed || borders.iter().any(|rule| rule.covers(columns.center(column)));
        }
    }
}

fn is_whole_rule(line: &Line) -> bool {
    line.ruled_above[0]
        && 4 * line.ruled_above.iter().filter(|&&is_ruled| is_ruled).count() > 3 * line.ruled_above.len()
}

/// The lines above the first rule across the table, or else above the first record.
fn header_length(lines: &[Line]) -> usize {
    let start = &lines[..lines.len().min(MAX_HEADER_LINES + 1)];
    // Years and ranges name columns too, so one line of a header may look like a record.
    let ruled = start.iter().position(is_whole_rule);
    if let Some(end) =
        ruled.filter(|&end| lines[..end].iter().filter(|line| line.is_record()).count() < 3.min(lines.len() - end + 1))
    {
        return end;
    }
    let first_record = start.iter().skip(1).position(Line::is_record).map_or(1, |index| index + 1);
    // The title of the first group of rows is not part of the header.
    let is_header = |line: &Line| line.values().next().is_some();
    let end = lines[..first_record].iter().rposition(is_header).map_or(1, |index| index + 1);
    if lines[..end].iter().filter(|line| line.is_full()).count() > 2 || end == 1 {
        1 + lines[1..]
            .iter()
            .take_while(|line| line.stub().is_none() && line.entries.iter().all(reads_on) && !line.is_ruled_above())
            .count()
    } else {
        end
    }
}

/// Widens a heading to the columns that its rule lies over, and parts it from the narrower headings under it.
fn mark_groups(header: &mut [Line], columns: &Columns, rules: &Rules) {
    if !columns.has_rules() {
        header.iter_mut().for_each(|line| line.ruled_above.fill(false));
    }
    for index in 0..header.len() {
        let (line, below) = header[index..].split_first_mut().expect("the index is in range");
        for at in 0..line.entries.len() {
            let Some(next) = below.iter().position(|next| !next.entries.is_empty()) else { return };
            let entry = &line.entries[at];
            let is_under = |rule: &&Rule| {
                (line.middle..below[next].middle + line.size / 2.0).contains(&rule.at)
                    && rule.covers(entry.run.center())
            };
            if !columns.has_rules()
                && let Some(rule) = rules.horizontal.iter().find(is_under)
            {
                let is_alone = line.entries.iter().filter(|other| rule.covers(other.run.center())).count() == 1;
                let mut covered = (0..columns.len()).filter(|&column| rule.covers(columns.center(column)));
                if let (true, Some(first), Some(last)) = (is_alone, covered.next(), covered.next_back()) {
                    line.entries[at].columns = first..last + 1;
                }
            }
            let entry = &line.entries[at];
            let under = below.iter_mut().find(|next| next.entry_over(entry).is_some());
            if let Some(under) = under
                && under.entry_over(entry).is_some_and(|narrower| narrower.columns.len() < entry.columns.len())
                && entry.columns.clone().skip(1).any(|column| !columns.separators[column - 1].is_open_at(under.middle))
            {
                under.ruled_above[entry.columns.clone()].fill(true);
            }
        }
    }
}

/// The usual distance, in points, from a line that surely opens a row to the one above it.
fn row_pitch(lines: &[Line]) -> f64 {
    let mut distances: Vec<_> =
        lines.windows(2).filter(|pair| pair[1].is_full()).map(|pair| pair[1].y - pair[0].y).collect();
    distances.sort_by(f64::total_cmp);
    distances.get(distances.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}

/// Whether `line` goes on with the cells of `row`.
fn continues(row: &[Line], line: &Line, pitch: f64, columns: &Columns) -> bool {
    let above = |entry: &Entry| row.iter().rev().find_map(|line| line.entry_over(entry));
    let distance = line.y - row[row.len() - 1].y;
    let has_new_number =
        line.values().any(|entry| is_number(&entry.text) && above(entry).is_some_and(|above| is_number(&above.text)));
    if has_new_number || distance > MAX_LINE_DISTANCE * line.size {
        return false;
    }
    if distance < MIN_LINE_DISTANCE * line.size
        || (distance < 0.87 * pitch && !(line.is_record() && row.iter().any(Line::is_record)))
    {
        return true;
    }
    let is_wrapped = |entry: &Entry| above(entry).is_some_and(|above| wraps(above, entry, columns));
    let row_has_values = row.iter().any(|line| line.values().next().is_some());
    let Some(stub) = line.stub() else {
        let goes_on = |entry: &Entry| above(entry).is_some() && (reads_on(entry) || is_wrapped(entry));
        let is_under_text = |entry: &Entry| entry.columns.len() == 1 && above(entry).is_some_and(is_long);
        return !row_has_values
            || line.entries.iter().all(goes_on)
            || matches!(&line.entries[..], [only] if is_under_text(only));
    };
    let Some(row_stub) = row.iter().find_map(Line::stub) else { return false };
    let stub_reads_on = reads_on(stub) && !reads_on(row_stub);
    if row_has_values { stub_reads_on && line.values().all(reads_on) } else { stub_reads_on || is_wrapped(stub) }
}

fn is_long(entry: &Entry) -> bool {
    entry.run.words.len() > 2
}

/// Whether `entry` found no room on the line of `above`. An indent may as well put it under a title.
fn wraps(above: &Entry, entry: &Entry, columns: &Columns) -> bool {
    let word = entry.run.words[0];
    let is_full = above.run.right + (word.right - word.left) > columns.extents[entry.columns.start].end;
    let is_unfinished =
        above.text.ends_with([',', '-', '&', '/']) || above.run.words.last().is_some_and(|word| word.text.len() <= 3);
    let is_indented = entry.run.left > above.run.left + 1.0;
    is_full
        && is_long(above)
        && above.run.font == entry.run.font
        && !above.text.ends_with(':')
        && (is_unfinished || !is_indented)
}
