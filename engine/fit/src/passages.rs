//! Divides weighed pages into the passages that a budget is spent on, best first.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    divide::{Divided, Grain},
    focus::Weighed,
    instruction::{is_instruction, is_navigation},
};
use crate::rank::{Ranker, searchable};
use doc::{BlockKind, tokens};

/// A block is divided when it would take more than this share of the budget.
const DIVIDE_ABOVE: usize = 8;
/// Only the best blocks are divided: enough to fill the budget this many times.
const CONTENDERS: usize = 5;
/// How much of a passage's priority is its own relevance rather than its block's.
const OWN_SHARE: f32 = 0.4;
/// What a sentence gains from those before and after it, which often hold what it refers to.
const FROM_PREVIOUS: f32 = 0.25;
const FROM_NEXT: f32 = 0.1;
const THRIFT: f32 = 0.15;
/// Text without sentences is cut into parts of at most about this size.
const CHUNK_BYTES: usize = 400;

/// What is kept or left as one: whole blocks, or part of a block and the whole ones after it.
pub struct Passage {
    pub source: usize,
    pub blocks: Range<usize>,
    /// Which bytes of the first block.
    pub bytes: Range<usize>,
    /// An estimate, without its headings.
    pub tokens: usize,
    pub priority: f32,
    pub is_instruction: bool,
    /// A row that has little to do with the query, so that a list or table answers without it.
    pub is_dispensable: bool,
    /// The tokens before it on its page. Among equals, this has the pages take turns.
    position: usize,
}

pub type DividedBlocks<'a> = FxHashMap<(usize, usize), Divided<'a>>;

pub fn passages<'a>(ranker: &Ranker, sources: &[Weighed<'a>], cap: usize) -> (Vec<Passage>, DividedBlocks<'a>) {
    let mut whole: Vec<_> =
        sources.iter().enumerate().flat_map(|(source, weighed)| undivided(source, weighed)).collect();
    sort(&mut whole);
    let (mut passages, mut parts, mut divided, mut ahead) = (Vec::new(), Vec::new(), DividedBlocks::default(), 0);
    for passage in whole {
        let (weighed, index) = (&sources[passage.source], passage.blocks.start);
        let block = &weighed.page().blocks[index];
        let is_contender = ahead / CONTENDERS < cap;
        ahead += passage.tokens.min(cap);
        let is_large =
            weighed.page().size(index).alone > cap / DIVIDE_ABOVE || is_navigation(block) || passage.blocks.len() > 1;
        let is_divisible = block.kind == BlockKind::Paragraph || !passage.is_instruction && block.level.is_none();
        if is_contender && is_large && is_divisible || weighed.wanted_parts.contains_key(&index) {
            let block = divided.entry((passage.source, index)).or_insert(Divided::new(block));
            parts.extend(divide(&passage, weighed, block, cap));
        } else {
            passages.push(passage);
        }
    }
    prioritise(&mut parts, ranker, sources);
    passages.append(&mut parts);
    // What takes much of the budget has to be that much better than what could have its room.
    for passage in passages.iter_mut().filter(|passage| !passage.is_instruction) {
        passage.priority *= (1.0 + 25.0 * passage.tokens as f32 / cap as f32).powf(-THRIFT);
    }
    sort(&mut passages);
    (passages, divided)
}

fn sort(passages: &mut [Passage]) {
    passages.sort_by(|a, b| b.priority.total_cmp(&a.priority).then(a.position.cmp(&b.position)));
}

fn undivided(source: usize, weighed: &Weighed) -> Vec<Passage> {
    let page = weighed.page();
    let mut position = 0;
    let passages = weighed.groups.iter().filter_map(|group| {
        let tokens = group.clone().map(|index| page.size(index).followed).sum();
        position += tokens;
        // A heading comes with what is kept under it, so it is a passage only when nothing is there.
        if group.end < page.blocks.len() && page.ancestors(group.end).next() == Some(group.start) {
            return None;
        }
        Some(Passage {
            source,
            blocks: group.clone(),
            bytes: 0..page.blocks[group.start].text.len(),
            tokens,
            priority: weighed.salience_of(group),
            is_instruction: is_instruction(page, group),
            is_dispensable: false,
            position: position - tokens,
        })
    });
    passages.collect()
}

