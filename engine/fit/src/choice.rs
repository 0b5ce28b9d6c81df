//! Spends a budget on the best candidates. It goes by estimates; the exact cost of the result is checked afterwards.

use std::{collections::BTreeMap, ops::Range};

use crate::{candidates::Candidate, focus::Weighed};

/// An instruction this salient gets a SNIP of its own when it does not fit.
const MIN_NOTE_SALIENCE: f32 = 0.6;
/// About what that SNIP takes.
const NOTE_TOKENS: usize = 20;
/// The `…` on either side of a part.
const CUT_TOKENS: usize = 2;
/// A choice that leaves less than one part in this many of the budget is not worth another try.
const CLOSE_ENOUGH: usize = 50;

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

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty() && self.notes.is_empty()
    }

    pub fn has(&self, candidate: &Candidate) -> bool {
        self.end_of_part_by(candidate.blocks.start, candidate.bytes.start) >= Some(candidate.bytes.end)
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
        for heading in missing {
            self.keep(weighed, heading);
        }
    }

    /// Adds a candidate, or a note of it, if `room` allows. Returns the tokens that took.
    fn offer(&mut self, weighed: &Weighed, candidate: &Candidate, room: usize) -> usize {
        let first = candidate.blocks.start;
        let spent_before = self.spent;
        let wants_note = candidate.is_instruction && weighed.salience_of(&candidate.blocks) >= MIN_NOTE_SALIENCE;
        if (candidate.tokens > room && !wants_note) || self.has(candidate) {
            return 0;
        }
        let headings = self.missing_headings(weighed, first).map(|heading| weighed.page().size(heading).followed);
        let headings: usize = headings.sum();
        let mut cost = headings + self.wrapping(weighed, candidate) + candidate.tokens;
        if cost <= room {
            self.kept.insert((first, candidate.bytes.start), candidate.bytes.end);
            for index in candidate.blocks.clone().skip(1) {
                self.keep(weighed, index);
            }
        } else if wants_note && headings + NOTE_TOKENS <= room {
            cost = headings + NOTE_TOKENS;
            self.notes.push(candidate.blocks.clone());
        } else {
            return 0;
        }
        self.keep_headings(weighed, first);
        self.spent = spent_before + cost;
        cost
    }

    /// What it takes to show a part of a block, beside its text.
    fn wrapping(&self, weighed: &Weighed, candidate: &Candidate) -> usize {
        let index = candidate.blocks.start;
        let Range { start, end } = candidate.bytes;
        let is_whole = end - start == weighed.page().blocks[index].text.len();
        let touches_kept = self.end_of_part_by(index, start) == Some(start) || self.kept.contains_key(&(index, end));
        let is_first_of_block = self.end_of_part_by(index, usize::MAX).is_none();
        if is_whole || touches_kept {
            0
        } else if is_first_of_block || candidate.starts_in_row {
            candidate.header_tokens + CUT_TOKENS
        } else {
            CUT_TOKENS
        }
    }
}

/// Adds candidates to what is chosen of each page, best first, within `room` in all and `each` for a page.
pub fn choose(
    pages: &[Weighed],
    candidates: &[Candidate],
    first: &[Choice],
    room: usize,
    each: &[usize],
) -> Vec<Choice> {
    let mut chosen = first.to_vec();
    let mut left = room.saturating_sub(chosen.iter().map(|choice| choice.spent).sum());
    for candidate in candidates {
        let choice = &mut chosen[candidate.source];
        let room = left.min(each[candidate.source].saturating_sub(choice.spent));
        left -= choice.offer(&pages[candidate.source], candidate, room);
    }
    chosen
}

/// A room whose exact `cost` is within `cap` and close to it; 0 if none is found.
///
/// The cost is nearly proportional to the room, so each miss says about how far to move. Each try also takes a
/// quarter off the range, which bounds their number.
pub fn settle(cap: usize, cost: impl Fn(usize) -> usize) -> usize {
    let (mut low, mut high) = (0, cap + 1);
    let mut room = cap;
    while low + 1 < high {
        let spent = cost(room);
        let scaled = room.saturating_mul(cap) / spent.max(1);
        if spent > cap {
            high = room;
            room = scaled.max(low + (high - low) / 4);
        } else if cap - spent > cap / CLOSE_ENOUGH {
            low = room;
            room = scaled.min(high - (high - low) / 4);
        } else {
            return room;
        }
        room = room.min(high - 1).max(low + 1);
    }
    low
}
