//! Cuts one block into parts that are each valid Markdown.
//!
//! A part is a byte range of the block's text. Whatever encloses its start is opened again (a fence, a table's header,
//! an item's marker, emphasis), and whatever encloses its end is closed.

use std::ops::Range;

use super::span::{Shape, Span, Spans, indent};
use crate::markdown::escape::block_marker;
use crate::text::{between, sentence_ends};
use crate::{Block, BlockKind};

/// How far to look for the end of a footnote's label, of markup that clings to a word, or of a run of backslashes.
const MAX_MARKUP_BYTES: usize = 64;
/// How far to look for the start of a line, through its indents and quote marks.
const MAX_INDENT_BYTES: usize = 256;

/// Where a cut may fall, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Grain {
    /// Between the block's own rows, items or lines.
    Row,
    /// Between those of something nested in it.
    NestedRow,
    Sentence,
    Clause,
    Word,
    Character,
    InsideLink,
}

impl Grain {
    pub const ALL: [Self; 7] =
        [Self::Row, Self::NestedRow, Self::Sentence, Self::Clause, Self::Word, Self::Character, Self::InsideLink];
}

/// A block, with what it takes to cut it anywhere.
pub struct Divided<'a> {
    block: &'a Block,
    spans: Spans,
}

impl<'a> Divided<'a> {
    pub fn new(block: &'a Block) -> Self {
        Self { block, spans: Spans::of(block) }
    }

