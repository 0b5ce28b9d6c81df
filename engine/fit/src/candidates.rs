//! Divides weighed pages into the candidates that a budget is spent on, best first.

use std::ops::Range;

use doc::{Block, BlockKind, Divided, Grain, tokens};
use rustc_hash::FxHashMap;

use crate::answer::owns_blocks;
use crate::focus::Weighed;
use crate::instruction::is_instruction;
use crate::scores::highest;

/// A block is divided when the budget would hold fewer than this many like it.
const MIN_BLOCKS_PER_BUDGET: usize = 8;
/// Dividing takes time, so only the best blocks are divided: enough to fill the budget this many times.
const MAX_DIVIDED_BUDGETS: usize = 5;
/// Text without sentences is cut into parts of about this size.
const MAX_CHUNK_BYTES: usize = 400;
/// How much of a sentence's priority is its own score rather than its block's.
const OWN_WEIGHT: f32 = 0.4;
/// What a sentence gains from those before and after it, which often hold what it refers to.
const PREVIOUS_WEIGHT: f32 = 0.25;
const NEXT_WEIGHT: f32 = 0.1;
/// What takes much of the budget has to be better than what could have its room. A priority is divided by
/// `(1 + SCALE × share of the budget) ^ EXPONENT`, which is 1.2 for a tenth of the budget and 1.6 for all of it.
const SIZE_PENALTY_SCALE: f32 = 25.0;
const SIZE_PENALTY_EXPONENT: f32 = 0.15;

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
    /// A row that has little to do with the query, so that a list or table answers without it.
    pub is_dispensable: bool,
    /// The tokens before it on its page. Among equals, this has the pages take turns.
    position: usize,
}

/// By page and block.
pub type DividedBlocks<'a> = FxHashMap<(usize, usize), Divided<'a>>;

pub fn candidates<'a>(pages: &[Weighed<'a>], cap: usize) -> (Vec<Candidate>, DividedBlocks<'a>) {
    let mut wholes: Vec<_> = pages.iter().flat_map(undivided).collect();
    sort_best_first(&mut wholes);

    let mut candidates = Vec::new();
    let mut parts = Vec::new();
    let mut divided = DividedBlocks::default();
    let mut tokens_ahead = 0;
    for whole in wholes {
        let weighed = &pages[whole.source];
        let index = whole.blocks.start;
        let is_among_best = tokens_ahead / MAX_DIVIDED_BUDGETS < cap;
        tokens_ahead += whole.tokens.min(cap);
        if (is_among_best && is_worth_dividing(&whole, weighed, cap)) || weighed.wanted_parts.contains_key(&index) {
            let block = Divided::new(&weighed.page().blocks[index]);
            parts.extend(divide(&whole, weighed, &block, cap));
            divided.insert((whole.source, index), block);
        } else {
            candidates.push(whole);
        }
    }
    prioritise(&mut parts, pages);
    candidates.append(&mut parts);

    for candidate in candidates.iter_mut().filter(|candidate| !candidate.is_instruction) {
        let size = 1.0 + SIZE_PENALTY_SCALE * candidate.tokens as f32 / cap as f32;
        candidate.priority *= size.powf(-SIZE_PENALTY_EXPONENT);
    }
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
    for bytes in split(block, divided, weighed.wanted_bytes(index), max_bytes) {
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

/// Mixes each part's own score into the priority that it has from its block.
fn prioritise(parts: &mut [Candidate], pages: &[Weighed]) {
    let Some(first_page) = pages.first() else { return };
    let to_score = |part: &Candidate| pages[part.source].part(part.blocks.start, part.bytes.clone());
    let all_scores = first_page.scores.of_parts(&parts.iter().map(to_score).collect::<Vec<_>>());
    // Scores are brought to the scale of priorities by matching the best of each.
    let best_score = highest(all_scores.iter().copied()).max(f32::MIN_POSITIVE);
    let best_priority = highest(parts.iter().map(|part| part.priority));

    let mut scored = 0;
    for siblings in parts.chunk_by_mut(|a, b| (a.source, a.blocks.start) == (b.source, b.blocks.start)) {
        let scores = &all_scores[scored..scored + siblings.len()];
        scored += siblings.len();
        let best_sibling = highest(scores.iter().copied());
        let weighed = &pages[siblings[0].source];
        let block = siblings[0].blocks.start;
        let are_rows = matches!(weighed.page().blocks[block].kind, BlockKind::List | BlockKind::Table);
        for (index, part) in siblings.iter_mut().enumerate() {
            if part.is_instruction {
                continue;
            }
            let score = scores[index];
            if are_rows && best_sibling > 0.0 {
                // Rows stand alone: one that does not match gains nothing from those that do.
                part.is_dispensable = score < best_sibling / 2.0;
                part.priority = (part.priority * score / best_sibling).max(best_priority * score / best_score);
            } else {
                let previous = if index > 0 { scores[index - 1] } else { 0.0 };
                let next = scores.get(index + 1).copied().unwrap_or(0.0);
                let in_context = score + (PREVIOUS_WEIGHT * previous + NEXT_WEIGHT * next);
                let own = OWN_WEIGHT * best_priority * in_context / best_score;
                part.priority = (1.0 - OWN_WEIGHT) * weighed.salience[block] + own;
            }
        }
    }
}
