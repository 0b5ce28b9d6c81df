//! Divides weighed pages into the candidates that a budget is spent on, best first.

use std::ops::Range;

use doc::{Block, BlockKind, Divided, Grain, tokens};
use rustc_hash::FxHashMap;

use crate::answer::owns_blocks;
use crate::focus::Weighed;
use crate::instruction::is_instruction;
use crate::{Ranker, priority};

/// A block is divided when the budget would hold fewer than this many like it.
const MIN_BLOCKS_PER_BUDGET: usize = 8;
/// Dividing takes time, so only the best blocks are divided: enough to fill the budget this many times.
const MAX_DIVIDED_BUDGETS: usize = 5;
/// By meaning, a short passage of a middling block can be worth more than all of a good one.
const MAX_DIVIDED_BUDGETS_BY_MEANING: usize = 40;
/// By meaning, a list item is cut to its passages when the budget would hold fewer than this many like it.
const MIN_ITEMS_PER_BUDGET: usize = 6;
/// Text without sentences is cut into parts of about this size.
const MAX_CHUNK_BYTES: usize = 400;

/// What is kept or left as one: whole blocks, or part of a block and the whole ones after it.
pub struct Candidate {
    pub source: usize,
    pub blocks: Range<usize>,
    /// Which bytes of the first block.
    pub bytes: Range<usize>,
    /// An estimate, without its headings.
    pub tokens: usize,
    /// For a part of a table, the tokens of the header that has to stand above it.
    pub header_tokens: usize,
    /// Whether it starts in the middle of a row. It then needs a header of its own, whatever else is kept.
    pub starts_in_row: bool,
    pub priority: f32,
    pub is_instruction: bool,
    /// A row or passage that has little to do with the query, so that its block answers without it.
    pub is_dispensable: bool,
    /// The tokens before it on its page. Among equals, this has the pages take turns.
    position: usize,
}

/// By page and block.
pub type DividedBlocks<'a> = FxHashMap<(usize, usize), Divided<'a>>;

pub fn candidates<'a>(pages: &[Weighed<'a>], cap: usize) -> (Vec<Candidate>, DividedBlocks<'a>) {
    let mut wholes: Vec<_> = pages.iter().flat_map(undivided).collect();
    sort_best_first(&mut wholes);

    let is_by_meaning = pages.iter().any(|page| page.scores.ranker() == Ranker::Meaning);
    let max_budgets = if is_by_meaning { MAX_DIVIDED_BUDGETS_BY_MEANING } else { MAX_DIVIDED_BUDGETS };
    let mut candidates = Vec::new();
    let mut parts = Vec::new();
    let mut divided = DividedBlocks::default();
    let mut tokens_ahead = 0;
    for whole in wholes {
        let weighed = &pages[whole.source];
        let index = whole.blocks.start;
        let is_among_best = tokens_ahead / max_budgets < cap;
        tokens_ahead += whole.tokens.min(cap);
        if (is_among_best && is_worth_dividing(&whole, weighed, cap)) || weighed.wanted_parts.contains_key(&index) {
            let block = Divided::new(&weighed.page().blocks[index]);
            parts.extend(divide(&whole, weighed, &block, cap));
            divided.insert((whole.source, index), block);
        } else {
            candidates.push(whole);
        }
    }
    if is_by_meaning {
        candidates.append(&mut parts);
        priority::by_odds(&mut candidates, pages);
    } else {
        priority::of_parts(&mut parts, pages);
        candidates.append(&mut parts);
        priority::penalise_size(&mut candidates, cap);
    }
    priority::favour_openings(&mut candidates, pages);
    sort_best_first(&mut candidates);
    (candidates, divided)
}

fn sort_best_first(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.priority.total_cmp(&a.priority).then(a.position.cmp(&b.position)));
}

fn undivided(weighed: &Weighed) -> Vec<Candidate> {
    let page = weighed.page();
    let mut candidates = Vec::new();
    let mut position = 0;
    for group in &weighed.groups {
        let tokens = group.clone().map(|index| page.size(index).followed).sum();
        // A heading comes with what is kept under it, so it is a candidate only when nothing is there.
        let heads_next_block = group.end < page.blocks.len() && page.ancestors(group.end).next() == Some(group.start);
        if !heads_next_block {
            candidates.push(Candidate {
                source: weighed.source,
                blocks: group.clone(),
                bytes: 0..page.blocks[group.start].text.len(),
                tokens,
                header_tokens: 0,
                starts_in_row: false,
                priority: weighed.salience_of(group),
                is_instruction: is_instruction(page, group),
                is_dispensable: false,
                position,
            });
        }
        position += tokens;
    }
    candidates
}

