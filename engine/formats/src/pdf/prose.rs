//! Writes a PDF's lines as blocks.

use doc::markdown::compose;
use doc::markdown::draft::push_verbatim;
use doc::markdown::escape::Place;
use doc::markdown::inline::{Inline, is_chinese_or_japanese};
use doc::{Block, BlockKind};

use super::layout::{Kind, Line, Sheet};
use super::outline::Bookmark;
use super::tables::is_caption;
use super::typography::{Marker, Typography, ends_early};
use super::words::MAX_SPACES;

/// Lines of code that are farther apart, in ems, have a blank line between them, or are two listings.
const BLANK_LINE_DISTANCE: f64 = 1.8;
const MAX_CODE_DISTANCE: f64 = 4.0;
const MAX_LIST_DEPTH: usize = 6;

/// No block runs over the end of a page, so that `page=N` selects exactly that page.
pub fn blocks(mut sheets: Vec<Sheet>, mut outline: Vec<Bookmark>) -> Vec<Block> {
    let typography = Typography::of(&sheets, outline.is_empty());
    outline.sort_by_key(|bookmark| bookmark.page);
    let mut writer = Writer { typography, blocks: Vec::new() };
    for (page, sheet) in sheets.iter_mut().enumerate() {
        let start = writer.blocks.len();
        writer.settle_code(&mut sheet.lines);
        let later = &outline[outline.partition_point(|bookmark| bookmark.page < page)..];
        let mut rest = &sheet.lines[..];
        for bookmark in later.iter().take_while(|bookmark| bookmark.page == page) {
            let (at, length) = find_title(rest, bookmark);
            writer.write(&rest[..at]);
            let printed = rest[at..at + length].iter().map(|line| &*line.text).collect::<Vec<_>>().join(" ");
            let title = if length > 0 { &printed } else { &bookmark.title };
            writer.blocks.push(compose::plain_heading(bookmark.level, title));
            rest = &rest[at + length..];
        }
        writer.write(rest);
        if sheet.is_scanned {
            writer.blocks.extend(compose::paragraph(&format!("(Page {} is an image, and was not read.)", page + 1)));
        }
        if let Some(first) = writer.blocks.get_mut(start) {
            first.anchors.push(format!("page={}", page + 1));
        }
        sheet.lines = Vec::new();
    }
    writer.blocks
}

/// The first and the number of the lines that print a bookmark's title, perhaps after a section number. If none do,
/// the line that it points at, and 0.
fn find_title(lines: &[Line], bookmark: &Bookmark) -> (usize, usize) {
    let letters =
        |text: &str| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    let wanted = letters(&bookmark.title);
    let is_label = |text: &str| {
        let number = ["chapter", "appendix"].iter().find_map(|word| text.strip_prefix(word)).unwrap_or(text);
        number.chars().filter(|c| c.is_alphabetic()).count() <= 1
    };
    let printed = |at: usize| {
        let mut text = String::new();
        let length = lines[at..].iter().take(3).take_while(|line| !line.is_table()).position(|line| {
            text.push_str(&letters(&line.text));
            !wanted.is_empty() && text.strip_suffix(&wanted).is_some_and(is_label)
        });
        // A number on the line before is the end of something else.
        length
            .filter(|&length| length == 0 || lines[at].size >= 0.8 * lines[at + 1].size)
            .map(|length| (at, length + 1))
    };
    let pointed = bookmark.point.map(|point| {
        let is_after = |line: &Line| line.y > point.y - 1.0 && (line.is_table() || line.right > point.x);
        lines.iter().position(is_after).unwrap_or(lines.len())
    });
    let start = pointed.unwrap_or(0);
    (start..lines.len()).chain((0..start).rev()).find_map(printed).unwrap_or((start, 0))
}

struct Writer {
    typography: Typography,
    blocks: Vec<Block>,
}

impl Writer {
    /// A sentence may have a whole line in the font of code, and a listing a line that is not.
    fn settle_code(&self, lines: &mut [Line]) {
        let follows = |line: &Line, next: &Line| self.typography.is_next_line(line, next) && !line.is_table();
        for index in 1..lines.len() {
            let [before, line, after @ ..] = &mut lines[index - 1..] else { continue };
            if !follows(before, line) || line.is_table() {
                continue;
            }
            let is_wrapped = !before.is_code() && !ends_early(before, line) && !before.text.ends_with(':');
            if line.is_code() && is_wrapped && line.left < before.left + 2.0 * line.size {
                line.kind = Kind::Prose;
            } else if let (Kind::Code(pitch), Some(after)) = (&before.kind, after.first())
                && !line.is_code()
                && after.is_code()
                && follows(line, after)
                && line.left >= before.left.min(after.left) - 1.0
                && ends_early(line, after)
            {
                line.kind = Kind::Code(*pitch);
            }
        }
    }

