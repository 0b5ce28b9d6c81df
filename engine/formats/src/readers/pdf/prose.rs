//! Joins a PDF's lines into paragraphs, lists and headings.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Line, Sheet};
use super::outline::Bookmark;
use doc::markdown::compose;
use doc::markdown::escape::Place;
use doc::markdown::inline::{Inline, escaped, is_chinese_or_japanese};
use doc::{Block, BlockKind};

const BULLETS: [char; 6] = ['•', '◦', '▪', '‣', '●', '■'];
/// How much larger than the body a heading is, where no outline names the headings.
const HEADING_SCALE: f64 = 1.15;
const MAX_HEADING_BYTES: usize = 200;

/// What holds throughout a document.
struct Typography {
    body_size: f64,
    /// The distance between a paragraph's lines, in ems.
    leading: f64,
    /// Largest first.
    heading_sizes: Vec<i64>,
    /// Words seen with a hyphen inside a line, which therefore keep it at the end of one.
    compounds: FxHashSet<String>,
}

/// No block runs over the end of a page, so that `page=N` selects exactly that page.
pub fn blocks(mut sheets: Vec<Sheet>, mut outline: Vec<Bookmark>) -> Vec<Block> {
    drop_running_heads(&mut sheets);
    if sheets.iter().all(|sheet| sheet.lines.is_empty()) {
        return Vec::new();
    }
    let typography = Typography::of(&sheets, outline.is_empty());
    outline.sort_by_key(|bookmark| bookmark.page);
    let mut bookmarks = &outline[..];
    let mut blocks = Vec::new();
    for (page, sheet) in sheets.iter().enumerate() {
        let start = blocks.len();
        let here;
        (here, bookmarks) = bookmarks.split_at(bookmarks.partition_point(|bookmark| bookmark.page == page));
        let mut rest = &sheet.lines[..];
        for bookmark in here {
            let (at, length) = find_title(rest, &bookmark.title).unwrap_or_default();
            typography.write(&rest[..at], &mut blocks);
            let printed = rest[at..at + length].iter().map(|line| &*line.text).collect::<Vec<_>>().join(" ");
            let title = if length > 0 { &printed } else { &bookmark.title };
            blocks.push(compose::heading(bookmark.level, &escaped(title, Place::Heading)));
            rest = &rest[at + length..];
        }
        typography.write(rest, &mut blocks);
        if let Some(first) = blocks.get_mut(start) {
            first.anchors.push(format!("page={}", page + 1));
        }
    }
    blocks
}

/// Page numbers, and lines that recur in the top or bottom margin.
fn drop_running_heads(sheets: &mut [Sheet]) {
    let key = |line: &Line, sheet: &Sheet| {
        let near_edge = !(0.1..0.88).contains(&(line.y / sheet.height));
        let stands_apart =
            || sheet.lines.iter().all(|other| !(0.5..2.0).contains(&((other.y - line.y).abs() / line.size)));
        (near_edge && sheet.lines.len() > 3 && stands_apart())
            .then(|| line.text.replace(|c: char| c.is_ascii_digit(), "").trim().to_owned())
    };
    let keys: Vec<Vec<_>> =
        sheets.iter().map(|sheet| sheet.lines.iter().map(|line| key(line, sheet)).collect()).collect();
    let mut counts = FxHashMap::<&str, usize>::default();
    keys.iter().flatten().flatten().for_each(|key| *counts.entry(key).or_default() += 1);
    let body_size = commonest_size(sheets);
    for (sheet, keys) in sheets.iter_mut().zip(&keys) {
        let mut keys = keys.iter().map(Option::as_deref);
        sheet.lines.retain(|line| {
            let recurs = keys.next().flatten().is_some_and(|key| counts[key] >= if key.is_empty() { 2 } else { 3 });
            !recurs || line.size >= body_size * HEADING_SCALE
        });
    }
}

/// The first and the number of the lines that print a bookmark's title, perhaps after a section number.
fn find_title(lines: &[Line], title: &str) -> Option<(usize, usize)> {
    let letters =
        |text: &str| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    let wanted = letters(title);
    let lines: Vec<_> = lines.iter().map(|line| letters(&line.text)).collect();
    let is_number = |text: &str| text.chars().filter(|c| c.is_alphabetic()).count() <= 1;
    (1..=3).find_map(|length| {
        let at = lines.windows(length).position(|window| window.concat().strip_suffix(&wanted).is_some_and(is_number));
        Some((at.filter(|_| !wanted.is_empty())?, length))
    })
}

/// The value that has most weight, to a tenth.
fn commonest(values: impl Iterator<Item = (f64, usize)>) -> Option<f64> {
    let mut weights = FxHashMap::<i64, usize>::default();
    values.for_each(|(value, weight)| *weights.entry((value * 10.0).round() as i64).or_default() += weight);
    weights.into_iter().max_by_key(|&(tenths, weight)| (weight, -tenths)).map(|(tenths, _)| tenths as f64 / 10.0)
}

