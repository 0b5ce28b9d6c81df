//! The markup that encloses each place in a block, and where its rows start.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use super::{DIALECT, trimmed, walk};
use crate::Block;

/// Markup with an inside, in which a cut may fall. All ranges are bytes of the block's text.
pub struct Span {
    pub inside: Range<usize>,
    pub shape: Shape,
    /// The index of the span around it.
    parent: Option<u32>,
}

pub enum Shape {
    /// An item, quote, footnote or heading: `marker` stands before its first line, and `indent` before the others.
    Marked {
        marker: Range<usize>,
        indent: Indent,
    },
    Fenced {
        opening: Range<usize>,
    },
    Table {
        header: Range<usize>,
    },
    Cell {
        column: usize,
    },
    /// Emphasis, or with `literal` code or math.
    Delimited {
        delimiter: Range<usize>,
        literal: bool,
    },
    /// A link, image or the like, which is cut only when nothing else will do.
    Whole,
}

#[derive(Clone, Copy)]
pub enum Indent {
    AsWideAsMarker,
    Quote,
    Footnote,
}

/// Where a table row, list item, line of code or nested block starts, unless it is the first of its kind there.
#[derive(Clone, Copy)]
pub struct RowStart {
    pub at: usize,
    /// A row of something inside the block, rather than of the block itself.
    pub is_nested: bool,
}

pub struct Spans {
    /// Outer before inner, in the order of their starts.
    spans: Vec<Span>,
    pub rows: Vec<RowStart>,
}

/// A tag that has started and not yet ended.
#[derive(Clone, Copy, Default)]
struct OpenTag {
    innermost_span: Option<u32>,
    children: usize,
}

impl Spans {
    pub fn of(block: &Block) -> Self {
        let text = block.text.as_str();
        let mut this = Self { spans: Vec::new(), rows: Vec::new() };
        let mut open: Vec<OpenTag> = Vec::new();
        walk(block, DIALECT, |event, bytes| {
            if let Event::End(_) = event {
                open.pop();
                return;
            }
            let OpenTag { innermost_span: parent, children: siblings } = open.last().copied().unwrap_or_default();
            if let Some(outer) = open.last_mut() {
                outer.children += 1;
            }
            if starts_row(&event, siblings) {
                this.rows.push(RowStart { at: bytes.start, is_nested: open.len() != 1 });
            }
            let mut innermost_span = parent;
            // Markup with nothing in it, such as an empty fence, has no place for a cut.
            if let Some((inside, shape)) = shape_of(text, &event, trimmed(text, bytes), siblings)
                && inside.start <= inside.end
            {
                if let Shape::Fenced { .. } = shape {
                    this.add_lines(text, inside.clone(), parent);
                }
                innermost_span = Some(this.spans.len() as u32);
                this.spans.push(Span { inside, shape, parent });
            }
            if let Event::Start(_) = event {
                open.push(OpenTag { innermost_span, children: 0 });
            }
        });
        this
    }

    /// Each line of code that is not blank starts a row, after the indent of what the code is nested in.
    fn add_lines(&mut self, text: &str, code: Range<usize>, parent: Option<u32>) {
        let indent = indent(self.outwards_from(parent)).len();
        let bytes = text.as_bytes();
        for newline in memchr::memchr_iter(b'\n', &bytes[code.clone()]) {
            let line_start = code.start + newline + 1;
            let is_blank = bytes[line_start..].iter().take(indent + 1).any(|&byte| byte == b'\n');
            let at = line_start + indent;
            if !is_blank && at < code.end && text.is_char_boundary(at) {
                self.rows.push(RowStart { at, is_nested: parent.is_some() });
            }
        }
    }

    pub fn row_at(&self, at: usize) -> Option<RowStart> {
        self.rows.binary_search_by_key(&at, |row| row.at).ok().map(|index| self.rows[index])
    }

    /// The spans that have `at` inside them, innermost first.
    pub fn around(&self, at: usize) -> impl Iterator<Item = &Span> {
        self.before(at).filter(move |span| span.inside.contains(&at))
    }

