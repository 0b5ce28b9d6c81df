//! The markup that can enclose a place in a block.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Tag};

/// Something with an inside, in which a cut may fall.
pub struct Span {
    pub inside: Range<usize>,
    pub shape: Shape,
}

pub enum Shape {
    /// An item, quote, footnote or heading: this before its first line, and `indent` before the others.
    Marked {
        marker: String,
        indent: String,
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

/// `range` is the event's, and `siblings` counts what came before it in its parent.
pub fn span_of(text: &str, event: &Event, range: Range<usize>, siblings: usize) -> Option<Span> {
    let (source, start) = (&text[range.clone()], range.start);
    let line_end = |line: usize| source.match_indices('\n').nth(line).map(|(at, _)| start + at);
    let marked = |width: usize, indent: String| {
        let marker = source.get(..width)?.to_owned();
        Some(Span { inside: start + width..range.end, shape: Shape::Marked { marker, indent } })
    };
    let delimited = |width: usize, literal: bool| {
        let shape = Shape::Delimited { delimiter: start..start + width, literal };
        Some(Span { inside: start + width..range.end.checked_sub(width)?, shape })
    };
    let first_word = || source.trim_start().find(' ').map(|at| source.len() - source.trim_start().len() + at + 1);
    match event {
        Event::Start(Tag::Item | Tag::Heading { .. }) => marked(first_word()?, " ".repeat(first_word()?)),
        Event::Start(Tag::BlockQuote(_)) => marked(1 + usize::from(source.starts_with("> ")), "> ".into()),
        Event::Start(Tag::FootnoteDefinition(_)) => marked(source.find("]: ")? + 3, "    ".into()),
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
            let inside = line_end(0)? + 1..start + source.rfind('\n')?;
            Some(Span { inside, shape: Shape::Fenced { opening: start..line_end(0)? } })
        }
        Event::Start(Tag::Table(_)) => {
            let header = start..line_end(1).unwrap_or(range.end);
            Some(Span { inside: start + 1..range.end, shape: Shape::Table { header } })
        }
        Event::Start(Tag::TableCell) => Some(Span { inside: range, shape: Shape::Cell { column: siblings } }),
        Event::Start(Tag::Emphasis) | Event::InlineMath(_) => delimited(1, matches!(event, Event::InlineMath(_))),
        Event::Start(Tag::Strong) => delimited(2, false),
        Event::Start(Tag::Strikethrough) => delimited(1 + usize::from(source.starts_with("~~")), false),
        Event::DisplayMath(_) => delimited(2, true),
        Event::Code(_) => delimited(source.len() - source.trim_start_matches('`').len(), true),
        Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::InlineHtml(_) | Event::FootnoteReference(_) => {
            Some(Span { inside: start + 1..range.end, shape: Shape::Whole })
        }
        _ => None,
    }
}