fn commonest_size(sheets: &[Sheet]) -> f64 {
    commonest(sheets.iter().flat_map(|sheet| &sheet.lines).map(|line| (line.size, line.text.len()))).unwrap_or(10.0)
}

fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches(['"', '”', '’', ')']).ends_with(['.', '!', '?', ':', '。', '！', '？'])
}

fn bare(word: &str) -> String {
    word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase()
}

impl Typography {
    fn of(sheets: &[Sheet], finds_headings: bool) -> Self {
        let lines = || sheets.iter().flat_map(|sheet| &sheet.lines);
        let body_size = commonest_size(sheets);
        let pairs = sheets.iter().flat_map(|sheet| sheet.lines.windows(2)).filter(|pair| !ends_sentence(&pair[0].text));
        let distances = pairs.map(|pair| (pair[1].y - pair[0].y) / pair[0].size).filter(|ems| (0.8..2.6).contains(ems));
        let large = lines().filter(|line| finds_headings && line.size >= body_size * HEADING_SCALE);
        let mut heading_sizes: Vec<_> = large.map(|line| line.size.round() as i64).collect();
        heading_sizes.sort_unstable_by(|a, b| b.cmp(a));
        heading_sizes.dedup();
        let words = lines().flat_map(|line| line.text.split(' ')).filter(|word| word.contains('-'));
        let leading = commonest(distances.map(|ems| (ems, 1))).unwrap_or(1.2);
        Self { body_size, leading, heading_sizes, compounds: words.map(bare).collect() }
    }

    fn write(&self, lines: &[Line], blocks: &mut Vec<Block>) {
        let mut in_list = false;
        for paragraph in lines.chunk_by(|line, next| self.continues(line, next)) {
            let first = &paragraph[0];
            let is_short = paragraph.iter().map(|line| line.text.len()).sum::<usize>() <= MAX_HEADING_BYTES;
            let rank = self.heading_sizes.iter().position(|&size| size == first.size.round() as i64);
            let rank = rank.filter(|_| {
                is_short && first.size >= self.body_size * HEADING_SCALE && first.text.contains(char::is_alphabetic)
            });
            let text = self.join(paragraph, if rank.is_some() { Place::Heading } else { Place::Paragraph });
            let is_item = rank.is_none() && first.text.starts_with(BULLETS);
            match rank {
                _ if text.is_empty() => continue,
                Some(rank) => blocks.push(compose::heading(rank.min(5) as u8 + 1, &text)),
                None if is_item => {
                    let mut list = blocks.pop_if(|_| in_list).unwrap_or_else(|| Block::new(BlockKind::List, ""));
                    compose::push_item(&mut list, None, None, vec![Block::new(BlockKind::Paragraph, text)]);
                    blocks.push(list);
                }
                None => blocks.push(Block::new(BlockKind::Paragraph, text)),
            }
            in_list = is_item;
        }
    }

    fn continues(&self, line: &Line, next: &Line) -> bool {
        let (small, large) = (line.size.min(next.size), line.size.max(next.size));
        let distance = (next.y - line.y) / large;
        // A line that opens with code is often set smaller than the rest of its paragraph.
        let is_heading = large >= self.body_size * HEADING_SCALE;
        if large / small > if is_heading || ends_sentence(&line.text) { 1.08 } else { 1.25 }
            || next.text.starts_with(BULLETS)
        {
            false
        } else if distance < 0.0 {
            // The top of the next column.
            !ends_sentence(&line.text) && next.text.starts_with(char::is_lowercase)
        } else {
            let is_indented = next.left - line.left > 0.8 * line.size && !line.text.starts_with(BULLETS);
            distance < self.leading + 0.3 && !(ends_sentence(&line.text) && (is_indented || ends_early(line, next)))
        }
    }

    fn join(&self, lines: &[Line], place: Place) -> String {
        let mut inline = Inline::default();
        for (index, line) in lines.iter().enumerate() {
            let text = if index == 0 { line.text.trim_start_matches(BULLETS) } else { &line.text };
            let Some(next) = lines.get(index + 1) else {
                inline.text(text);
                break;
            };
            let runs_on = next.text.starts_with(char::is_lowercase);
            if let Some(stem) = text.strip_suffix('-').filter(|stem| stem.ends_with(char::is_alphabetic)) {
                let halves = [text.rsplit(' ').next(), next.text.split(' ').next()];
                let is_compound = self.compounds.contains(&bare(&halves.into_iter().flatten().collect::<String>()));
                inline.text(if runs_on && !is_compound { stem } else { text });
                continue;
            }
            inline.text(text);
            if place == Place::Paragraph && (line.is_row || next.is_row || (ends_early(line, next) && !runs_on)) {
                inline.line_break();
            } else if !text.ends_with(is_chinese_or_japanese) {
                inline.space();
            }
        }
        inline.finish(place)
    }
}

/// Whether the next line's first word would easily have fitted on this one.
fn ends_early(line: &Line, next: &Line) -> bool {
    let word = next.text.chars().take_while(|&c| c != ' ' && !is_chinese_or_japanese(c)).count();
    line.margin - line.right > (word as f64 * 0.6 + 3.0) * line.size
}
