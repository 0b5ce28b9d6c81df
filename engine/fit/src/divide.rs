//! Cuts one block into parts that are each valid Markdown.
//!
//! A part is a byte range of the block's text. Whatever encloses its start is opened again (a fence, a table's header,
//! an item's marker, emphasis), and whatever encloses its end is closed.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::span::{Shape, Span, span_of};
use crate::rank::each_sentence;
use doc::{Block, BlockKind, DIALECT, markdown::escape::block_marker};

/// How far to look for the end of a footnote's label, or of markup that clings to a word.
const MAX_LABEL_BYTES: usize = 64;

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

pub struct Divided<'a> {
    block: &'a Block,
    /// Outer before inner, in the order of their starts.
    spans: Vec<Span>,
    /// For each span, the one around it.
    parents: Vec<Option<usize>>,
    /// Where rows start, and whether each is the block's own.
    rows: Vec<(usize, bool)>,
}

impl<'a> Divided<'a> {
    pub fn new(block: &'a Block) -> Self {
        let text = block.text.as_str();
        let mut this = Self { block, spans: Vec::new(), parents: Vec::new(), rows: Vec::new() };
        // For each open tag: the innermost span, and how many children it has had.
        let mut open: Vec<(Option<usize>, usize)> = Vec::new();
        for (event, range) in Parser::new_ext(text, DIALECT).into_offset_iter() {
            let (parent, siblings) = open.last().copied().unwrap_or_default();
            let range = range.start..range.start + text[range].trim_end().len();
            let tag = match &event {
                Event::End(_) => {
                    open.pop();
                    continue;
                }
                Event::Start(tag) => Some(tag),
                _ => None,
            };
            let starts_row = match tag {
                Some(Tag::TableRow) => siblings > 1,
                Some(Tag::Item | Tag::Paragraph | Tag::CodeBlock(_) | Tag::List(_) | Tag::BlockQuote(_)) => {
                    siblings > 0
                }
                Some(Tag::Table(_) | Tag::Heading { .. }) => siblings > 0,
                _ => false,
            };
            if starts_row {
                this.rows.push((range.start, open.len() == 1));
            }
            open.last_mut().into_iter().for_each(|(_, children)| *children += 1);
            let span = span_of(text, &event, range, siblings);
            let innermost = span.as_ref().map_or(parent, |_| Some(this.spans.len()));
            if let Some(span) = span {
                if let Shape::Fenced { .. } = span.shape {
                    this.add_lines(span.inside.clone(), parent);
                }
                this.spans.push(span);
                this.parents.push(parent);
            }
            open.extend(tag.map(|_| (innermost, 0)));
        }
        this
    }

    fn add_lines(&mut self, code: Range<usize>, parent: Option<usize>) {
        let text = self.block.text.as_bytes();
        let indent = parent.map_or(0, |parent| self.indent(self.chain(Some(parent))).len());
        let starts = memchr::memchr_iter(b'\n', &text[code.clone()]).map(|at| code.start + at + 1);
        let filled = starts.filter(|&start| !text[start..].iter().take(indent + 1).any(|&byte| byte == b'\n'));
        let starts =
            filled.map(|start| start + indent).filter(|&at| at < code.end && self.block.text.is_char_boundary(at));
        self.rows.extend(starts.map(|at| (at, parent.is_none())));
    }

    pub fn len(&self) -> usize {
        self.block.text.len()
    }

    pub fn char_boundary(&self, at: usize) -> usize {
        self.block.text.floor_char_boundary(at)
    }