    pub fn text(&self) -> &'a str {
        &self.block.text
    }

    /// The places strictly inside `range` where a cut of this grain may fall, in order.
    pub fn cuts(&self, grain: Grain, range: Range<usize>) -> Box<dyn Iterator<Item = usize> + '_> {
        let text = &self.text()[range.clone()];
        let offsets: Box<dyn Iterator<Item = usize>> = match grain {
            Grain::Row | Grain::NestedRow => return Box::new(self.row_starts(range, grain == Grain::NestedRow)),
            Grain::Sentence => Box::new(sentence_ends(text).map(|end| past_markup(text, end))),
            Grain::Clause => Box::new(clause_ends(text)),
            Grain::Word => Box::new(text.match_indices([' ', '\n']).map(|(at, _)| at + 1)),
            Grain::Character | Grain::InsideLink => Box::new(text.char_indices().map(|(at, _)| at)),
        };
        let inside = offsets.map(move |offset| range.start + offset).filter(move |&at| at < range.end);
        let mut previous = range.start;
        Box::new(inside.filter(move |&at| {
            let advances = previous < at;
            previous = at;
            advances && self.allows(grain, at)
        }))
    }

    fn row_starts(&self, range: Range<usize>, nested: bool) -> impl Iterator<Item = usize> {
        let rows = &self.spans.rows;
        let later = &rows[rows.partition_point(|row| row.at <= range.start)..];
        let inside = later.iter().take_while(move |row| row.at < range.end);
        inside.filter(move |row| row.is_nested == nested).map(|row| row.at)
    }

    /// The stretches of `range` between all cuts of these grains.
    pub fn split(&self, grains: &[Grain], range: Range<usize>) -> Vec<Range<usize>> {
        let mut cuts: Vec<_> = grains.iter().flat_map(|&grain| self.cuts(grain, range.clone())).collect();
        cuts.sort_unstable();
        cuts.push(range.end);
        between(range.start, cuts).collect()
    }

    /// The stretches of `range` between cuts that are at least `length` bytes apart.
    pub fn chunks(&self, grain: Grain, range: Range<usize>, length: usize) -> Vec<Range<usize>> {
        let next_cut = |&at: &usize| {
            let earliest = self.text().floor_char_boundary(at + length).min(range.end).max(at);
            self.cuts(grain, earliest..range.end).next()
        };
        let cuts = std::iter::successors(next_cut(&range.start), next_cut);
        between(range.start, cuts.chain([range.end])).collect()
    }

    /// Whether one of the block's own rows, items or lines starts here, other than the first.
    pub fn is_between_rows(&self, at: usize) -> bool {
        self.spans.row_at(at).is_some_and(|row| !row.is_nested)
    }

    fn is_inside_row(&self, at: usize) -> bool {
        0 < at && at < self.text().len() && self.spans.row_at(at).is_none()
    }

    /// Whether `at` is within text rather than markup, with something on either side.
    fn allows(&self, grain: Grain, at: usize) -> bool {
        let (before, after) = self.text().split_at(at);
        if after.starts_with(char::is_whitespace) || splits_delimiter(before, after) {
            return false;
        }
        let around: Vec<_> = self.spans.around(at).collect();
        if self.is_in_markup(at, &around) {
            return false;
        }
        let is_literal =
            |span: &&Span| matches!(span.shape, Shape::Fenced { .. } | Shape::Delimited { literal: true, .. });
        let in_literal = around.iter().any(is_literal);
        if !in_literal && splits_escape(before) {
            return false;
        }
        let in_link = around.iter().any(|span| matches!(span.shape, Shape::Whole)) || splits_footnote(before, after);
        match grain {
            Grain::InsideLink => true,
            Grain::Word | Grain::Character => !in_link,
            _ => !in_link && !in_literal,
        }
    }

    /// `around` are the spans around `at`, innermost first.
    fn is_in_markup(&self, at: usize, around: &[&Span]) -> bool {
        let before = &self.text()[..at];
        let is_outside_text = match around.first() {
            Some(innermost) => matches!(innermost.shape, Shape::Table { .. }) || ends_in_indent(before),
            None => self.block.kind != BlockKind::Paragraph,
        };
        let is_header_or_closing = |span: &Span| match &span.shape {
            Shape::Table { header } => header.contains(&at),
            Shape::Delimited { delimiter, .. } => (span.inside.end..span.inside.end + delimiter.len()).contains(&at),
            _ => false,
        };
        let has_just_opened =
            |span: &&Span| before.get(span.inside.start..).is_some_and(|inside| inside.trim_start().is_empty());
        is_outside_text || self.spans.before(at).any(is_header_or_closing) || around.iter().any(has_just_opened)
    }

    /// The part between two cuts.
    pub fn part(&self, range: Range<usize>) -> Block {
        self.with_text(self.opening(range.start) + &self.body(range, ""))
    }

    /// Some parts in order, with `…` where text is left out, in as few blocks as stay valid.
    pub fn excerpt(&self, ranges: &[Range<usize>]) -> Vec<Block> {
        let mut texts: Vec<String> = Vec::new();
        let mut previous_ended_row = false;
        for range in ranges {
            let body = self.body(range.clone(), "…");
            let opened = || self.opening(range.start) + &body;
            let skips_whole_rows = previous_ended_row && self.is_between_rows(range.start);
            match (texts.last_mut(), self.block.kind) {
                (Some(last), BlockKind::Paragraph) => {
                    let text = opened();
                    last.push_str(text.strip_prefix('…').unwrap_or(&text));
                }
                (Some(last), BlockKind::List) if skips_whole_rows => last.extend(["\n", &opened()]),
                (Some(last), BlockKind::Table) if skips_whole_rows => last.extend(["\n", &body]),
                (Some(last), BlockKind::Code) if skips_whole_rows => {
                    let closing_fence = last.rfind('\n').unwrap_or(0);
                    last.truncate(closing_fence);
                    last.extend(["\n…\n", &body]);
                }
                _ => texts.push(opened()),
            }
            previous_ended_row = self.is_between_rows(range.end);
        }
        texts.into_iter().map(|text| self.with_text(text)).collect()
    }

    fn with_text(&self, text: String) -> Block {
        let Block { kind, level, ref caption, element, .. } = *self.block;
        Block { kind, text, level, entry: None, anchors: Vec::new(), caption: caption.clone(), element }
    }

    /// Opens again all that encloses `at`.
    fn opening(&self, at: usize) -> String {
        let around: Vec<_> = self.spans.around(at).collect();
        let mut out = String::new();
        for (depth, span) in around.iter().enumerate().rev() {
            match &span.shape {
                Shape::Marked { marker: bytes, .. } | Shape::Delimited { delimiter: bytes, .. } => {
                    out.push_str(&self.text()[bytes.clone()]);
                }
                Shape::Fenced { opening: lines } | Shape::Table { header: lines } => {
                    out.extend([&self.text()[lines.clone()], "\n", &indent(around[depth..].iter().copied())]);
                }
                Shape::Cell { column } => out.push_str(&"| ".repeat(column + 1)),
                Shape::Whole => {}
            }
        }
        out
    }

    /// A part without its opening. `ellipsis` stands at each cut that is not between rows.
    fn body(&self, range: Range<usize>, ellipsis: &str) -> String {
        let around_end: Vec<_> = self.spans.around(range.end).collect();
        let mut text = self.without_loose_end(range.clone(), around_end.first().copied());
        let mut out = String::new();
        if self.is_inside_row(range.start) {
            let is_prose = |span: &Span| matches!(span.shape, Shape::Marked { .. } | Shape::Whole);
            // `[X](…)` is a link, although it starts as a task's box does.
            let is_link = text.starts_with('[') && text.get(2..4) == Some("](");
            if !ellipsis.is_empty() {
                out.extend([ellipsis, " "]);
            } else if !is_link
                && self.spans.around(range.start).all(is_prose)
                && let Some(marker) = block_marker(text.lines().next().unwrap_or(""))
            {
                // At the start of a line, this would begin a list, a quote or a heading.
                out.extend([&text[..marker], "\\"]);
                text = &text[marker..];
            }
        }
        out.push_str(text);
        if self.is_inside_row(range.end) && !ellipsis.is_empty() {
            out.extend([" ", ellipsis]);
        }
        self.close(&around_end, &mut out);
        out
    }

    /// A row starts after the line ending, indents and quote marks before it, which belong to neither part.
    fn without_loose_end(&self, range: Range<usize>, innermost: Option<&Span>) -> &'a str {
        let mut text = &self.text()[range.clone()];
        if innermost.is_some_and(|span| matches!(span.shape, Shape::Fenced { .. })) {
            return match text.rsplit_once('\n') {
                Some((lines, _)) if !self.is_inside_row(range.end) => lines,
                _ => text,
            };
        }
        if range.end == self.text().len() {
            return text;
        }
        while let Some((before, last_line)) = text.rsplit_once('\n')
            && last_line.trim_matches([' ', '>']).is_empty()
        {
            text = before;
        }
        text.trim_end()
    }

    /// Closes these spans, given innermost first.
    fn close(&self, spans: &[&Span], out: &mut String) {
        for (depth, span) in spans.iter().enumerate() {
            match &span.shape {
                Shape::Delimited { delimiter, .. } => out.push_str(&self.text()[delimiter.clone()]),
                Shape::Fenced { opening } => {
                    out.extend(["\n", &indent(spans[depth..].iter().copied()), fence(&self.text()[opening.clone()])]);
                }
                Shape::Cell { .. } => out.push_str(" |"),
                _ => {}
            }
        }
    }
}

