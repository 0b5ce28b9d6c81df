//! Where a table may be: inside rules that cross, between rules of one length, or where lines have gaps.

use std::ops::Range;

use hayro_interpret::kurbo::Rect;

use super::text::{is_marker, is_typed_rule, opens_caption};
use crate::pdf::shapes::{Rule, Rules, TOLERANCE};
use crate::pdf::words::{self, PHRASE_GAP, Run, WORD_GAP, Word};

/// Distances between baselines, in ems: a row after a blank line, and a line that belongs to the one above it.
const MAX_ROW_DISTANCE: f64 = 3.2;
const MAX_LINE_DISTANCE: f64 = 1.6;
/// From a header to the title of the first group of rows, in ems.
const MAX_HEADER_DISTANCE: f64 = 2.5;
/// A phrase that takes this much of a table's width from its left edge is prose.
const PROSE_WIDTH: f64 = 0.7;
/// So many lines of a single phrase in a row end a table that has no rules.
const MAX_LONE_LINES: usize = 4;

/// How far beyond a rule one more row is looked for, in points.
const MAX_OUTER_HEIGHT: f64 = 24.0;

pub fn bounds(lines: &[Run]) -> Rect {
    let areas = lines.iter().map(|line| Rect::new(line.left, line.y - line.size, line.right, line.y + 0.3 * line.size));
    areas.reduce(|all, area| all.union(area)).unwrap_or_default()
}

/// The bounds of each set of connected rules that has a vertical one inside it.
pub fn lattices(rules: &Rules) -> Vec<Rect> {
    let meet = |a: &Rule, b: &Rule| a.reaches(b.at) && b.reaches(a.at);
    let mut horizontal = rules.horizontal.clone();
    let mut vertical = rules.vertical.clone();
    let mut areas = Vec::new();
    while let Some(first) = vertical.pop() {
        let mut area = Rect::new(first.at, first.from, first.at, first.to);
        let mut positions = Vec::new();
        let mut pending = vec![first];
        while let Some(upright) = pending.pop() {
            area = area.union(Rect::new(upright.at, upright.from, upright.at, upright.to));
            positions.push(upright.at);
            for level in horizontal.extract_if(.., |level| meet(level, &upright)) {
                area = area.union(Rect::new(level.from, level.at, level.to, level.at));
                pending.extend(vertical.extract_if(.., |other| meet(&level, other)));
            }
        }
        if positions.iter().any(|&x| x - area.x0 > 3.0 * TOLERANCE && area.x1 - x > 3.0 * TOLERANCE) {
            areas.push(area);
        }
    }
    areas
}

/// The stretches between horizontal rules of one length that hold rows and no prose.
pub fn banded(words: &[&Word], rules: &Rules) -> Vec<Rect> {
    let mut rest = rules.horizontal.clone();
    let mut areas = Vec::new();
    while let Some(&first) = rest.first() {
        let is_alike = |rule: &mut Rule| (rule.from - first.from).abs() + (rule.to - first.to).abs() < 4.0 * TOLERANCE;
        let stack: Vec<_> = rest.extract_if(.., is_alike).collect();
        let bands = stack.windows(2).map(|pair| Rect::new(first.from, pair[0].at, first.to, pair[1].at));
        let bands: Vec<_> = bands.map(|band| (band, holds_rows(band, words))).collect();
        for run in bands.split(|&(_, holds_rows)| !holds_rows) {
            let area = run.iter().map(|&(band, _)| band).reduce(|all, band| all.union(band));
            areas.extend(area.filter(|area| area.height() > 3.0 * TOLERANCE).map(|area| with_outer_rows(area, words)));
        }
    }
    areas
}

/// A header may have no rule above it, and a sum none below.
fn with_outer_rows(mut area: Rect, words: &[&Word]) -> Rect {
    let inside = lines_in(area, words);
    let is_aligned = |cell: &Run| {
        let mut words = inside.iter().flat_map(|line| &line.words);
        words.any(|word| (word.left - cell.left).abs() < 0.5 || (word.right - cell.right).abs() < 0.5)
    };
    let is_row = |line: &&Run| {
        let cells = parts(line);
        has_gaps(line)
            && fits(line, area)
            && !opens_caption(line)
            && !line.is_code()
            && (cells.len() > 2 || cells.iter().all(is_aligned))
    };
    let above = lines_in(Rect { y0: area.y0 - MAX_OUTER_HEIGHT, y1: area.y0, ..area }, words);
    let below = lines_in(Rect { y0: area.y1, y1: area.y1 + MAX_OUTER_HEIGHT, ..area }, words);
    let header = above.last().filter(is_row).filter(|line| area.y0 - line.y < line.size);
    let sum = below.first().filter(is_row).filter(|line| line.y - area.y1 < MAX_LINE_DISTANCE * line.size);
    area.y0 = header.map_or(area.y0, |line| line.y - line.size);
    area.y1 = sum.map_or(area.y1, |line| line.y);
    area
}

