//! Spends a budget on the best passages. It goes by estimates; the exact cost of the result is checked afterwards.

use std::{collections::BTreeMap, ops::Range};

use super::{focus::Weighed, passages::Passage};
use doc::{BlockKind, tokens};

/// An instruction this relevant gets a SNIP of its own when it does not fit.
const WORTH_A_NOTE: f32 = 0.6;
const NOTE_TOKENS: usize = 20;
/// The `…` on either side of a part.
const CUT_TOKENS: usize = 2;

/// What is kept of one page.
#[derive(Clone, Default)]
pub struct Choice {
    /// For a block and a byte in it, the byte at which the part that starts there ends.
    kept: BTreeMap<(usize, usize), usize>,
    /// The instructions that a SNIP stands in for.
    pub notes: Vec<Range<usize>>,
    spent: usize,
}

impl Choice {
    /// All that is wanted of these blocks, with their headings.
    pub fn of(weighed: &Weighed, blocks: impl IntoIterator<Item = usize>) -> Self {
        let mut choice = Self::default();
        for index in blocks.into_iter().filter(|&index| weighed.wanted[index]) {
            choice.keep_headings(weighed, index);
            choice.keep(weighed, index);
        }
        choice
    }

    /// The whole of what is wanted, unless that is clearly more than `cap`.
    pub fn everything(weighed: &Weighed, cap: usize) -> Option<Self> {
        let blocks = || weighed.groups.iter().flat_map(Range::clone);
        let uncut = blocks().filter(|index| !weighed.wanted_parts.contains_key(index));
        let tokens: usize = uncut.map(|index| weighed.page().size(index).alone).sum();
        (tokens / 2 <= cap).then(|| Self::of(weighed, blocks()))
    }

    /// The blocks of which anything is kept, in order, with their kept bytes. Parts that touch are one.
    pub fn parts(&self) -> Vec<(usize, Vec<Range<usize>>)> {
        let mut blocks: Vec<(usize, Vec<Range<usize>>)> = Vec::new();
        for (&(index, start), &end) in &self.kept {
            if blocks.last().is_none_or(|(last, _)| *last != index) {
                blocks.push((index, Vec::new()));
            }
            let last = blocks.len() - 1;
            let parts = &mut blocks[last].1;
            match parts.last_mut() {
                Some(part) if part.end == start => part.end = end,
                _ => parts.push(start..end),
            }
        }
        blocks
    }

    pub fn has(&self, passage: &Passage) -> bool {
        self.end_of_part_by(passage.blocks.start, passage.bytes.start) >= Some(passage.bytes.end)
    }

    /// Where the last part of a block that starts by `byte` ends.
    fn end_of_part_by(&self, index: usize, byte: usize) -> Option<usize> {
        self.kept.range((index, 0)..=(index, byte)).next_back().map(|(_, &end)| end)
    }

    fn keep(&mut self, weighed: &Weighed, index: usize) {
        self.kept.extend(weighed.wanted_bytes(index).into_iter().map(|bytes| ((index, bytes.start), bytes.end)));
        self.spent += weighed.page().size(index).followed;
    }

    fn missing_headings(&self, weighed: &Weighed, index: usize) -> impl Iterator<Item = usize> {
        let is_missing = |&heading: &usize| weighed.wanted[heading] && !self.kept.contains_key(&(heading, 0));
        weighed.page().ancestors(index).filter(is_missing)
    }

    fn keep_headings(&mut self, weighed: &Weighed, index: usize) {
        let missing: Vec<_> = self.missing_headings(weighed, index).collect();
        missing.into_iter().for_each(|heading| self.keep(weighed, heading));
    }

    /// Adds a passage, or a note of it, if `room` allows. Returns the tokens that took.
    fn offer(&mut self, weighed: &Weighed, passage: &Passage, room: usize) -> usize {
        let (first, spent) = (passage.blocks.start, self.spent);
        let wants_note = passage.is_instruction && passage.priority >= WORTH_A_NOTE;
        if passage.tokens > room && !wants_note || self.has(passage) {
            return 0;
        }
        let headings = self.missing_headings(weighed, first).map(|heading| weighed.page().size(heading).followed);
        let headings: usize = headings.sum();
        let mut cost = headings + self.wrapping(weighed, passage) + passage.tokens;
        if cost <= room {
            self.kept.insert((first, passage.bytes.start), passage.bytes.end);
            passage.blocks.clone().skip(1).for_each(|index| self.keep(weighed, index));
        } else if wants_note && headings + NOTE_TOKENS <= room {
            cost = headings + NOTE_TOKENS;
            self.notes.push(passage.blocks.clone());
        } else {
            return 0;
        }
        self.keep_headings(weighed, first);
        self.spent = spent + cost;
        cost
    }

    /// What it takes to show a part of a block, beside its text.
    fn wrapping(&self, weighed: &Weighed, passage: &Passage) -> usize {
        let (index, Range { start, end }) = (passage.blocks.start, passage.bytes.clone());
        let block = &weighed.page().blocks[index];
        let touches = self.end_of_part_by(index, start) == Some(start) || self.kept.contains_key(&(index, end));
        if touches || end - start == block.text.len() {
            0
        } else if block.kind == BlockKind::Table && start > 0 && self.end_of_part_by(index, usize::MAX).is_none() {
            block.text.lines().take(2).map(tokens::count).sum::<usize>() + CUT_TOKENS
        } else {
            CUT_TOKENS
        }
    }
}

/// Adds passages to what is chosen of each page, best first, within `room` in all and `each` for a page.
pub fn choose(pages: &[Weighed], passages: &[Passage], first: &[Choice], room: usize, each: &[usize]) -> Vec<Choice> {
    let mut chosen = first.to_vec();
    let mut left = room.saturating_sub(chosen.iter().map(|choice| choice.spent).sum());
    for passage in passages {
        let choice = &mut chosen[passage.source];
        let room = left.min(each[passage.source].saturating_sub(choice.spent));
        left -= choice.offer(&pages[passage.source], passage, room);
    }
    chosen
}

/// A room whose exact `cost` is within `cap` and close to it; 0 if none is found.
///
/// The cost is nearly proportional to the room, so each miss says about how far to move.
pub fn settle(cap: usize, cost: impl Fn(usize) -> usize) -> usize {
    let (mut low, mut high, mut room) = (0, cap + 1, cap);
    while low + 1 < high {
        let spent = cost(room);
        let scaled = room.saturating_mul(cap) / spent.max(1);
        if spent > cap {
            high = room;
            room = scaled.max(low + (high - low) / 4);
        } else if cap - spent > cap / 50 {
            low = room;
            room = scaled.min(high - (high - low) / 4);
        } else {
            return room;
        }
        room = room.min(high - 1).max(low + 1);
    }
    low
}