/// The rows or sentences of a passage's first block. An instruction stays with the last, which introduces it.
fn divide(whole: &Passage, weighed: &Weighed, divided: &Divided, cap: usize) -> Vec<Passage> {
    let (page, index) = (weighed.page(), whole.blocks.start);
    let block = &page.blocks[index];
    let mut units = weighed.wanted_bytes(index);
    let longest = (block.text.len().saturating_mul(cap / 2) / page.size(index).alone.max(1)).max(1);
    for grain in Grain::ALL.into_iter().filter(|&grain| grain != Grain::InsideLink) {
        let always = match block.kind {
            BlockKind::Paragraph | BlockKind::Quote | BlockKind::Footnote => grain <= Grain::Sentence,
            _ => grain == Grain::Row || grain == Grain::NestedRow && is_navigation(block),
        };
        let finer = units.into_iter().flat_map(|unit| match grain {
            _ if !always && unit.len() <= longest => vec![unit],
            Grain::Clause | Grain::Word | Grain::Character => {
                divided.chunks(grain, unit, (longest / 2).min(CHUNK_BYTES))
            }
            _ => divided.units(&[grain], unit),
        });
        units = finer.collect();
    }
    let mut position = whole.position;
    let parts = units.into_iter().map(|bytes| {
        let is_last = bytes.end == block.text.len();
        let blocks = if is_last { whole.blocks.clone() } else { index..index + 1 };
        let steps: usize = blocks.clone().skip(1).map(|index| page.size(index).followed).sum();
        let tokens = tokens::count(block.text[bytes.clone()].trim_end()) + steps;
        position += tokens;
        Passage {
            blocks,
            bytes,
            tokens,
            is_instruction: is_last && whole.is_instruction,
            position: position - tokens,
            ..*whole
        }
    });
    parts.collect()
}

/// Mixes each part's own relevance into the priority that it has from its block.
fn prioritise(parts: &mut [Passage], ranker: &Ranker, sources: &[Weighed]) {
    let block_of = |part: &Passage| &sources[part.source].page().blocks[part.blocks.start];
    let texts: Vec<_> = parts.iter().map(|part| searchable(&block_of(part).text[part.bytes.clone()])).collect();
    let scores: Vec<_> = ranker.parts(&texts).iter().map(|relevance| relevance.score).collect();
    let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let top = parts.iter().map(|part| part.priority).fold(0.0, f32::max);
    let mut scores = &scores[..];
    for parts in parts.chunk_by_mut(|a, b| (a.source, a.blocks.start) == (b.source, b.blocks.start)) {
        let own = scores.split_off(..parts.len()).unwrap_or_default();
        let best_here = own.iter().copied().fold(0.0, f32::max);
        let is_rows = matches!(block_of(&parts[0]).kind, BlockKind::List | BlockKind::Table);
        let at = |index: usize| own.get(index).copied().unwrap_or(0.0);
        for (index, part) in parts.iter_mut().enumerate().filter(|(_, part)| !part.is_instruction) {
            if is_rows && best_here > 0.0 {
                // Rows stand alone: one that does not match gains nothing from those that do.
                part.is_dispensable = at(index) < best_here / 2.0;
                part.priority = (part.priority * at(index) / best_here).max(top * at(index) / best);
            } else {
                let context = FROM_PREVIOUS * at(index.wrapping_sub(1)) + FROM_NEXT * at(index + 1);
                let salience = sources[part.source].salience[part.blocks.start];
                part.priority = (1.0 - OWN_SHARE) * salience + OWN_SHARE * top * (at(index) + context) / best;
            }
        }
    }
}