fn clause_ends(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices([',', ';', ':', '،', '，', '；', '、']).map(|(at, mark)| {
        let end = past_markup(text, at + mark.len());
        if text[end..].starts_with(' ') { end + 1 } else { end }
    })
}

/// A sentence's or clause's end, moved past the closing emphasis or the footnote marks that follow its full stop.
fn past_markup(text: &str, mut end: usize) -> usize {
    if text[..end].ends_with('[') && text[end..].starts_with('^') {
        end -= 1;
    }
    while let Some(label) = text[end..].strip_prefix("[^")
        && let Some(length) = label.bytes().take(MAX_MARKUP_BYTES).position(|byte| byte == b']')
    {
        end += length + "[^]".len();
    }
    if !text[..end].ends_with(|last: char| last.is_ascii_graphic()) {
        return end;
    }
    let space = text.as_bytes()[end..].iter().take(MAX_MARKUP_BYTES).position(u8::is_ascii_whitespace);
    space.map_or(end, |space| end + space + 1)
}

fn splits_delimiter(before: &str, after: &str) -> bool {
    before.ends_with(['*', '~', '`', '$', '!']) && after.starts_with(['*', '~', '`', '$', '['])
}

fn splits_escape(before: &str) -> bool {
    before.bytes().rev().take(MAX_MARKUP_BYTES).take_while(|&byte| byte == b'\\').count() % 2 == 1
}

/// The parser knows a footnote's mark only if its note is in the same text, so the mark has no span.
fn splits_footnote(before: &str, after: &str) -> bool {
    let tail = &before[before.floor_char_boundary(before.len().saturating_sub(MAX_MARKUP_BYTES))..];
    let is_in_label = tail.rfind("[^").is_some_and(|open| !tail[open..].contains([']', ' ']));
    is_in_label || (before.ends_with('[') && after.starts_with('^'))
}

/// Whether the last line has nothing but indents and quote marks.
fn ends_in_indent(text: &str) -> bool {
    text.bytes().rev().take(MAX_INDENT_BYTES).take_while(|&byte| byte != b'\n').all(|byte| b" >".contains(&byte))
}

fn fence(opening: &str) -> &str {
    &opening[..opening.len() - opening.trim_start_matches(['`', '~']).len()]
}
