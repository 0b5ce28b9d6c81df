//! What holds throughout a document, and what follows from it: where paragraphs end and which are headings.

use std::hash::{Hash, Hasher};

use doc::markdown::inline::is_chinese_or_japanese;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::layout::{Line, Sheet};
use super::tables::is_caption;
use super::words::{BULLETS, SUPERSCRIPTS};

/// How much larger than the body a heading is, where no outline names the headings.
pub const HEADING_SCALE: f64 = 1.15;
const MAX_HEADING_BYTES: usize = 200;
/// Of a heading that only its font sets off.
const MAX_PLAIN_HEADING_BYTES: usize = 80;

/// In ems.
const MAX_LEADING: f64 = 2.1;
/// After more than the usual leading, a shorter line may as well be a title.
const MIN_WRAPPED_BYTES: usize = 20;

/// A shorter half of a broken word may be a word by chance, as in `for-mat`.
const MIN_HALF_BYTES: usize = 5;

pub struct Typography {
    body_size: f64,
    body_font: Option<usize>,
    /// The distance between a paragraph's lines, in ems.
    leading: f64,
    /// Largest first. `None` if an outline gives the headings.
    heading_sizes: Option<Vec<i64>>,
    /// The hashes of the words that stand whole inside a line.
    vocabulary: FxHashSet<u64>,
}

/// What opens an item of a list.
#[derive(Clone, Copy)]
pub struct Marker {
    pub number: Option<u32>,
    pub bytes: usize,
}

impl Marker {
    pub fn of(line: &Line) -> Option<Self> {
        let text = line.text.trim_start_matches(BULLETS);
        if text.len() < line.text.len() {
            return Some(Self { number: None, bytes: line.text.len() - text.len() });
        }
        let (label, _) = line.text.split_once(' ')?;
        let number = label.strip_suffix(['.', ')']).filter(|digits| digits.len() <= 2).and_then(|n| n.parse().ok());
        (number.is_some() || matches!(label, "–" | "−" | "-")).then_some(Self { number, bytes: label.len() })
    }
}

fn commonest<T: Copy + Ord + Hash>(weighted: impl Iterator<Item = (T, usize)>) -> Option<T> {
    let mut weights = FxHashMap::<T, usize>::default();
    weighted.for_each(|(value, weight)| *weights.entry(value).or_default() += weight);
    weights.into_iter().max_by_key(|&(value, weight)| (weight, value)).map(|(value, _)| value)
}

fn commonest_tenth(weighted: impl Iterator<Item = (f64, usize)>) -> Option<f64> {
    commonest(weighted.map(|(value, weight)| ((value * 10.0).round() as i64, weight))).map(|n| n as f64 / 10.0)
}

fn prose(sheets: &[Sheet]) -> impl Iterator<Item = &Line> {
    sheets.iter().flat_map(|sheet| &sheet.lines).filter(|line| !line.is_code() && !line.is_table())
}

pub fn body_size(sheets: &[Sheet]) -> f64 {
    commonest_tenth(prose(sheets).map(|line| (line.size, line.text.len()))).unwrap_or(10.0)
}

fn ends_sentence(text: &str) -> bool {
    let text = text.trim_end_matches(SUPERSCRIPTS).trim_end_matches(['"', '”', '’', ')']);
    text.ends_with(['.', '!', '?', ':', '。', '！', '？'])
}

/// Whatever its case and the punctuation around it.
fn word_hash(word: &str) -> u64 {
    let mut hasher = FxHasher::default();
    word.trim_matches(|c: char| !c.is_alphanumeric())
        .bytes()
        .for_each(|byte| hasher.write_u8(byte.to_ascii_lowercase()));
    hasher.finish()
}

/// Whether the next line's first word would easily have fitted on this one.
pub fn ends_early(line: &Line, next: &Line) -> bool {
    let word = next.text.chars().take_while(|&c| c != ' ' && !is_chinese_or_japanese(c)).count();
    line.margin - line.right > (word as f64 * 0.6 + 3.0) * line.size
}