fn is_worth_dividing(whole: &Candidate, weighed: &Weighed, cap: usize) -> bool {
    let index = whole.blocks.start;
    let block = &weighed.page().blocks[index];
    // Of an instruction, only the paragraph that introduces it may be cut.
    if owns_blocks(weighed.page(), index) || (whole.is_instruction && block.kind != BlockKind::Paragraph) {
        return false;
    }
    weighed.page().size(index).alone > cap / MIN_BLOCKS_PER_BUDGET || whole.blocks.len() > 1 || block.is_navigation()
}

/// The rows or sentences of a candidate's first block. An instruction stays with the last, which introduces it.
fn divide(whole: &Candidate, weighed: &Weighed, divided: &Divided, cap: usize) -> Vec<Candidate> {
    let page = weighed.page();
    let index = whole.blocks.start;
    let block = &page.blocks[index];
    let header_tokens = block.table_header().map_or(0, |header| header.lines().map(tokens::count).sum());
    // About as many bytes of this block as take half of the budget.
    let max_bytes = (block.text.len().saturating_mul(cap / 2) / page.size(index).alone.max(1)).max(1);

    let mut parts = Vec::new();
    let mut position = whole.position;
    let mut ranges = split(block, divided, weighed.wanted_bytes(index), max_bytes);
    if block.kind == BlockKind::List && weighed.scores.ranker() == Ranker::Meaning {
        let max_item_bytes = max_bytes / (MIN_ITEMS_PER_BUDGET / 2);
        let finer = |item: Range<usize>| {
            if item.len() > max_item_bytes {
                divided.split(&[Grain::NestedRow, Grain::Sentence], item)
            } else {
                vec![item]
            }
        };
        ranges = ranges.into_iter().flat_map(finer).collect();
    }
    for bytes in join_passages(ranges, whole, weighed, max_bytes) {
        let is_last = bytes.end == block.text.len();
        let blocks = if is_last { whole.blocks.clone() } else { index..index + 1 };
        let following_tokens: usize = blocks.clone().skip(1).map(|index| page.size(index).followed).sum();
        let tokens = tokens::count(block.text[bytes.clone()].trim_end()) + following_tokens;
        parts.push(Candidate {
            blocks,
            tokens,
            header_tokens: if bytes.start > 0 { header_tokens } else { 0 },
            starts_in_row: bytes.start > 0 && !divided.is_between_rows(bytes.start),
            bytes,
            is_instruction: is_last && whole.is_instruction,
            position,
            ..*whole
        });
        position += tokens;
    }
    parts
}

/// Splits `parts` into the block's rows or sentences, and more finely those that are longer than `max_bytes`.
fn split(block: &Block, divided: &Divided, mut parts: Vec<Range<usize>>, max_bytes: usize) -> Vec<Range<usize>> {
    let usual_grain = match block.kind {
        BlockKind::Paragraph | BlockKind::Quote | BlockKind::Footnote => Grain::Sentence,
        _ if block.is_navigation() => Grain::NestedRow,
        _ => Grain::Row,
    };
    for grain in Grain::ALL.into_iter().filter(|&grain| grain != Grain::InsideLink) {
        let mut finer = Vec::with_capacity(parts.len());
        for part in parts {
            if grain > usual_grain && part.len() <= max_bytes {
                finer.push(part);
            } else if grain > Grain::Sentence {
                finer.extend(divided.chunks(grain, part, (max_bytes / 2).min(MAX_CHUNK_BYTES)));
            } else {
                finer.extend(divided.split(&[grain], part));
            }
        }
        parts = finer;
    }
    parts
}

/// Joins the sentences or lines that were scored as one passage, since nothing tells them apart.
fn join_passages(
    parts: Vec<Range<usize>>,
    whole: &Candidate,
    weighed: &Weighed,
    max_bytes: usize,
) -> Vec<Range<usize>> {
    let passage_of = |bytes: &Range<usize>| weighed.scores.passage_in(whole.source, whole.blocks.start, bytes);
    let mut joined: Vec<Range<usize>> = Vec::with_capacity(parts.len());
    for part in parts {
        let introduces = whole.is_instruction && part.end == whole.bytes.end;
        match joined.last_mut() {
            Some(last)
                if !introduces
                    && last.end == part.start
                    && part.end - last.start <= max_bytes
                    && passage_of(last).is_some_and(|passage| passage_of(&part) == Some(passage)) =>
            {
                last.end = part.end;
            }
            _ => joined.push(part),
        }
    }
    joined
}
