//! Blocks made of other blocks or of finished text, for every kind of body.
//!
//! An argument named `markdown` is finished: it comes from [`escaped`], or from an [`Inline`](super::inline::Inline)
//! if it has styles or links.

use super::escape::{Place, longest_backtick_run};
use super::inline::escaped;
use crate::{Block, BlockKind};

/// A paragraph that shows just this text; `None` if it has nothing visible.
pub fn paragraph(text: &str) -> Option<Block> {
    let markdown = escaped(text, Place::Paragraph);
    (!markdown.is_empty()).then(|| Block::new(BlockKind::Paragraph, markdown))
}

/// `level` is from 1 to 6.
pub fn heading(level: u8, markdown: &str) -> Block {
    let text = [&"######"[..usize::from(level)], " ", markdown].concat();
    Block { level: Some(level), ..Block::new(BlockKind::Heading, text) }
}

/// A heading that shows just this text.
pub fn plain_heading(level: u8, text: &str) -> Block {
    heading(level, &escaped(text, Place::Heading))
}

/// Fenced code without the blank lines around it; `None` if nothing else is there.
pub fn code(language: &str, code: &str) -> Option<Block> {
    let code = code.trim_end();
    let first_visible = code.find(|c: char| !c.is_whitespace())?;
    let code = &code[code[..first_visible].rfind('\n').map_or(0, |at| at + 1)..];
    let fence = "`".repeat(longest_backtick_run(code).max(2) + 1);
    Some(Block::new(BlockKind::Code, [&fence, language, "\n", code, "\n", &fence].concat()))
}

/// A formula on lines of its own. `tex` is one line, so none of it can start a list or a heading.
pub fn display_math(tex: &str) -> Block {
    Block::new(BlockKind::Math, ["$$", tex, "$$"].concat())
}

pub fn quote(inner: Vec<Block>) -> Block {
    let mut quote = Block::new(BlockKind::Quote, "");
    nest(&mut quote, "> ", "> ", inner);
    quote
}

pub fn footnote(label: &str, inner: Vec<Block>) -> Block {
    let mut note = Block::new(BlockKind::Footnote, "");
    nest(&mut note, &format!("[^{label}]: "), "    ", inner);
    note
}

/// A list whose items are each some blocks. It is numbered if it has a `first_number`.
pub fn list(first_number: Option<u32>, items: impl IntoIterator<Item = Vec<Block>>) -> Block {
    let mut list = Block::new(BlockKind::List, "");
    for (index, item) in (0..).zip(items) {
        push_item(&mut list, first_number.map(|first| first + index), None, item);
    }
    list
}

/// Adds an item to a list. `task` says whether its box is ticked, if it has one.
pub fn push_item(list: &mut Block, number: Option<u32>, task: Option<bool>, inner: Vec<Block>) {
    if !list.text.is_empty() {
        list.text.push('\n');
    }
    let mut marker = number.map_or_else(|| "- ".to_owned(), |number| format!("{number}. "));
    let indent = &"            "[..marker.len()];
    if let Some(done) = task
        && inner.first().is_some_and(|first| first.kind == BlockKind::Paragraph)
    {
        marker.push_str(if done { "[x] " } else { "[ ] " });
    }
    nest(list, &marker, indent, inner);
}

/// Adds blocks to the last item of a list, whose marker was `width` wide.
pub fn extend_item(list: &mut Block, width: usize, inner: Vec<Block>) {
    let indent = " ".repeat(width);
    list.text.push_str(if inner.first().is_some_and(interrupts_paragraph) { "\n" } else { "\n\n" });
    nest(list, &indent, &indent, inner);
}

/// Appends `inner` to `outer`, with `first` before its first line and `rest` before each other line.
fn nest(outer: &mut Block, first: &str, rest: &str, inner: Vec<Block>) {
    outer.text.push_str(first);
    let mut previous = None;
    for mut block in inner {
        if let Some(previous) = previous.replace(block.kind) {
            if !(previous == BlockKind::Paragraph && interrupts_paragraph(&block)) {
                outer.text.extend(["\n", rest.trim_end()]);
            }
            outer.text.extend(["\n", rest]);
        }
        for (index, line) in block.text.split('\n').enumerate() {
            if index > 0 {
                outer.text.extend(["\n", if line.is_empty() { rest.trim_end() } else { rest }]);
            }
            outer.text.push_str(line);
        }
        outer.anchors.append(&mut block.anchors);
    }
}

/// Whether a block needs no blank line to part it from a paragraph, which keeps nested lists tight.
fn interrupts_paragraph(block: &Block) -> bool {
    block.kind == BlockKind::List && (block.text.starts_with("- ") || block.text.starts_with("1. "))
}

/// A table whose cells show just these texts. Short rows are padded, and `header` may be empty.
pub fn plain_table<Text: AsRef<str>>(header: &[impl AsRef<str>], rows: &[impl AsRef<[Text]>]) -> Block {
    fn cells(texts: &[impl AsRef<str>], width: usize) -> Vec<String> {
        let mut cells: Vec<_> = texts.iter().map(|text| escaped(text.as_ref(), Place::Cell)).collect();
        cells.resize(width, String::new());
        cells
    }
    let width = rows.iter().map(|row| row.as_ref().len()).fold(header.len().max(1), usize::max);
    table(&cells(header, width), rows.iter().map(|row| cells(row.as_ref(), width).into_iter()))
}

/// A table of cells that are finished Markdown. Every row is as long as the header.
pub fn table(header: &[String], rows: impl Iterator<Item = impl Iterator<Item = impl AsRef<str>>>) -> Block {
    fn push_row(text: &mut String, cells: impl Iterator<Item = impl AsRef<str>>) {
        for cell in cells {
            let cell = cell.as_ref();
            text.extend(["| ", cell, if cell.is_empty() { "" } else { " " }]);
        }
        text.push_str("|\n");
    }
    let mut text = String::new();
    push_row(&mut text, header.iter());
    push_row(&mut text, header.iter().map(|_| "---"));
    rows.for_each(|row| push_row(&mut text, row));
    text.pop();
    Block::new(BlockKind::Table, text)
}
