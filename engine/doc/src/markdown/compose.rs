//! Blocks made of other blocks or of finished text, for every kind of body.

use super::escape::longest_backtick_run;
use crate::{Block, BlockKind};

pub fn heading(level: u8, markdown: &str) -> Block {
    let text = [&"######"[..usize::from(level)], " ", markdown].concat();
    Block { level: Some(level), ..Block::new(BlockKind::Heading, text) }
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

/// Adds an item to a list. `task` says whether its box is ticked, if it has one.
pub fn push_item(list: &mut Block, number: Option<u32>, task: Option<bool>, inner: Vec<Block>) {
    if !list.text.is_empty() {
        list.text.push('\n');
    }
    let mut marker = number.map_or_else(|| "- ".to_owned(), |number| format!("{number}. "));
    let indent = &"            "[..marker.len()];
    if let Some(done) = task.filter(|_| inner.first().is_some_and(|first| first.kind == BlockKind::Paragraph)) {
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

/// A table of cells that are finished Markdown. Every row is as long as the header.
pub fn table<'a>(header: &[String], rows: impl Iterator<Item = impl Iterator<Item = &'a str>>) -> Block {
    fn push_row<'a>(text: &mut String, cells: impl Iterator<Item = &'a str>) {
        for cell in cells {
            text.extend(["| ", cell, if cell.is_empty() { "" } else { " " }]);
        }
        text.push_str("|\n");
    }
    let mut text = String::new();
    push_row(&mut text, header.iter().map(String::as_str));
    push_row(&mut text, header.iter().map(|_| "---"));
    rows.for_each(|row| push_row(&mut text, row));
    text.pop();
    Block::new(BlockKind::Table, text)
}