    /// The last span to start by `at`, and those around it.
    pub fn before(&self, at: usize) -> impl Iterator<Item = &Span> {
        let started = self.spans.partition_point(|span| span.inside.start <= at) as u32;
        self.outwards_from(started.checked_sub(1))
    }

    fn outwards_from(&self, innermost: Option<u32>) -> impl Iterator<Item = &Span> {
        let span = |index: u32| &self.spans[index as usize];
        std::iter::successors(innermost.map(span), move |inner| inner.parent.map(span))
    }
}

/// What stands before each later line within these spans, given innermost first.
pub fn indent<'a>(spans: impl Iterator<Item = &'a Span>) -> String {
    let mut prefix = String::new();
    for span in spans {
        match &span.shape {
            Shape::Marked { marker, indent: Indent::AsWideAsMarker } => prefix.insert_str(0, &" ".repeat(marker.len())),
            Shape::Marked { indent: Indent::Quote, .. } => prefix.insert_str(0, "> "),
            Shape::Marked { indent: Indent::Footnote, .. } => prefix.insert_str(0, "    "),
            _ => {}
        }
    }
    prefix
}

/// `siblings` counts what came before the event in its parent.
fn starts_row(event: &Event, siblings: usize) -> bool {
    match event {
        // The first row stays with the header.
        Event::Start(Tag::TableRow) => siblings > 1,
        Event::Start(
            Tag::Item
            | Tag::Paragraph
            | Tag::CodeBlock(_)
            | Tag::List(_)
            | Tag::BlockQuote(_)
            | Tag::Table(_)
            | Tag::Heading { .. },
        ) => siblings > 0,
        _ => false,
    }
}

/// The inside and the shape of the markup that an event starts.
fn shape_of(text: &str, event: &Event, bytes: Range<usize>, siblings: usize) -> Option<(Range<usize>, Shape)> {
    let Range { start, end } = bytes;
    let source = &text[start..end];
    let line_end = |line: usize| source.match_indices('\n').nth(line).map(|(at, _)| start + at);
    let marked = |width: usize, indent: Indent| {
        Some((start + width..end, Shape::Marked { marker: start..start + width, indent }))
    };
    let delimited = |width: usize, literal: bool| {
        Some((start + width..end.checked_sub(width)?, Shape::Delimited { delimiter: start..start + width, literal }))
    };
    match event {
        Event::Start(Tag::Item | Tag::Heading { .. }) => {
            let unindented = source.trim_start();
            marked(source.len() - unindented.len() + unindented.find(' ')? + 1, Indent::AsWideAsMarker)
        }
        Event::Start(Tag::BlockQuote(_)) if source.starts_with("> ") => marked(2, Indent::Quote),
        Event::Start(Tag::BlockQuote(_)) if source.starts_with('>') => marked(1, Indent::Quote),
        Event::Start(Tag::FootnoteDefinition(_)) => marked(source.find("]: ")? + "]: ".len(), Indent::Footnote),
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
            let opening = start..line_end(0)?;
            Some((opening.end + 1..start + source.rfind('\n')?, Shape::Fenced { opening }))
        }
        Event::Start(Tag::Table(_)) => {
            Some((start + 1..end, Shape::Table { header: start..line_end(1).unwrap_or(end) }))
        }
        Event::Start(Tag::TableCell) => Some((start..end, Shape::Cell { column: siblings })),
        Event::Start(Tag::Emphasis) => delimited(1, false),
        Event::Start(Tag::Strong) => delimited(2, false),
        Event::Start(Tag::Strikethrough) => delimited(if source.starts_with("~~") { 2 } else { 1 }, false),
        Event::InlineMath(_) => delimited(1, true),
        Event::DisplayMath(_) => delimited(2, true),
        Event::Code(_) => delimited(source.len() - source.trim_start_matches('`').len(), true),
        Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::InlineHtml(_) | Event::FootnoteReference(_) => {
            Some((start + 1..end, Shape::Whole))
        }
        _ => None,
    }
}
