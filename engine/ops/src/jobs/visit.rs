//! Works through a ledger's queue: many hosts at once, each of them politely.
//!
//! A task leaves the disk only when its host has a free lane, so memory does not grow with the job and a slow host
//! holds up no other.

use std::{cell::Cell, time::Duration};

use fit::rank::Relevance;
use flow::{Failure, Json, Object};
use futures_util::{TryStreamExt, stream};
use serde_json::json;
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{Job, JobError, Ledger, ledger::Lead};
use crate::{
    Toolbox,
    crawl::Site,
    discover::{Link, relevance_of},
};

/// Requests at a time to one host, over all processes.
pub(super) const HOST_ALLOWANCE: u32 = 6;
const HOSTS_AT_ONCE: usize = 256;
const CALLS_AT_ONCE: usize = 64;
const COMMIT_INTERVAL: Duration = Duration::from_millis(250);
/// Tries of a URL that the host asks us to come back for.
const TRIES: u32 = 3;
/// A host that asks for a longer pause is not contacted again by this run.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// Blocks on the ledger between calls, so it needs a thread of its own.
pub(super) async fn visit_all(job: &Job, ledger: &Ledger, stop: &CancellationToken) -> Result<(), JobError> {
    let calls = Semaphore::new(CALLS_AT_ONCE);
    let hosts = stream::try_unfold(None, async |last: Option<String>| {
        Ok(ledger.next_host(last.as_deref())?.map(|(name, spread)| ((name.clone(), spread), Some(name))))
    });
    let visits = hosts.try_for_each_concurrent(HOSTS_AT_ONCE, async |(name, spread)| {
        let host =
            Host { job, calls: &calls, spread, next_turn: Cell::new(Instant::now()), closed_until: Cell::new(None) };
        let tasks =
            stream::try_unfold(0, async |last| Ok(ledger.next_task(&name, last)?.map(|task| (task.clone(), task.0))));
        let lanes = (HOST_ALLOWANCE / spread).max(1) as usize;
        tasks
            .try_for_each_concurrent(lanes, async |(id, url, depth)| {
                let mut reply = host.visit(&url).await;
                let leads = match &job.site {
                    Some(site) => take_leads(site, &mut reply, depth + 1).await.unwrap_or_default(),
                    None => Vec::new(),
                };
                ledger.record(id, &reply, leads)
            })
            .await
    });
    let commits = async {
        loop {
            sleep(COMMIT_INTERVAL).await;
            ledger.commit()?;
        }
    };
    tokio::select! {
        visited = visits => visited.and_then(|()| ledger.commit()),
        failed = commits => failed,
        () = stop.cancelled() => ledger.commit().and(Err(JobError::Interrupted)),
    }
}

/// Moves the page's links out of its reply, and scores those that may be followed.
async fn take_leads(site: &Site, reply: &mut Object, depth: u32) -> Option<Vec<Lead>> {
    let links = serde_json::from_value(reply.shift_remove("links")?).ok()?;
    let url = |name| Url::parse(reply["url"][name].as_str()?).ok();
    let links = site.leads(&url("url")?, &url("finalUrl")?, links, None).await;
    // Coverage, unlike the score, can be compared between pages.
    let relevance = relevance_of(&links, site.focus.as_deref().unwrap_or_default());
    let lead =
        |(link, relevance): (Link, Relevance)| Lead { url: link.url.into(), depth, score: relevance.coverage.into() };
    Some(links.into_iter().zip(relevance).map(lead).collect())
}

struct Host<'a> {
    job: &'a Job,
    calls: &'a Semaphore,
    spread: u32,
    /// No request starts before this.
    next_turn: Cell<Instant>,
    closed_until: Cell<Option<Instant>>,
}

impl Host<'_> {
    async fn visit(&self, url: &str) -> Object {
        let Job { toolbox, tool, arguments, caller, site } = self.job;
        let mut arguments = arguments.clone();
        arguments.insert("url".into(), url.into());
        let gap = site.as_ref().map_or(Duration::ZERO, |site| site.delay() * self.spread);
        let mut tries = 0;
        loop {
            let _call = loop {
                self.wait_for_turn().await;
                let call = self.calls.acquire().await;
                // Another lane may have been told to pause, or have taken the turn, in the meantime.
                if self.next_turn.get() <= Instant::now() {
                    break call;
                }
            };
            if let Some(wait) = self.closed_until.get().and_then(|until| until.checked_duration_since(Instant::now())) {
                return not_asked(url, wait);
            }
            self.next_turn.set(Instant::now() + gap);
            let reply = toolbox.call(tool, arguments.clone(), caller.clone(), None).await;
            tries += 1;
            match reply.get("failure").and_then(|failure| pause_after(failure, tries)) {
                Some(pause) if pause > LONGEST_PAUSE => self.closed_until.set(Some(Instant::now() + pause)),
                Some(pause) => {
                    self.next_turn.set(self.next_turn.get().max(Instant::now() + pause));
                    if tries < TRIES {
                        continue;
                    }
                }
                None => {}
            }
            return reply;
        }
    }

    async fn wait_for_turn(&self) {
        // Even a sleep of no length would wait for the timer's next tick.
        if self.next_turn.get() > Instant::now() {
            sleep_until(self.next_turn.get()).await;
        }
    }
}

/// What `Retry-After` asks for; after a 429 that does not say, a second for each try so far.
fn pause_after(failure: &Json, tries: u32) -> Option<Duration> {
    const A_YEAR: u64 = 365 * 24 * 3600;
    let asked = failure["retryAfterS"].as_u64().map(|seconds| seconds.min(A_YEAR));
    asked.or((failure["code"] == "http_429").then_some(tries.into())).map(Duration::from_secs)
}

fn not_asked(url: &str, wait: Duration) -> Object {
    let message = format!("Not requested: the host asked for a pause of more than {} s", LONGEST_PAUSE.as_secs());
    let failure = Failure::new("http_429", message).retryable().detail("retryAfterS", wait.as_secs() + 1);
    Toolbox::failure_reply(failure.field("url", json!({ "url": url })))
}