    /// The places strictly inside `range` where a cut of this grain may fall, in order.
    pub fn cuts(&self, grain: Grain, range: Range<usize>) -> Box<dyn Iterator<Item = usize> + '_> {
        let (text, start) = (&self.block.text[range.clone()], range.start);
        let offsets: Box<dyn Iterator<Item = usize>> = match grain {
            Grain::Row | Grain::NestedRow => {
                let later = self.rows[self.rows.partition_point(|&(at, _)| at <= start)..].iter();
                let inside = later.take_while(move |&&(at, _)| at < range.end);
                return Box::new(inside.filter(move |&&(_, own)| own == (grain == Grain::Row)).map(|&(at, _)| at));
            }
            Grain::Sentence => Box::new(each_sentence(text).map(move |sentence| past_markup(text, sentence.end))),
            Grain::Clause => {
                let marks = text.match_indices([',', ';', ':', '،', '，', '；', '、']);
                Box::new(
                    marks
                        .map(move |(at, mark)| past_markup(text, at + mark.len()))
                        .map(move |end| end + usize::from(text[end..].starts_with(' '))),
                )
            }
            Grain::Word => Box::new(text.match_indices([' ', '\n']).map(|(at, _)| at + 1)),
            Grain::Character | Grain::InsideLink => Box::new(text.char_indices().map(|(at, _)| at)),
        };
        let inside = offsets.map(move |offset| start + offset).filter(move |&at| at < range.end);
        let mut previous = start;
        Box::new(inside.filter(move |&at| std::mem::replace(&mut previous, at) < at && self.allows(grain, at)))
    }

    /// The stretches of `range` between all cuts of these grains.
    pub fn units(&self, grains: &[Grain], range: Range<usize>) -> Vec<Range<usize>> {
        let mut cuts: Vec<_> = grains.iter().flat_map(|&grain| self.cuts(grain, range.clone())).collect();
        cuts.sort_unstable();
        between(range, cuts)
    }

    /// The stretches of `range` between cuts that are at least `length` bytes apart.
    pub fn chunks(&self, grain: Grain, range: Range<usize>, length: usize) -> Vec<Range<usize>> {
        let next =
            |&at: &usize| self.cuts(grain, self.char_boundary(at + length).min(range.end).max(at)..range.end).next();
        between(range.clone(), std::iter::successors(Some(range.start), next).skip(1).collect())
    }

    /// Whether `at` is within text rather than markup, with something on either side.
    fn allows(&self, grain: Grain, at: usize) -> bool {
        let (before, after) = self.block.text.split_at(at);
        if after.starts_with(char::is_whitespace) {
            return false;
        }
        let splits_escape = before.bytes().rev().take(64).take_while(|&byte| byte == b'\\').count() % 2 == 1;
        let around: Vec<_> = self.around(at).collect();
        let is_literal =
            |span: &&Span| matches!(span.shape, Shape::Fenced { .. } | Shape::Delimited { literal: true, .. });
        let in_markup = around
            .first()
            .map_or(self.block.kind != BlockKind::Paragraph, |span| matches!(span.shape, Shape::Table { .. }))
            || self.before(at).any(|span| match &span.shape {
                Shape::Table { header } => header.contains(&at),
                Shape::Delimited { delimiter, .. } => {
                    (span.inside.end..span.inside.end + delimiter.len()).contains(&at)
                }
                _ => false,
            });
        let at_edge = around
            .iter()
            .any(|span| before.get(span.inside.start..).is_some_and(|inside| inside.trim_start().is_empty()));
        let in_prefix =
            before.bytes().rev().take(256).take_while(|&byte| byte != b'\n').all(|byte| b" >".contains(&byte));
        let in_whole = around.iter().any(|span| matches!(span.shape, Shape::Whole))
            || ends_in_footnote_mark(before)
            || before.ends_with('[') && after.starts_with('^');
        let splits_delimiter =
            before.ends_with(['*', '~', '`', '$', '!']) && after.starts_with(['*', '~', '`', '$', '[']);
        !(in_markup || at_edge || splits_delimiter)
            && (around.is_empty() || !in_prefix)
            && (around.iter().any(is_literal) || !splits_escape)
            && match grain {
                Grain::InsideLink => true,
                Grain::Word | Grain::Character => !in_whole,
                _ => !in_whole && !around.iter().any(is_literal),
            }
    }

    /// The spans that have `at` inside them, innermost first.
    fn around(&self, at: usize) -> impl Iterator<Item = &Span> {
        self.before(at).filter(move |span| span.inside.contains(&at))
    }

    /// The last span to start by `at`, and those around it.
    fn before(&self, at: usize) -> impl Iterator<Item = &Span> {
        self.chain(self.spans.partition_point(|span| span.inside.start <= at).checked_sub(1))
    }

    fn chain(&self, innermost: Option<usize>) -> impl Iterator<Item = &Span> {
        std::iter::successors(innermost, |&span| self.parents[span]).map(|span| &self.spans[span])
    }

    /// What stands before each later line within these spans, given innermost first.
    fn indent<'s>(&self, spans: impl Iterator<Item = &'s Span>) -> String {
        spans.fold(String::new(), |inner, span| match &span.shape {
            Shape::Marked { indent, .. } => [indent, inner.as_str()].concat(),
            _ => inner,
        })
    }

    /// The part between two cuts.
    pub fn part(&self, range: Range<usize>) -> Block {
        self.with_text(self.write(range, ""))
    }

    /// Some parts in order, with `…` where text is left out, in as few blocks as stay valid.
    pub fn excerpt(&self, ranges: &[Range<usize>]) -> Vec<Block> {
        let is_row = |at: usize| self.rows.binary_search(&(at, true)).is_ok();
        let mut texts: Vec<String> = Vec::new();
        let mut previous_end = None;
        for range in ranges {
            let text = self.write(range.clone(), "…");
            let between_rows = previous_end.replace(range.end).is_some_and(is_row) && is_row(range.start);
            match (texts.last_mut(), self.block.kind) {
                (Some(last), BlockKind::Paragraph) => last.push_str(text.strip_prefix('…').unwrap_or(&text)),
                (Some(last), BlockKind::List) if between_rows => last.extend(["\n", &text]),
                (Some(last), BlockKind::Table) if between_rows => {
                    last.extend(["\n", text.splitn(3, '\n').last().unwrap_or("")])
                }
                (Some(last), BlockKind::Code) if between_rows => {
                    last.truncate(last.rfind('\n').unwrap_or(0));
                    last.extend(["\n…\n", text.split_once('\n').unwrap_or_default().1]);
                }
                _ => texts.push(text),
            }
        }
        texts.into_iter().map(|text| self.with_text(text)).collect()
    }

    fn with_text(&self, text: String) -> Block {
        let Block { kind, level, ref caption, element, .. } = *self.block;
        Block { kind, text, level, anchors: Vec::new(), caption: caption.clone(), element }
    }

    /// `mark` stands at each cut that is not between rows.
    fn write(&self, range: Range<usize>, mark: &str) -> String {
        let text = self.block.text.as_str();
        let in_row = |at: usize| 0 < at && at < text.len() && self.rows.binary_search_by_key(&at, |row| row.0).is_err();
        let mut out = self.opening(range.start);
        let mut body = &text[range.clone()];
        let around: Vec<_> = self.around(range.end).collect();
        if let Some(Shape::Fenced { .. }) = around.first().map(|span| &span.shape) {
            body = body.rsplit_once('\n').filter(|_| !in_row(range.end)).map_or(body, |(lines, _)| lines);
        } else if range.end < text.len() {
            // A row's start comes after the indents and quote marks of its line, which belong to neither part.
            let line_start =
                |body: &'a str| body.rsplit_once('\n').filter(|(_, line)| line.trim_matches([' ', '>']).is_empty());
            while let Some((before, _)) = line_start(body) {
                body = before;
            }
            body = body.trim_end();
        }
        if in_row(range.start) {
            let is_prose =
                self.around(range.start).all(|span| matches!(span.shape, Shape::Marked { .. } | Shape::Whole));
            if !mark.is_empty() {
                out.extend([mark, " "]);
            } else if let Some(at) = block_marker(body.lines().next().unwrap_or("")).filter(|_| is_prose) {
                out.extend([&body[..at], "\\"]);
                body = &body[at..];
            }
        }
        out.push_str(body);
        if in_row(range.end) && !mark.is_empty() {
            out.extend([" ", mark]);
        }
        for (depth, span) in around.iter().enumerate() {
            match &span.shape {
                Shape::Delimited { delimiter, .. } => out.push_str(&text[delimiter.clone()]),
                Shape::Fenced { opening } => {
                    out.extend(["\n", &self.indent(around[depth..].iter().copied()), fence(&text[opening.clone()])]);
                }
                Shape::Cell { .. } => out.push_str(" |"),
                _ => {}
            }
        }
        out
    }

    fn opening(&self, at: usize) -> String {
        let (text, mut out) = (self.block.text.as_str(), String::new());
        let around: Vec<_> = self.around(at).collect();
        for (depth, span) in around.iter().enumerate().rev() {
            match &span.shape {
                Shape::Marked { marker, .. } => out.push_str(marker),
                Shape::Fenced { opening: lines } | Shape::Table { header: lines } => {
                    out.extend([&text[lines.clone()], "\n", &self.indent(around[depth..].iter().copied())]);
                }
                Shape::Cell { column } => out.push_str(&"| ".repeat(column + 1)),
                Shape::Delimited { delimiter, .. } => out.push_str(&text[delimiter.clone()]),
                Shape::Whole => {}
            }
        }
        out
    }
}

