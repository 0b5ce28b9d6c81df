//! How fast a host is asked, and which failures are tried again.

use std::time::Duration;

use codes::Code;
use tokio::time::Instant;

use crate::Json;

/// Requests at a time to one host, over all processes: what browsers allow themselves.
pub const MAX_REQUESTS_PER_HOST: u32 = 6;
/// Tries of one URL in a run. With the pauses between them they outlast an outage of about eight seconds.
pub const MAX_TRIES: u32 = 6;
/// A timeout has cost a whole deadline, so it uses up this many tries.
const TRIES_PER_TIMEOUT: u32 = 3;
/// The pause after a failure. It doubles for as long as the host gives no answer.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The least pause after a 429 that does not say how long to wait.
const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(1);
/// Pauses in a row, 32 seconds in all, after which the next failure makes us give up on the host.
const MAX_PAUSES: u32 = 7;
/// We give up on a host whose `Retry-After` is longer than this.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);
/// A host has slowed down when an answer takes this many times its quickest, and the allowance on top.
const SLOWDOWN_FACTOR: u32 = 3;
const SLOWDOWN_ALLOWANCE: Duration = Duration::from_millis(300);
const MAX_SLOWDOWN_GAP: Duration = Duration::from_secs(10);

/// A failure that may pass.
#[derive(Clone, Debug)]
pub struct Setback {
    pub code: Code,
    pub retry_after: Option<Duration>,
}

impl Setback {
    /// Reads the `failure` of a reply.
    pub fn of(failure: &Json) -> Option<Self> {
        let code: Code = failure["code"].as_str()?.parse().ok()?;
        let may_pass = match code {
            // A bot check often comes with a 503.
            Code::CaptchaOrChallenge => false,
            // Every name fails to resolve while this machine is offline.
            Code::DnsError => true,
            Code::Http(500..600) => true,
            _ => failure["retryable"] == true,
        };
        if !may_pass {
            return None;
        }
        Some(Self { code, retry_after: failure["retryAfterS"].as_u64().map(Duration::from_secs) })
    }

    /// How many of a URL's [`MAX_TRIES`] it uses up.
    pub fn tries(&self) -> u32 {
        if self.code == Code::Timeout { TRIES_PER_TIMEOUT } else { 1 }
    }

    pub(crate) fn asks_for_too_long(&self) -> bool {
        self.retry_after.is_some_and(|pause| pause > MAX_RETRY_AFTER)
    }

    fn least_pause(&self) -> Duration {
        match self.retry_after {
            Some(pause) => pause,
            None if self.code == Code::Http(429) => RATE_LIMIT_PAUSE,
            None => Duration::ZERO,
        }
    }
}

/// The pause that follows `earlier` pauses in a row.
pub(crate) fn backoff(earlier: u32) -> Duration {
    FIRST_PAUSE * 2_u32.pow(earlier)
}

/// When one host may be asked next.
#[derive(Clone, Debug)]
pub struct Pace {
    next_turn: Instant,
    /// Pauses since the host last answered.
    pauses: u32,
    last_pause_began: Option<Instant>,
    given_up: Option<Setback>,
    quickest: Option<Duration>,
}

impl Default for Pace {
    fn default() -> Self {
        Self { next_turn: Instant::now(), pauses: 0, last_pause_began: None, given_up: None, quickest: None }
    }
}

impl Pace {
    /// No request starts before this.
    pub fn next_turn(&self) -> Instant {
        self.next_turn
    }

    /// The failure that made us give up on the host.
    pub fn given_up(&self) -> Option<&Setback> {
        self.given_up.as_ref()
    }

    /// Puts the next turn at least this far from now.
    pub fn leave_gap(&mut self, gap: Duration) {
        self.next_turn = self.next_turn.max(Instant::now() + gap);
    }

    /// The host gave a page, or a refusal that will not pass.
    pub fn answered(&mut self) {
        self.pauses = 0;
    }

    /// An answer took this long. A host that has slowed down gets a gap as long as the delay that it has added.
    pub fn took(&mut self, latency: Duration) {
        let quickest = self.quickest.map_or(latency, |quickest| quickest.min(latency));
        self.quickest = Some(quickest);
        self.leave_gap(latency.saturating_sub(quickest * SLOWDOWN_FACTOR + SLOWDOWN_ALLOWANCE).min(MAX_SLOWDOWN_GAP));
    }

    /// Pauses the host, after the failure of a request that began at `started`.
    pub fn failed(&mut self, setback: &Setback, started: Instant) {
        // Requests that fail together make one pause.
        let is_news = self.last_pause_began.is_none_or(|began| began < started);
        if setback.asks_for_too_long() || (is_news && self.pauses == MAX_PAUSES) {
            self.given_up.get_or_insert_with(|| setback.clone());
            return;
        }
        if is_news {
            self.last_pause_began = Some(Instant::now());
            self.leave_gap(backoff(self.pauses));
            self.pauses += 1;
        }
        self.leave_gap(setback.least_pause());
    }

    /// Forgets the failures so far, which may have been those of a few broken pages. What the host asked for stands.
    pub(crate) fn start_afresh(&mut self) {
        self.pauses = 0;
        self.given_up.take_if(|setback| !setback.asks_for_too_long());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn bad_gateway() -> Setback {
        Setback::of(&json!({ "code": "http_502" })).unwrap()
    }

    fn fail_anew(pace: &mut Pace) {
        pace.failed(&bad_gateway(), Instant::now() + Duration::from_secs(1));
    }

    #[test]
    fn only_failures_that_may_pass_are_setbacks() {
        let passes = |code, retryable| Setback::of(&json!({ "code": code, "retryable": retryable })).is_some();
        assert!(passes("http_522", false) && passes("dns_error", false) && passes("timeout", true));
        assert!(!passes("http_404", false) && !passes("captcha_or_challenge", true));
    }

    #[test]
    fn requests_that_fail_together_make_one_pause() {
        let mut pace = Pace::default();
        let started = Instant::now();
        for _ in 0..20 {
            pace.failed(&bad_gateway(), started);
        }
        assert_eq!(pace.pauses, 1);
    }

    #[test]
    fn only_a_host_that_has_slowed_down_gets_a_gap() {
        let mut pace = Pace::default();
        pace.took(Duration::from_secs(1));
        pace.took(Duration::from_secs(3));
        assert!(pace.next_turn() <= Instant::now());
        let before = Instant::now();
        pace.took(Duration::from_secs(9));
        assert!(pace.next_turn() >= before + Duration::from_secs(5));
    }

    #[test]
    fn a_host_is_given_up_only_if_it_never_answers() {
        let mut pace = Pace::default();
        for _ in 0..3 {
            pace.answered();
            (0..MAX_PAUSES).for_each(|_| fail_anew(&mut pace));
            assert!(pace.given_up().is_none());
        }
        fail_anew(&mut pace);
        assert!(pace.given_up().is_some());
    }
}
