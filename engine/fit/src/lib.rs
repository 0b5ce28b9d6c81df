//! Chooses what of a page fits a token budget, and says what was left out.

mod answer;
mod choice;
mod cursor;
mod divide;
mod draft;
mod excerpt;
mod focus;
mod instruction;
mod paging;
mod passages;
pub mod rank;
mod report;
mod selection;
mod share;
pub mod sidecar;
mod span;
#[cfg(test)]
mod tests;
mod writer;

use crate::sidecar::{Mirrors, Sidecars, Summaries};
pub use cursor::{Cursor, CursorError};
use doc::Block;
use draft::Meter;
pub(crate) use draft::Piece;
use focus::Weighed;
pub use focus::keep_relevant;
pub use report::{Compile, Completeness, Focus, FocusStatus, IncompleteReason, Omitted, Reason};
pub use selection::Selection;
pub use share::{Excerpt, Share, share};

/// The range of a budget that a caller may ask for.
pub const MIN_BUDGET: usize = 128;
pub const MAX_BUDGET: usize = 2_000_000;

#[derive(Default)]
pub struct Request<'a> {
    /// A hard limit on the tokens of the Markdown and its sidecars.
    pub cap: Option<usize>,
    pub cursor: Option<Cursor>,
    /// What to keep when not everything fits.
    pub focus: Option<&'a str>,
    /// Drop what is unrelated to `focus` even if it fits.
    pub filter: bool,
    pub sidecars: sidecar::Wanted<'a>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fitted {
    pub blocks: Vec<Block>,
    pub compile: Compile,
    pub focus: Option<Focus>,
    pub completeness: Option<Completeness>,
    pub next_cursor: Option<Cursor>,
    pub sidecars: Sidecars,
    pub sidecar_truncated: bool,
    /// The cursor came from another version of the page.
    pub page_changed: bool,
}

pub fn fit(selection: &Selection, request: &Request) -> Result<Fitted, CursorError> {
    let page = &*selection.page;
    let (start, page_changed) = request.cursor.map_or(Ok(Default::default()), |cursor| cursor.locate(selection))?;
    let weighed = request.focus.map(|query| Weighed::one(selection, start.block, query, request.filter));
    let mirrors = Mirrors::new(page, &request.sidecars, weighed.as_ref().map(|(_, weighed)| &weighed.salience[..]));
    let summaries = Summaries::new(page, &request.sidecars);

    // The contents and the feed describe the whole page. They may take half of the budget, and what the rest leaves.
    let cap = request.cap.unwrap_or(usize::MAX);
    let room = cap - summaries.within(cap / 2).1;
    let focused = weighed.as_ref().and_then(|(ranker, weighed)| Some((ranker, weighed, weighed.answer.as_ref()?)));
    let draft_for = |meter: &Meter| match focused {
        Some((ranker, weighed, answer)) => excerpt::excerpt(ranker, weighed, answer, meter),
        None => paging::page_from(selection, start, meter),
    };
    let full = Meter { mirrors: Some(&mirrors).filter(|mirrors| mirrors.any()), cap: room };
    let mut draft = draft_for(&full);
    if full.mirrors.is_some() && draft.is_starved() {
        draft = draft_for(&Meter { mirrors: None, cap: room / 2 });
    }

    let markdown = draft::markdown_tokens(&draft.pieces);
    let (mut sidecars, mirrored, mirrors_cut) = mirrors.within(&draft.pieces, room - markdown);
    let (summary, summarised, summaries_cut) = summaries.within(cap - markdown - mirrored);
    (sidecars.toc, sidecars.feed) = summary;

    let retry_with = |needed: usize| needed + needed.min(summaries.within(usize::MAX).1);
    let completeness = match focused {
        Some((_, weighed, answer)) => {
            Some(weighed.completeness(&draft, || retry_with(excerpt::answer_budget(weighed, answer, &full))))
        }
        None if weighed.as_ref().is_some_and(|(_, weighed)| weighed.answer_was_cut) => Some(Completeness::FILTERED),
        None if selection.cuts.iter().any(Option::is_some) => Some(match draft.next {
            Some(_) => Completeness::truncated(retry_with(paging::budget_for_rest(selection, start, &full))),
            None => Completeness::COMPLETE,
        }),
        None => None,
    };
    Ok(Fitted {
        compile: Compile::new(page, &draft.losses, markdown + mirrored + summarised),
        focus: weighed.as_ref().map(|(_, weighed)| weighed.focus()).or_else(|| selection.focus.clone()),
        completeness,
        next_cursor: draft.next.map(|next| Cursor::new(selection, next)),
        blocks: draft::blocks_of(draft.pieces),
        sidecars,
        sidecar_truncated: mirrors_cut || summaries_cut,
        page_changed,
    })
}

/// The largest number up to `most` that `fits`, or 0. Trying small numbers first keeps the cost near that of the answer.
pub(crate) fn largest(most: usize, mut fits: impl FnMut(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, most);
    while low < high {
        let tried = (low + (high - low).div_ceil(2)).min(4 * low + 16);
        if fits(tried) { low = tried } else { high = tried - 1 }
    }
    low
}

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