fn between(range: Range<usize>, cuts: Vec<usize>) -> Vec<Range<usize>> {
    cuts.into_iter()
        .chain([range.end])
        .scan(range.start, |start, end| Some(std::mem::replace(start, end)..end))
        .collect()
}

/// A sentence's or clause's end, moved past the closing emphasis or the footnote mark that follows its full stop.
fn past_markup(text: &str, mut end: usize) -> usize {
    end -= usize::from(text[..end].ends_with('[') && text[end..].starts_with('^'));
    while let Some(close) = text[end..]
        .strip_prefix("[^")
        .and_then(|label| label.bytes().take(MAX_LABEL_BYTES).position(|byte| byte == b']'))
    {
        end += close + "[^]".len();
    }
    let glued = text[..end].ends_with(|last: char| last.is_ascii_graphic());
    let space = text.as_bytes()[end..].iter().take(MAX_LABEL_BYTES).position(u8::is_ascii_whitespace);
    space.filter(|_| glued).map_or(end, |space| end + space + 1)
}

/// The parser knows a footnote's mark only if its note is in the same text.
fn ends_in_footnote_mark(text: &str) -> bool {
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(MAX_LABEL_BYTES))..];
    tail.rfind("[^").is_some_and(|open| !tail[open..].contains([']', ' ']))
}

fn fence(opening: &str) -> &str {
    &opening[..opening.len() - opening.trim_start_matches(['`', '~']).len()]
}