impl Typography {
    pub fn of(sheets: &[Sheet], finds_headings: bool) -> Self {
        let body_size = body_size(sheets);
        let body_font = commonest(prose(sheets).filter_map(|line| Some((line.font?, line.text.len()))));
        let pairs = sheets.iter().flat_map(|sheet| sheet.lines.windows(2));
        let pairs = pairs.filter(|pair| !ends_sentence(&pair[0].text) && !pair[0].is_code());
        let distances = pairs.map(|pair| (pair[1].y - pair[0].y) / pair[0].size).filter(|ems| (0.8..2.6).contains(ems));
        let leading = commonest_tenth(distances.map(|ems| (ems, 1))).unwrap_or(1.2);
        let large = prose(sheets).filter(|line| line.size >= body_size * HEADING_SCALE && has_word(line));
        let mut sizes: Vec<_> = large.map(|line| line.size.round() as i64).collect();
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        sizes.dedup();
        // The first word of a line may be the second half of one.
        let words = prose(sheets).flat_map(|line| line.text.split(' ').skip(1));
        let vocabulary = words.filter(|word| !word.ends_with(['-', '‐'])).map(word_hash).collect();
        Self { body_size, body_font, leading, heading_sizes: finds_headings.then_some(sizes), vocabulary }
    }

    /// Whether the hyphen that parts two halves at the end of a line belongs to the word, going by the rest of the text.
    pub fn is_compound(&self, first: &str, second: &str) -> bool {
        let is_known = |word: &str| self.vocabulary.contains(&word_hash(word));
        let is_word = |half: &str| half.len() >= MIN_HALF_BYTES && is_known(half);
        is_known(&[first, "-", second].concat())
            || (is_word(first) && is_word(second) && !is_known(&[first, second].concat()))
    }

    /// Whether no space is left between two lines.
    pub fn is_next_line(&self, line: &Line, next: &Line) -> bool {
        (0.0..self.leading + 0.2).contains(&((next.y - line.y) / line.size.max(next.size)))
    }

    /// Whether `next` belongs to the paragraph of `line`. Both are prose.
    pub fn continues(&self, line: &Line, next: &Line) -> bool {
        let large = line.size.max(next.size);
        let has_ended = ends_sentence(&line.text);
        // A line that opens with code is often set smaller than the rest of its paragraph.
        let tolerance = if large >= self.body_size * HEADING_SCALE || has_ended { 1.08 } else { 1.25 };
        let opens_item = next.text.starts_with(BULLETS)
            || (Marker::of(next).is_some() && (has_ended || ends_early(line, next) || next.left < line.left - 1.0));
        if large / line.size.min(next.size) > tolerance || opens_item || next.text.starts_with(SUPERSCRIPTS) {
            return false;
        }
        if next.y < line.y {
            // The top of the next column.
            return !has_ended && next.text.starts_with(char::is_lowercase);
        }
        let is_indented = next.left - line.left > 0.8 * line.size && Marker::of(line).is_none();
        let leaves_title = self.is_set_off(line) && next.font != line.font && ends_early(line, next);
        // An abstract may have more leading than the body, and the entries of a list of contents do.
        let is_near = next.y - line.y < MAX_LEADING * large;
        if line.is_row() && next.is_row() {
            return is_near;
        }
        let is_wrapped = !has_ended && !ends_early(line, next) && !is_indented && next.font == line.font;
        let follows = self.is_next_line(line, next) || (is_near && is_wrapped && next.text.len() > MIN_WRAPPED_BYTES);
        follows && !leaves_title && !(has_ended && (is_indented || ends_early(line, next)))
    }

    /// `next` is the line after the paragraph.
    pub fn heading_level(&self, paragraph: &[Line], next: Option<&Line>) -> Option<u8> {
        let sizes = self.heading_sizes.as_ref()?;
        let first = &paragraph[0];
        let bytes: usize = paragraph.iter().map(|line| line.text.len()).sum();
        if bytes > MAX_HEADING_BYTES || !has_word(first) || first.text.starts_with(BULLETS) || is_caption(&first.text) {
            return None;
        }
        let rank = if first.size >= self.body_size * HEADING_SCALE {
            sizes.iter().position(|&size| size == first.size.round() as i64)?
        } else {
            let is_title = paragraph.len() == 1 && bytes <= MAX_PLAIN_HEADING_BYTES && self.is_set_off(first);
            let heads_text = |next: &Line| next.text.len() > bytes && !next.is_row() && !self.is_set_off(next);
            if !is_title || !next.is_some_and(heads_text) {
                return None;
            }
            sizes.len()
        };
        Some(rank.min(5) as u8 + 1)
    }

    /// Whether a line is all in another font than the body, such as its bold, and reads as a title.
    fn is_set_off(&self, line: &Line) -> bool {
        line.font.is_some()
            && line.font != self.body_font
            && line.size > 0.95 * self.body_size
            && !line.is_row()
            && line.text.starts_with(|c: char| c.is_uppercase() || c.is_ascii_digit())
            && !line.text.ends_with(['.', ',', ';'])
    }
}

fn has_word(line: &Line) -> bool {
    line.text.chars().filter(|c| c.is_alphabetic()).nth(1).is_some()
}
