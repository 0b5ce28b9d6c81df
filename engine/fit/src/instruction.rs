//! Finds what must not be cut apart: a command, its steps and the sentence that introduces them.

use std::ops::Range;

use doc::{Block, BlockKind, outline::Outline, text::sentences};

use crate::rank::words;

/// Past this many tokens, code or a numbered list is a listing, of which a few lines can be of use. One that a colon
/// introduces gets more room.
const MAX_PLAIN_TOKENS: usize = 1500;
const MAX_INTRODUCED_TOKENS: usize = 8000;

/// Divides the wanted blocks into runs that stay together: instructions, and single blocks.
pub fn groups(page: &Outline, wanted: &[bool]) -> Vec<Range<usize>> {
    // A signature is no part of an instruction, even if it is written as code.
    let is = |index: usize, test: fn(&Block) -> bool| {
        wanted.get(index) == Some(&true) && !page.is_entry(index) && test(&page.blocks[index])
    };
    let mut groups = Vec::new();
    let mut start = 0;
    while start < wanted.len() {
        let is_introduced = is(start, |block| block.kind == BlockKind::Paragraph)
            && is(start + 1, is_steps)
            && (page.blocks[start + 1].kind == BlockKind::List || introduces(&page.blocks[start]));
        let steps_from = start + usize::from(is_introduced);
        let end = (steps_from..).find(|&index| !is(index, is_steps)).unwrap_or(steps_from);
        let max_tokens = if is(start, ends_in_colon) { MAX_INTRODUCED_TOKENS } else { MAX_PLAIN_TOKENS };
        if end > steps_from && page.tokens(steps_from..end) <= max_tokens {
            groups.push(start..end);
        } else {
            groups.extend((start..end.max(start + 1)).filter(|&index| wanted[index]).map(|index| index..index + 1));
        }
        start = end.max(start + 1);
    }
    groups
}

pub fn is_instruction(page: &Outline, group: &Range<usize>) -> bool {
    group.len() > 1 || (is_steps(&page.blocks[group.start]) && page.size(group.start).alone <= MAX_PLAIN_TOKENS)
}

fn is_steps(block: &Block) -> bool {
    let is_numbered = block.text.starts_with(|first: char| first.is_ascii_digit());
    match block.kind {
        BlockKind::Code => true,
        BlockKind::List => (is_numbered || block.text.contains("```")) && !block.is_navigation(),
        _ => false,
    }
}

/// Whether a paragraph points at the code after it, rather than being a finished statement that stands without it.
fn introduces(block: &Block) -> bool {
    const CUES: [&str; 12] = [
        "below",
        "command",
        "commands",
        "enter",
        "example",
        "execute",
        "following",
        "follows",
        "run",
        "these",
        "this",
        "type",
    ];
    let has_cue = || {
        sentences(&block.text).last().is_some_and(|last| words(last).iter().any(|word| CUES.contains(&word.as_str())))
    };
    !block.text.ends_with(['.', '。']) || has_cue()
}

fn ends_in_colon(block: &Block) -> bool {
    block.text.trim_end_matches('*').ends_with([':', '：'])
}

/// What a SNIP says of an instruction that did not fit.
pub fn describe(page: &Outline, group: &Range<usize>) -> String {
    let of_kind = |kind| page.blocks[group.clone()].iter().filter(move |block| block.kind == kind);
    let list_lines = of_kind(BlockKind::List).flat_map(|list| list.text.lines());
    let steps = list_lines.filter(|line| !line.is_empty() && !line.starts_with(' ')).count();
    let mut contents = Vec::new();
    for (count, name) in [(steps, "step"), (of_kind(BlockKind::Code).count(), "code block")] {
        match count {
            0 => {}
            1 => contents.push(format!("1 {name}")),
            _ => contents.push(format!("{count} {name}s")),
        }
    }
    format!("budget: {}, {} tokens", contents.join(" and "), page.tokens(group.clone()))
}
