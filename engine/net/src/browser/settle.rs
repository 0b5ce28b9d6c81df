//! Deciding when a page has finished building itself.

use std::time::{Duration, Instant};

use serde::Deserialize;

/// Less text than this is a shell that still waits for its content, unless the page is static.
const SOME_TEXT: usize = 200;

/// What `page.js` reports.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Progress {
    /// The parser has not reached the end of the document.
    loading: bool,
    busy: bool,
    /// Nothing, such as a script or a refresh, can add to the page or replace it.
    pub is_static: bool,
    text_length: usize,
    next_timer_ms: Option<f64>,
}

/// How long to wait for each sign that more is coming. The less a page shows, the more it is worth waiting.
struct Patience {
    /// With no such sign, the time without a change.
    quiet: Duration,
    timer: Duration,
    /// A request that takes longer is a long poll or a stream.
    request: Duration,
    overall: Duration,
}

impl Patience {
    const FOR_SHELL: Self = Self {
        quiet: Duration::from_secs(1),
        timer: Duration::from_secs(6),
        request: Duration::from_secs(15),
        overall: Duration::from_secs(15),
    };
    const FOR_CONTENT: Self = Self {
        quiet: Duration::from_millis(50),
        timer: Duration::from_secs(2),
        request: Duration::from_secs(5),
        overall: Duration::from_secs(8),
    };
}

pub(super) struct Settling {
    began: Instant,
    changed: Instant,
    had_content: bool,
    text_length: usize,
}

impl Settling {
    pub fn new(now: Instant) -> Self {
        Self { began: now, changed: now, had_content: false, text_length: 0 }
    }

    pub fn note_activity(&mut self, now: Instant) {
        self.changed = now;
    }

    /// `newest_request` is when the latest unanswered request began.
    pub fn is_done(&mut self, progress: Progress, newest_request: Option<Instant>, now: Instant) -> bool {
        // Half a document is never the page, however long the rest takes.
        if progress.loading {
            *self = Self::new(now);
        }
        let is_shell = progress.text_length < SOME_TEXT && !progress.is_static;
        let patience = if is_shell { Patience::FOR_SHELL } else { Patience::FOR_CONTENT };
        // Content that comes late gets its own time to finish.
        if progress.text_length >= SOME_TEXT && !self.had_content {
            self.began = now;
            self.had_content = true;
        }
        let awaits_timer = progress.next_timer_ms.is_some_and(|ms| ms <= patience.timer.as_millis() as f64);
        let awaits_request = newest_request.is_some_and(|began| now - began < patience.request);
        if progress.busy || awaits_timer || awaits_request || progress.text_length != self.text_length {
            self.changed = now;
            self.text_length = progress.text_length;
        }
        now - self.changed >= patience.quiet || now - self.began >= patience.overall
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time at which a page counts as settled, given its text length and any request's start at each time.
    fn settles_at(next_timer_ms: Option<f64>, page: impl Fn(u64) -> (usize, Option<u64>)) -> u64 {
        let start = Instant::now();
        let at = |ms| start + Duration::from_millis(ms);
        let mut settling = Settling::new(start);
        let done = |ms: &u64| {
            let (text_length, request) = page(*ms);
            settling.is_done(Progress { text_length, next_timer_ms, ..Progress::default() }, request.map(at), at(*ms))
        };
        (0..).step_by(10).find(done).unwrap()
    }

    #[test]
    fn it_waits_for_what_is_coming_and_not_for_what_never_ends() {
        assert_eq!(settles_at(None, |_| (900, None)), 50, "a finished page");
        assert_eq!(settles_at(Some(60_000.0), |_| (900, None)), 50, "a distant timer");
        assert_eq!(settles_at(None, |ms| if ms < 9_000 { (7, Some(0)) } else { (900, None) }), 9_050, "a slow API");
        assert_eq!(settles_at(None, |_| (900, Some(0))), 5_040, "a long poll");
        assert_eq!(settles_at(None, |ms| (900 + ms as usize, None)), 8_000, "a ticker");
        assert_eq!(settles_at(None, |_| (0, None)), 1_000, "an empty page");
    }

    #[test]
    fn a_short_page_is_not_waited_for_if_it_is_static() {
        let start = Instant::now();
        let mut settling = Settling::new(start);
        let progress = Progress { is_static: true, text_length: 7, ..Progress::default() };
        assert!(!settling.is_done(progress, None, start));
        assert!(settling.is_done(progress, None, start + Duration::from_millis(50)));
    }
}
