//! Chooses what of a page fits a token budget, and says what was left out. Pure functions.
//!
//! Without a focus, a page is cut from the top (`paging`). With one, its [`Scores`] weigh the blocks (`focus`) and pick
//! the `answer`; the best blocks are divided into `candidates`, a `choice` of those fills the budget, and the `writer`
//! puts them in page order.

mod answer;
mod bisect;
mod candidates;
mod choice;
mod cursor;
mod draft;
mod excerpt;
mod focus;
mod instruction;
mod paging;
mod passages;
mod piece;
mod priority;
pub mod rank;
mod report;
mod scores;
mod selection;
mod share;
pub mod sidecar;
mod split;
#[cfg(test)]
mod tests;
mod writer;

use doc::Block;

pub use self::answer::owns_blocks;
pub use self::bisect::largest;
use self::cursor::Position;
pub use self::cursor::{Cursor, CursorError};
use self::draft::Meter;
use self::focus::Weighed;
pub use self::focus::keep_relevant;
pub use self::passages::{Passage, passages};
pub use self::report::{Compile, Completeness, Focus, FocusStatus, IncompleteReason, Omitted, Ranker, Reason};
pub use self::scores::Scores;
pub use self::selection::Selection;
pub use self::share::{Excerpt, Share, share};
use self::sidecar::{Mirrors, Sidecars, Summaries};

/// The range of a budget that a caller may ask for.
pub const MIN_BUDGET: usize = 128;
pub const MAX_BUDGET: usize = 2_000_000;

#[derive(Default)]
pub struct Request<'a> {
    /// A hard limit on the tokens of the Markdown and its sidecars.
    pub cap: Option<usize>,
    pub cursor: Option<Cursor>,
    /// The scores of this one page, which say what to keep when not everything fits.
    pub focus: Option<&'a Scores>,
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
    let (start, page_changed) = match request.cursor {
        Some(cursor) => cursor.locate(selection)?,
        None => (Position::default(), false),
    };
    let weighed = request.focus.map(|scores| Weighed::all(&[selection], scores, start.block, request.filter).remove(0));
    let weighed = weighed.as_ref();
    let answered = weighed.and_then(|weighed| Some((weighed, weighed.answer.as_ref()?)));
    let mirrors = Mirrors::new(page, &request.sidecars, weighed.map(|weighed| &weighed.salience[..]));
    let summaries = Summaries::new(page, &request.sidecars);

    // The contents and the feed describe the whole page. They may take half of the budget, and what the rest leaves.
    let cap = request.cap.unwrap_or(usize::MAX);
    let room = cap - summaries.within(cap / 2).tokens;
    let draft_for = |meter: &Meter| match answered {
        Some((weighed, answer)) => excerpt::excerpt(weighed, answer, meter),
        None => paging::page_from(selection, start, meter),
    };
    let meter = Meter { mirrors: mirrors.any().then_some(&mirrors), cap: room };
    let mut draft = draft_for(&meter);
    if mirrors.any() && draft.is_starved() {
        // No block fits together with its sidecars, so the Markdown takes half of the room and they are cut short.
        draft = draft_for(&Meter { mirrors: None, cap: room / 2 });
    }

    let markdown_tokens = piece::markdown_tokens(&draft.pieces);
    let mirrored = mirrors.within(&draft.pieces, room - markdown_tokens);
    let summarised = summaries.within(cap - markdown_tokens - mirrored.tokens);

    let with_summaries = |needed: usize| needed + needed.min(summaries.within(usize::MAX).tokens);
    let completeness = if let Some((weighed, answer)) = answered {
        Some(weighed.completeness(&draft, || with_summaries(excerpt::answer_budget(weighed, answer, &meter))))
    } else if weighed.is_some_and(|weighed| weighed.answer_was_cut) {
        Some(Completeness::FILTERED)
    } else if weighed.is_some() {
        Some(if draft.losses.is_empty() { Completeness::COMPLETE } else { Completeness::UNKNOWN })
    } else if selection.cuts.iter().all(Option::is_none) {
        None
    } else if draft.next.is_some() {
        Some(Completeness::truncated(with_summaries(paging::budget_for_rest(selection, start, &meter))))
    } else {
        Some(Completeness::COMPLETE)
    };
    let mut compile = Compile::new(page, &draft.losses, markdown_tokens + mirrored.tokens + summarised.tokens);
    if let (Some((weighed, _)), Some(Completeness::UNKNOWN)) = (answered, completeness) {
        compile.name_likeliest(page, &draft.losses, &weighed.salience);
    }
    Ok(Fitted {
        compile,
        focus: weighed.map(Weighed::focus).or_else(|| selection.focus.clone()),
        completeness,
        next_cursor: draft.next.map(|next| Cursor::new(selection, next)),
        blocks: piece::blocks_of(draft.pieces),
        sidecars: Sidecars { toc: summarised.sidecars.toc, feed: summarised.sidecars.feed, ..mirrored.sidecars },
        sidecar_truncated: mirrored.was_cut || summarised.was_cut,
        page_changed,
    })
}

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
