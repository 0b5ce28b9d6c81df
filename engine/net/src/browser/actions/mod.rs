//! Doing a caller's actions on a page, one each time that it has settled.

mod action;
mod perform;
mod report;

use std::time::{Duration, Instant};

pub use self::action::Action;
pub(super) use self::perform::{Effect, perform};
pub use self::report::{Miss, Reason, Report};

/// What a page needs beside `page.js` for actions to be done on it.
pub(super) const SCRIPT: &str = concat!(
    include_str!("rows.js"),
    include_str!("targets.js"),
    include_str!("changes.js"),
    include_str!("workers.js")
);

/// An endless list is followed for this many rounds of loading, or this long.
const MAX_SCROLL_ROUNDS: u32 = 30;
const MAX_SCROLL_TIME: Duration = Duration::from_secs(15);

/// A visit's way through its actions.
pub(super) struct Sequence<'a> {
    actions: &'a [Action],
    /// How many have begun.
    begun: usize,
    /// What the latest action has yet to do, once the page has settled.
    rest: Option<Action>,
    rounds: u32,
    began: Instant,
    pub report: Report,
}

impl<'a> Sequence<'a> {
    pub fn new(actions: &'a [Action]) -> Self {
        Self { actions, begun: 0, rest: None, rounds: 0, began: Instant::now(), report: Report::default() }
    }

    pub fn has_begun(&self) -> bool {
        self.begun > 0
    }

    /// What to do now that the page has settled. `None` when it is time to read it.
    pub fn next(&mut self) -> Option<Action> {
        if self.report.failure.is_some() {
            return None;
        }
        if let Some(rest) = self.rest.take() {
            self.rounds += 1;
            return Some(rest);
        }
        let action = self.actions.get(self.begun)?;
        self.begun += 1;
        self.rounds = 1;
        self.began = Instant::now();
        Some(action.clone())
    }

    pub fn note(&mut self, effect: Effect) {
        match effect {
            Effect::Done => {}
            Effect::Then(Action::Scroll)
                if self.rounds >= MAX_SCROLL_ROUNDS || self.began.elapsed() > MAX_SCROLL_TIME =>
            {
                self.report.scroll_was_cut = true;
            }
            Effect::Then(rest) => self.rest = Some(rest),
            Effect::Missed(miss) => _ = self.report.failure.get_or_insert((self.begun - 1, miss)),
        }
    }

    /// The visit may have ended early, at a file or an error status.
    pub fn finish(mut self) -> Report {
        if self.begun < self.actions.len() {
            self.report.failure.get_or_insert((self.begun, Reason::NotAPage.into()));
        }
        self.report
    }
}
