//! Cuts a table's lines into columns, at its vertical rules and at the gaps that its lines share.

use std::ops::Range;

use super::text::{is_bullet, is_marker, is_number, is_typed_rule};
use crate::pdf::shapes::{Rule, Rules};
use crate::pdf::words::{PHRASE_GAP, Run, Word};

/// In ems: wider than a plain space. It parts two numbers, and two words if other lines have a gutter there.
const NARROW_GAP: f64 = 0.42;
/// Between vertical rules, a gutter has to part so many lines.
const MIN_LINES_BETWEEN_RULES: usize = 3;
/// What one line counts for or against a gutter.
const VOTE: i32 = 100;
const MAX_COLUMNS: usize = 100;

/// A phrase, with the columns that it lies in.
pub struct Entry<'a> {
    pub run: Run<'a>,
    pub text: String,
    pub columns: Range<usize>,
}

pub struct Line<'a> {
    pub entries: Vec<Entry<'a>>,
    pub y: f64,
    pub middle: f64,
    pub size: f64,
    pub has_leader: bool,
    pub is_code: bool,
    /// For each column, whether a rule parts this line from the one above.
    pub ruled_above: Vec<bool>,
}

/// What parts two columns.
pub struct Separator {
    pub x: f64,
    /// None, if it is only white space.
    pub rules: Vec<Rule>,
}

impl Separator {
    /// Whether it has rules, but none at this height.
    pub fn is_open_at(&self, y: f64) -> bool {
        !self.rules.is_empty() && !self.rules.iter().any(|rule| rule.covers(y))
    }
}

pub struct Columns {
    pub separators: Vec<Separator>,
    /// How far the text of each column reaches.
    pub extents: Vec<Range<f64>>,
}

impl Columns {
    /// `None` if there is only one.
    pub fn of<'a>(lines: &[Run<'a>], rules: &Rules) -> Option<(Self, Vec<Line<'a>>)> {
        let phrases: Vec<_> = lines.iter().map(|line| phrases(line, &rules.vertical)).collect();
        let mut separators = ruled_separators(&phrases, &rules.vertical);
        let gutters = gutters(&phrases, &separators);
        separators.extend(gutters.into_iter().map(|x| Separator { x, rules: Vec::new() }));
        separators.sort_by(|a, b| a.x.total_cmp(&b.x));
        if !(1..MAX_COLUMNS).contains(&separators.len()) {
            return None;
        }
        let mut columns = Self { separators, extents: Vec::new() };
        let lines: Vec<_> = lines.iter().zip(phrases).map(|(line, phrases)| columns.place(line, &phrases)).collect();
        columns.extents = (0..columns.len()).map(|column| columns.extent(column, &lines)).collect();
        Some((columns, lines))
    }

    pub fn len(&self) -> usize {
        self.separators.len() + 1
    }

    pub fn has_rules(&self) -> bool {
        self.separators.iter().any(|separator| !separator.rules.is_empty())
    }

    pub fn center(&self, column: usize) -> f64 {
        (self.extents[column].start + self.extents[column].end) / 2.0
    }

    fn at(&self, x: f64) -> usize {
        self.separators.partition_point(|separator| separator.x < x)
    }

    fn place<'a>(&self, line: &Run<'a>, phrases: &[Run<'a>]) -> Line<'a> {
        let is_break = |word: &Word, next: &Word| {
            let are_numbers = is_number(&word.text) && is_number(&next.text);
            let is_wide = word.gap_to(next) > NARROW_GAP && !word.has_fixed_pitch;
            (is_wide || are_numbers) && self.at(word.right - 0.2 * word.size) != self.at(next.left + 0.2 * next.size)
        };
        let entry = |run: Run<'a>| {
            // A glyph's box is a little wider than its ink.
            let slack = (0.3 * run.size).min(run.width() / 2.0);
            let first = self.at(run.left + slack);
            Entry { text: without_dots(run.text()), columns: first..self.at(run.right - slack).max(first) + 1, run }
        };
        Line {
            entries: phrases.iter().flat_map(|phrase| phrase.split(is_break)).map(entry).collect(),
            y: line.y,
            middle: line.middle(),
            size: line.size,
            has_leader: line.has_leader(),
            is_code: line.is_code(),
            ruled_above: vec![false; self.len()],
        }
    }

    fn extent(&self, column: usize, lines: &[Line]) -> Range<f64> {
        let own = lines.iter().flat_map(|line| &line.entries).filter(|entry| entry.columns == (column..column + 1));
        let extent =
            own.map(|entry| entry.run.left..entry.run.right).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let before = self.separators[column.saturating_sub(1)].x;
        extent.unwrap_or(before..self.separators.get(column).map_or(before, |after| after.x))
    }
}

