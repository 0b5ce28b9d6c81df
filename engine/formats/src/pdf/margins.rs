//! Drops what pages repeat in their top and bottom margins: page numbers and running heads.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::layout::{Line, Sheet};
use super::typography::{self, HEADING_SCALE};

/// The parts of a page's height outside which a line may be a running head, and a numbered one.
const BODY: Range<f64> = 0.1..0.88;
const NUMBERED_BODY: Range<f64> = 0.17..0.8;

/// What a line in the margin can share with those of other pages.
#[derive(PartialEq, Eq, Hash)]
enum Mark {
    /// Without numbers and spaces.
    Text(String),
    /// A number at one of its ends, which keeps step with the pages while the title beside it changes.
    Numbering { offset: i64, y: i64 },
}

impl Mark {
    fn least_pages(&self) -> usize {
        if matches!(self, Self::Text(text) if text.is_empty()) { 2 } else { 3 }
    }
}

pub fn drop_running_heads(sheets: &mut [Sheet]) {
    let largest = typography::body_size(sheets) * HEADING_SCALE;
    let marks: Vec<_> = sheets.iter().zip(0..).map(|(sheet, page)| marks(sheet, page, largest)).collect();
    let mut counts = FxHashMap::<&Mark, usize>::default();
    for (mark, _) in marks.iter().flatten() {
        *counts.entry(mark).or_default() += 1;
    }
    for (sheet, marks) in sheets.iter_mut().zip(&marks) {
        let recurring = marks.iter().filter(|(mark, _)| counts[mark] >= mark.least_pages());
        let baselines: Vec<_> = recurring.map(|&(_, y)| y).collect();
        // Over two columns, a head is two lines.
        sheet.lines.retain(|line| line.is_table() || baselines.iter().all(|y| (y - line.y).abs() > 1.0));
    }
}

/// Each with the baseline of its line.
fn marks(sheet: &Sheet, page: i64, largest: f64) -> Vec<(Mark, f64)> {
    let mut marks = Vec::new();
    for line in sheet.lines.iter().filter(|line| !NUMBERED_BODY.contains(&(line.y / sheet.height))) {
        let distances = || sheet.lines.iter().map(|other| (other.y - line.y) / line.size);
        if line.is_table() || line.size >= largest || distances().any(|ems| (0.5..1.7).contains(&ems.abs())) {
            continue;
        }
        if distances().all(|ems| ems > -0.5) || distances().all(|ems| ems < 0.5) {
            let numbering = |number| Mark::Numbering { offset: number - page, y: line.y.round() as i64 };
            marks.extend(end_numbers(line).map(|number| (numbering(number), line.y)));
        }
        if !BODY.contains(&(line.y / sheet.height)) && sheet.lines.len() > 3 {
            let is_roman = |word: &&str| word.chars().all(|c| "ivxl".contains(c));
            let text: String = line.text.split(' ').filter(|word| !is_roman(word)).collect();
            marks.push((Mark::Text(text.replace(|c: char| c.is_ascii_digit(), "")), line.y));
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
