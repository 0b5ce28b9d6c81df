//! Fills a budget with what answers a query.

use std::slice;

use super::{
    answer::Answer,
    choice::{Choice, choose, settle},
    draft::{Draft, Meter, Piece},
    focus::Weighed,
    instruction::is_instruction,
    passages::{DividedBlocks, Passage, passages},
    writer::Writer,
};
use crate::rank::Ranker;

pub fn excerpt<'a>(ranker: &Ranker, weighed: &Weighed<'a>, answer: &Answer, meter: &Meter) -> Draft<'a> {
    let fits = |pieces: &[Piece]| meter.fits(pieces);
    let writer = Writer { weighed, source: 0, divided: &DividedBlocks::default() };
    if let Some(all) = Choice::everything(weighed, meter.cap).filter(|all| fits(&writer.pieces(all, 0))) {
        return Draft {
            pieces: writer.with_spare_snips(&all, 0, fits),
            losses: writer.losses(&all),
            ..Draft::default()
        };
    }

    let pages = slice::from_ref(weighed);
    let (passages, divided) = passages(ranker, pages, meter.cap);
    let writer = Writer { divided: &divided, ..writer };
    let is_assured = answer_budget(weighed, answer, meter) <= meter.cap;
    let first = [Choice::of(weighed, answer.blocks.clone().filter(|_| is_assured))];
    let snips = Some(meter.affordable_snips()).filter(|&snips| fits(&writer.pieces(&first[0], snips))).unwrap_or(0);
    let choice_for = |room| choose(pages, &passages, &first, room, &[usize::MAX]).remove(0);
    let choice = choice_for(settle(meter.cap, |room| meter.cost(&writer.pieces(&choice_for(room), snips))));

    let is_needed = |passage: &&Passage| {
        answer.blocks.contains(&passage.blocks.start) && (answer.is_section || !passage.is_dispensable)
    };
    Draft {
        pieces: writer.with_spare_snips(&choice, snips, fits),
        losses: writer.losses(&choice),
        next: None,
        answer_truncated: passages.iter().filter(is_needed).any(|passage| !choice.has(passage)),
    }
}

/// The cap from which the whole answer is kept before anything else.
///
/// A single block may not be the answer after all, so it has that right only when it leaves half of the budget.
pub fn answer_budget(weighed: &Weighed, answer: &Answer, meter: &Meter) -> usize {
    let writer = Writer { weighed, source: 0, divided: &DividedBlocks::default() };
    let cost = meter.cost(&writer.pieces(&Choice::of(weighed, answer.blocks.clone()), 0));
    if answer.is_section || is_instruction(weighed.page(), &answer.blocks) { cost } else { 2 * cost }
}