/// After a long label, a leader is only a dot or two.
fn without_dots(text: String) -> String {
    match text.trim_end_matches(['.', ' ']) {
        label if text.ends_with(" .") && !label.is_empty() => label.to_owned(),
        _ => text,
    }
}

fn phrases<'a>(line: &Run<'a>, vertical: &[Rule]) -> Vec<Run<'a>> {
    let Some(line) = line.without_leaders().filter(|line| !is_typed_rule(line)) else { return Vec::new() };
    let rules: Vec<_> = vertical.iter().filter(|rule| rule.covers(line.middle())).collect();
    let is_break = |word: &Word, next: &Word| {
        let is_ruled = rules.iter().any(|rule| (word.center()..next.center()).contains(&rule.at));
        let gap = if is_number(&word.text) && is_number(&next.text) { NARROW_GAP } else { PHRASE_GAP };
        is_ruled || (word.gap_to(next) > gap && !leads_to(word, next))
    };
    line.split(is_break).collect()
}

/// A currency sign is set flush left, far from its amount, and a bullet some way from its item.
fn leads_to(word: &Word, next: &Word) -> bool {
    let is_item = is_bullet(&word.text) && word.gap_to(next) < 2.5 && next.text.contains(char::is_alphabetic);
    is_item || (word.text == "$" && is_number(&next.text))
}

/// Rules with no text between them are one separator, and those outside the text are none.
fn ruled_separators(lines: &[Vec<Run>], vertical: &[Rule]) -> Vec<Separator> {
    let mut centers: Vec<_> = lines.iter().flatten().map(Run::center).collect();
    centers.sort_by(f64::total_cmp);
    let phrases_before = |rule: &Rule| centers.partition_point(|&center| center < rule.at);
    let parts_text = |rule: &&Rule| {
        let is_beside = |line: &&Vec<Run>| line.first().is_some_and(|phrase| rule.covers(phrase.middle()));
        (1..centers.len()).contains(&phrases_before(rule)) && lines.iter().any(|line| is_beside(&line))
    };
    let inner: Vec<_> = vertical.iter().filter(parts_text).copied().collect();
    let groups = inner.chunk_by(|a, b| phrases_before(a) == phrases_before(b));
    let separator = |rules: &[Rule]| {
        let longest = rules.iter().max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or(&rules[0]);
        Separator { x: longest.at, rules: rules.to_vec() }
    };
    groups.map(separator).collect()
}

/// Takes the place where most lines have a gap and fewest have text, then the best for the gaps that are left, and so on.
fn gutters(lines: &[Vec<Run>], ruled: &[Separator]) -> Vec<f64> {
    let pairs = lines.iter().flat_map(|line| line.windows(2));
    let pairs = pairs.filter(|pair| ruled.is_empty() || !is_marker(&pair[0].text()) || is_number(&pair[1].text()));
    let mut gaps: Vec<_> = pairs.map(|pair| pair[0].right..pair[1].left).collect();
    gaps.retain(|gap| !ruled.iter().any(|separator| (gap.start - 2.0..gap.end + 2.0).contains(&separator.x)));
    let least = if ruled.is_empty() { 1 } else { MIN_LINES_BETWEEN_RULES as i32 };
    let mut gutters = Vec::new();
    while !gaps.is_empty() && gutters.len() < MAX_COLUMNS {
        let for_gaps = gaps.iter().flat_map(|gap| [(gap.start, VOTE), (gap.end, -VOTE)]);
        let against = lines.iter().flatten().flat_map(|phrase| [(phrase.left, 1 - VOTE), (phrase.right, VOTE - 1)]);
        // Where it has to cross a phrase, it does so at a space.
        let words = lines.iter().flatten().flat_map(|phrase| &phrase.words);
        let ties = words.flat_map(|word| [(word.left, -1), (word.right, 1)]);
        let mut steps: Vec<(f64, i32)> = for_gaps.chain(against).chain(ties).collect();
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        let stretches = steps.windows(2).scan(0, |votes, pair| {
            *votes += pair[0].1;
            Some((*votes, pair[0].0..pair[1].0))
        });
        let width = |stretch: &Range<f64>| stretch.end - stretch.start;
        let best = stretches
            .filter(|(votes, stretch)| *votes >= least * VOTE && width(stretch) > 0.5)
            .max_by(|a, b| a.0.cmp(&b.0).then(width(&a.1).total_cmp(&width(&b.1))));
        let Some((_, stretch)) = best else { break };
        let x = (stretch.start + stretch.end) / 2.0;
        gaps.retain(|gap| !gap.contains(&x));
        gutters.push(x);
    }
    gutters
}