    fn write(&mut self, lines: &[Line]) {
        let typography = &self.typography;
        let continues = |line: &Line, next: &Line| match (&line.kind, &next.kind) {
            (Kind::Code(_), Kind::Code(_)) => next.y - line.y < MAX_CODE_DISTANCE * line.size,
            (Kind::Code(_) | Kind::Table(_), _) | (_, Kind::Code(_) | Kind::Table(_)) => false,
            _ => typography.continues(line, next),
        };
        let mut items = Vec::new();
        let mut end = 0;
        for paragraph in lines.chunk_by(continues) {
            end += paragraph.len();
            let first = &paragraph[0];
            let block = match (&first.kind, typography.heading_level(paragraph, lines.get(end)), Marker::of(first)) {
                (Kind::Table(table), ..) => {
                    let before = if items.is_empty() { self.blocks.last().map(Block::visible_text) } else { None };
                    Some(Block { caption: before.filter(|text| is_caption(text)), ..(**table).clone() })
                }
                (&Kind::Code(pitch), ..) => code(paragraph, pitch),
                (_, Some(level), _) => Some(compose::heading(level, &self.join(paragraph, 0, Place::Heading))),
                (_, None, Some(marker)) => {
                    let text = self.join(paragraph, marker.bytes, Place::Paragraph);
                    if !text.is_empty() {
                        items.push(Item { left: first.left, number: marker.number, text });
                    }
                    continue;
                }
                (_, None, None) => Some(Block::new(BlockKind::Paragraph, self.join(paragraph, 0, Place::Paragraph))),
            };
            self.blocks.extend(lists(&std::mem::take(&mut items), MAX_LIST_DEPTH));
            self.blocks.extend(block.filter(|block| !block.text.is_empty()));
        }
        self.blocks.extend(lists(&items, MAX_LIST_DEPTH));
    }

    /// Without the first `skipped` bytes.
    fn join(&self, lines: &[Line], skipped: usize, place: Place) -> String {
        let mut inline = Inline::default();
        for (index, line) in lines.iter().enumerate() {
            let text = if index == 0 { &line.text[skipped..] } else { &line.text };
            let Some(next) = lines.get(index + 1) else {
                inline.text(text);
                break;
            };
            let runs_on = next.text.starts_with(char::is_lowercase);
            if let Some(stem) = text.strip_suffix(['-', '‐']).filter(|stem| stem.ends_with(char::is_alphabetic)) {
                let first = stem.rsplit(' ').next().unwrap_or_default();
                let is_compound = self.typography.is_compound(first, next.text.split(' ').next().unwrap_or_default());
                inline.text(if runs_on && !is_compound { stem } else { text });
                continue;
            }
            inline.text(text);
            let ends_row = next.is_row() || (line.is_row() && (!runs_on || ends_early(line, next)));
            if place == Place::Paragraph && (ends_row || (ends_early(line, next) && !runs_on)) {
                inline.line_break();
            } else if !text.ends_with(is_chinese_or_japanese) {
                inline.space();
            }
        }
        inline.finish(place)
    }
}

/// `pitch` is the width of a character.
fn code(lines: &[Line], pitch: f64) -> Option<Block> {
    let mut text = String::new();
    for column in lines.chunk_by(|line, next| next.y > line.y) {
        let left = column.iter().map(|line| line.left).fold(f64::MAX, f64::min);
        let mut y = column[0].y;
        for line in column {
            if line.y - std::mem::replace(&mut y, line.y) > BLANK_LINE_DISTANCE * line.size {
                text.push('\n');
            }
            text.extend(std::iter::repeat_n(' ', MAX_SPACES.min(((line.left - left) / pitch).round() as usize)));
            push_verbatim(&mut text, &line.text);
            text.push('\n');
        }
    }
    compose::code("", &text)
}

struct Item {
    left: f64,
    number: Option<u32>,
    text: String,
}

/// An item that is indented from the one before it is nested in that. A change of marker starts another list.
fn lists(mut items: &[Item], depth: usize) -> Vec<Block> {
    let mut lists: Vec<Block> = Vec::new();
    let mut was_numbered = None;
    while let [item, rest @ ..] = items {
        // Numbers are set flush right, and the next column is far to the right.
        let is_nested = |inner: &&Item| depth > 1 && (7.0..100.0).contains(&(inner.left - item.left));
        let (nested, after) = rest.split_at(rest.iter().take_while(is_nested).count());
        let mut inner = vec![Block::new(BlockKind::Paragraph, &item.text)];
        inner.extend(self::lists(nested, depth - 1));
        let goes_on = was_numbered.replace(item.number.is_some()) == Some(item.number.is_some());
        let mut list = lists.pop_if(|_| goes_on).unwrap_or_else(|| Block::new(BlockKind::List, ""));
        compose::push_item(&mut list, item.number, None, inner);
        lists.push(list);
        items = after;
    }
    lists
}
