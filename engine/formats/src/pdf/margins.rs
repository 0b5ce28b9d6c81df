//! Drops what pages repeat in their top and bottom margins: page numbers and running heads.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::layout::{Line, Sheet};
use super::typography::{self, HEADING_SCALE};

/// The parts of a page's height outside which a line may be a running head, and a numbered one.
const BODY: Range<f64> = 0.1..0.88;
const NUMBERED_BODY: Range<f64> = 0.17..0.8;
/// Lines of different pages within so many points count as level.
const MARGIN_GRAIN: f64 = 8.0;

/// What a line in the margin can share with those of other pages.
#[derive(PartialEq, Eq, Hash)]
enum Mark {
    /// Without numbers and spaces.
    Text { text: String, is_outermost: bool },
    /// A number at one of its ends, which keeps step with the pages while the title beside it changes.
    Numbering { offset: i64, y: i64 },
}

impl Mark {
    fn least_pages(&self, pages: usize) -> usize {
        match self {
            Self::Text { text, .. } if text.is_empty() => 2,
            // The second line of a head is on every other page at least, and the first word of the body is not.
            Self::Text { is_outermost: false, .. } => 3.max(pages / 3),
            _ => 3,
        }
    }
}

pub fn drop_running_heads(sheets: &mut [Sheet]) {
    let largest = typography::body_size(sheets) * HEADING_SCALE;
    let marks: Vec<_> = sheets.iter().zip(0..).map(|(sheet, page)| marks(sheet, page, largest)).collect();
    let mut counts = FxHashMap::<&Mark, usize>::default();
    for (mark, _) in marks.iter().flatten() {
        *counts.entry(mark).or_default() += 1;
    }
    let pages = sheets.len();
    let recurring = |marks: &Vec<(Mark, f64)>| -> Vec<f64> {
        marks.iter().filter(|(mark, _)| counts[mark] >= mark.least_pages(pages)).map(|&(_, y)| y).collect()
    };
    let heads: Vec<_> = marks.iter().map(recurring).collect();

    // A word such as `Example` recurs too, and may end a page, but at a height where other pages have their text.
    let mut votes = FxHashMap::<i64, i64>::default();
    let height = |line: &Line| (line.y / MARGIN_GRAIN) as i64;
    for (sheet, heads) in sheets.iter().zip(&heads) {
        for line in &sheet.lines {
            *votes.entry(height(line)).or_default() += if is_among(line, heads) { 1 } else { -1 };
        }
    }
    for (sheet, heads) in sheets.iter_mut().zip(&heads) {
        sheet.lines.retain(|line| !is_among(line, heads) || votes[&height(line)] < 0);
    }
}

/// By its baseline: over two columns, a head is two lines.
fn is_among(line: &Line, heads: &[f64]) -> bool {
    !line.is_table() && heads.iter().any(|y| (y - line.y).abs() < 1.0)
}

/// Each with the baseline of its line.
fn marks(sheet: &Sheet, page: i64, largest: f64) -> Vec<(Mark, f64)> {
    let mut marks = Vec::new();
    for line in sheet.lines.iter().filter(|line| !NUMBERED_BODY.contains(&(line.y / sheet.height))) {
        let distances = || sheet.lines.iter().map(|other| (other.y - line.y) / line.size);
        if line.is_table() || line.size >= largest || distances().any(|ems| (0.5..1.7).contains(&ems.abs())) {
            continue;
        }
        let is_outermost = distances().all(|ems| ems > -0.5) || distances().all(|ems| ems < 0.5);
        if is_outermost {
            let numbering = |number| Mark::Numbering { offset: number - page, y: line.y.round() as i64 };
            marks.extend(end_numbers(line).map(|number| (numbering(number), line.y)));
        }
        if !BODY.contains(&(line.y / sheet.height)) && sheet.lines.len() > 3 {
            let is_roman = |word: &&str| word.chars().all(|c| "ivxl".contains(c));
            let text: String = line.text.split(' ').filter(|word| !is_roman(word)).collect();
            marks.push((Mark::Text { text: text.replace(|c: char| c.is_ascii_digit(), ""), is_outermost }, line.y));
        }
    }
    marks
}

/// Those that stand by themselves or after a wide gap: `Exercise 3` is no page number.
fn end_numbers(line: &Line) -> impl Iterator<Item = i64> {
    let is_set_off = line.is_row() || !line.text.contains(char::is_alphabetic);
    let mut words = line.text.split_whitespace().filter(move |_| is_set_off);
    [words.next(), words.next_back()].into_iter().flatten().filter_map(|word| word.parse::<u32>().ok().map(i64::from))
}
