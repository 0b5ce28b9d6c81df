//! Fills a budget with what answers a query.

use std::slice;

use crate::answer::Answer;
use crate::candidates::{Candidate, DividedBlocks, candidates};
use crate::choice::{Choice, choose, settle};
use crate::draft::{Draft, Meter};
use crate::focus::Weighed;
use crate::instruction::is_instruction;
use crate::piece::Piece;
use crate::writer::Writer;
use crate::{FocusStatus, Ranker};

pub fn excerpt<'a>(weighed: &Weighed<'a>, answer: &Answer, meter: &Meter) -> Draft<'a> {
    let fits = |pieces: &[Piece]| meter.fits(pieces);
    let writer = Writer { weighed, divided: &DividedBlocks::default() };
    if let Some(all) = Choice::everything(weighed, meter.cap)
        && fits(&writer.pieces(&all, 0))
    {
        let pieces = writer.with_spare_snips(&all, 0, fits);
        return Draft {
            pieces,
            losses: writer.losses(&all),
            probability: probability(weighed, &all),
            ..Draft::default()
        };
    }

    let pages = slice::from_ref(weighed);
    let (candidates, divided) = candidates(pages, meter.cap);
    let writer = Writer { weighed, divided: &divided };
    // A mere guess at a block competes for the budget as the others do.
    let is_guess =
        weighed.scores.ranker() == Ranker::Meaning && answer.status != FocusStatus::Hit && !answer.is_section;
    let assured = if !is_guess && answer_budget(weighed, answer, meter) <= meter.cap {
        Choice::of(weighed, answer.blocks.clone())
    } else {
        Choice::default()
    };
    let mut snips = meter.affordable_snips();
    if !fits(&writer.pieces(&assured, snips)) {
        snips = 0;
    }
    let choice_for = |room| choose(pages, &candidates, slice::from_ref(&assured), room, &[usize::MAX]).remove(0);
    let room = settle(meter.cap, |room| meter.cost(&writer.pieces(&choice_for(room), snips)));
    let choice = choice_for(room);

    let is_needed = |candidate: &Candidate| {
        answer.blocks.contains(&candidate.blocks.start) && (answer.is_section || !candidate.is_dispensable)
    };
    Draft {
        pieces: writer.with_spare_snips(&choice, snips, fits),
        losses: writer.losses(&choice),
        next: None,
        answer_truncated: !is_guess
            && candidates.iter().any(|candidate| is_needed(candidate) && !choice.has(candidate)),
        probability: probability(weighed, &choice),
    }
}

/// That what was chosen holds the answer.
fn probability(weighed: &Weighed, choice: &Choice) -> f32 {
    let of_block = |(block, parts): (usize, Vec<_>)| {
        parts.iter().map(|bytes| weighed.scores.probability_in(weighed.source, block, bytes)).sum::<f32>()
    };
    choice.parts().into_iter().map(of_block).sum()
}

/// The cap from which the whole answer is kept before anything else.
///
/// A single block may not be the answer after all, so it has that right only when it leaves half of the budget.
pub fn answer_budget(weighed: &Weighed, answer: &Answer, meter: &Meter) -> usize {
    let writer = Writer { weighed, divided: &DividedBlocks::default() };
    let cost = meter.cost(&writer.pieces(&Choice::of(weighed, answer.blocks.clone()), 0));
    if answer.is_section || is_instruction(weighed.page(), &answer.blocks) { cost } else { 2 * cost }
}