/// Of the phrases that reach into `area`.
fn lines_in<'a>(area: Rect, words: &[&'a Word]) -> Vec<Run<'a>> {
    let is_level = |word: &&Word| (area.y0..area.y1).contains(&word.middle());
    let mut phrases = words::phrases(&words.iter().copied().filter(is_level).collect::<Vec<_>>());
    phrases.retain(|phrase| phrase.right > area.x0 && phrase.left < area.x1);
    words::lines(phrases)
}

fn fits(line: &Run, area: Rect) -> bool {
    line.left > area.x0 - line.size && line.right < area.x1 + 2.0 * line.size
}

fn holds_rows(band: Rect, words: &[&Word]) -> bool {
    let lines = lines_in(band, words);
    let (Some(first), Some(last)) = (lines.first(), lines.last()) else { return band.height() < 3.0 * TOLERANCE };
    let is_prose = |line: &Run| {
        parts(line).first().is_some_and(|phrase| {
            phrase.width() > PROSE_WIDTH * band.width() && phrase.left - band.x0 < 0.15 * band.width()
        }) && !has_gaps(line)
    };
    let is_tight = first.y - band.y0 < MAX_ROW_DISTANCE * first.size
        && band.y1 - last.y < MAX_ROW_DISTANCE * last.size
        && lines.windows(2).all(|pair| distance(&pair[0], &pair[1]) < 1.5 * MAX_ROW_DISTANCE);
    let lone_lines = lines.iter().filter(|line| line.left - band.x0 < 2.0 * line.size && !has_gaps(line)).count();
    let is_text = 2 * lone_lines > lines.len() && (lone_lines > MAX_LONE_LINES || lines.iter().any(Run::is_code));
    is_tight
        && !is_text
        && lines.iter().all(|line| fits(line, band))
        && (lines.len() == 1 || lines.iter().any(has_gaps))
        && !lines.iter().any(opens_caption)
        && !is_prose(last)
        && !lines.windows(2).any(|pair| pair.iter().all(is_prose))
}

/// Runs of lines that have wide gaps, with the labels and the wrapped cells among them.
pub fn aligned(lines: &[Run]) -> Vec<Range<usize>> {
    let is_row = |line: &Run| has_gaps(line) && !line.is_code() && !opens_caption(line);
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut next = 0;
    while let Some(first) = (next..lines.len()).find(|&index| is_row(&lines[index])) {
        let mut last_row = first;
        let mut end = first + 1;
        for (index, line) in lines.iter().enumerate().skip(first + 1) {
            let distance = distance(&lines[index - 1], line);
            if distance > MAX_ROW_DISTANCE || index - last_row > MAX_LONE_LINES || opens_caption(line) {
                break;
            }
            let cells = parts(&lines[last_row]);
            if is_row(line) && line.right > cells[1].left {
                last_row = index;
                end = index + 1;
            } else if index == first + 1 && distance > MAX_HEADER_DISTANCE {
                // A running head, above the first line of its page.
                break;
            } else if line.left > cells[0].right {
                // The rest of a cell.
                end += usize::from(end == index && distance < MAX_LINE_DISTANCE);
            } else if (line.right > cells[1].left && !is_typed_rule(line)) || line.is_code() {
                break;
            }
        }
        // A heading over several columns stands alone on its line.
        let stub_end = lines[first..end].iter().map(|line| parts(line)[0].right).fold(f64::MAX, f64::min);
        let is_heading = |index: &usize| {
            let line = &lines[*index];
            line.left > stub_end && distance(line, &lines[index + 1]) < MAX_LINE_DISTANCE && !opens_caption(line)
        };
        let start = (next..first).rev().take(2).take_while(is_heading).last().unwrap_or(first);
        runs.push(start..end);
        next = end;
    }
    runs.retain(|run| run.len() > 2);
    runs
}

fn distance(line: &Run, next: &Run) -> f64 {
    (next.y - line.y) / line.size.max(next.size)
}

fn parts<'a>(line: &Run<'a>) -> Vec<Run<'a>> {
    let line = line.without_leaders().unwrap_or_else(|| line.clone());
    line.split(|word, next| word.gap_to(next) > PHRASE_GAP).collect()
}

/// The gap after a bullet or the number of an item does not count.
fn has_gaps(line: &Run) -> bool {
    if !line.words.windows(2).any(|pair| pair[0].gap_to(pair[1]) > PHRASE_GAP) && !line.has_leader() {
        return false;
    }
    let parts = parts(line);
    (parts.len() > 2 || (parts.len() == 2 && !is_marker(&parts[0].text()))) && !is_justified(line)
}

/// Words of a sentence with all the spaces between them stretched alike.
fn is_justified(line: &Run) -> bool {
    let spaces = line.words.windows(2).map(|pair| pair[0].gap_to(pair[1])).filter(|&gap| gap > WORD_GAP);
    let widest = spaces.clone().fold(0.0, f64::max);
    let in_lower_case = line.words.iter().filter(|word| word.text.starts_with(char::is_lowercase)).count();
    in_lower_case >= 4 && 2 * in_lower_case > line.words.len() && spaces.into_iter().all(|gap| 1.7 * gap > widest)
}
