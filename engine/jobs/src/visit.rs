//! Works through a ledger's queue: many hosts at once, each of them politely.
//!
//! A task leaves the disk only when its host has a free lane, so memory does not grow with the job and a slow host
//! holds up no other. Each host's URLs are tried once, and then those that failed in passing are tried again.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use futures_util::{TryStreamExt, stream};
use serde_json::json;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, sleep_until},
};

use crate::{
    JobError, Object, Task, Writer,
    crawl::{Report, Site},
    ledger::{Held, Queued, Row},
    pace::{MAX_REQUESTS_PER_HOST, MAX_TRIES, Pace, Setback},
};

/// More than there are visits, so that hosts which are pausing leave enough that are not.
const MAX_HOSTS_AT_ONCE: usize = 256;
/// Bounds the pages that a process holds in memory.
const MAX_VISITS_AT_ONCE: usize = 64;

/// What became of a URL.
pub struct Visit {
    /// The row: `{ok, …}`, with a `failure` if it is not ok.
    pub reply: Object,
    /// In a crawl, for a page that was read.
    pub report: Option<Report>,
}

/// Visits everything in the ledger's queue with `visit`, which is given a URL and its depth. Gives the number of hosts
/// that it gave up on.
///
/// It blocks on the ledger between visits, so it needs a thread of its own.
pub async fn visit_queue(writer: &Writer, visit: &impl AsyncFn(&str, u32) -> Visit) -> Result<u32, JobError> {
    Visitor::new(writer, visit, None).run().await
}

pub(crate) struct Visitor<'a, V> {
    writer: &'a Writer,
    visit: &'a V,
    /// A crawl's site has one pace, under all its names and from round to round.
    crawl: Option<(&'a Site, RefCell<Pace>)>,
    slots: Semaphore,
    /// Then every failure is final, since another try would get the same record.
    is_replay: bool,
}

/// One host, while its queue is worked through.
struct Host<'a> {
    name: &'a str,
    pace: &'a RefCell<Pace>,
    /// This process's part of the requests at a time that the host may get.
    lanes: usize,
    has_answered: Cell<bool>,
}

impl<'a, V: AsyncFn(&str, u32) -> Visit> Visitor<'a, V> {
    pub fn new(writer: &'a Writer, visit: &'a V, site: Option<&'a Site>) -> Self {
        let crawl = site.map(|site| (site, RefCell::default()));
        Self { writer, visit, crawl, slots: Semaphore::new(MAX_VISITS_AT_ONCE), is_replay: false }
    }

    pub fn replaying(self, is_replay: bool) -> Self {
        Self { is_replay, ..self }
    }

    /// Gives the number of hosts that it gave up on.
    pub async fn run(&self) -> Result<u32, JobError> {
        let given_up = Cell::new(0);
        let hosts = stream::try_unfold(None, async |last: Option<String>| {
            let next = self.writer.ledger().next_host(last.as_deref())?;
            Ok(next.map(|(name, spread)| ((name.clone(), spread), Some(name))))
        });
        let visits = hosts.try_for_each_concurrent(MAX_HOSTS_AT_ONCE, async |(name, spread)| {
            if self.work_through(&name, spread).await? {
                given_up.set(given_up.get() + 1);
            }
            Ok::<_, JobError>(())
        });
        self.writer.committing(visits).await?;
        Ok(given_up.get())
    }

    /// The least time between two visits. Processes that share a host each wait for the others' turns too.
    fn gap(&self, spread: u32) -> Duration {
        self.crawl.as_ref().map_or(Duration::ZERO, |(site, _)| site.delay() * spread)
    }

    /// Says whether it gave up on the host. A host that only has some broken pages is not given up.
    async fn work_through(&self, name: &str, spread: u32) -> Result<bool, JobError> {
        let own_pace = RefCell::default();
        let pace = self.crawl.as_ref().map_or(&own_pace, |(_, pace)| pace);
        let lanes = if self.gap(spread).is_zero() { (MAX_REQUESTS_PER_HOST / spread).max(1) as usize } else { 1 };
        let host = Host { name, pace, lanes, has_answered: Cell::new(false) };

        let fresh = self.pass(&host, 0).await?;
        let has_skipped = fresh.skipped > 0;
        for tries in 1..MAX_TRIES {
            self.pass(&host, tries).await?;
        }

        let mut pace = pace.borrow_mut();
        let was_silent = fresh.visited > 0 && !host.has_answered.get();
        let gave_up = pace.given_up().filter(|last| has_skipped || was_silent || last.asks_for_too_long());
        if let Some(last) = gave_up {
            tracing::warn!("gave up on {name} after {}", last.code);
            return Ok(true);
        }
        pace.start_afresh();
        Ok(has_skipped)
    }

    /// Goes once through the host's tasks that have used up exactly `tries`.
    async fn pass(&self, host: &Host<'_>, tries: u32) -> Result<Tally, JobError> {
        let ledger = self.writer.ledger();
        let tally = RefCell::new(Tally::default());
        let tasks = stream::try_unfold(0, async |last| {
            let next = ledger.next_task(host.name, tries, last)?;
            Ok(next.map(|queued| {
                let id = queued.id;
                (queued, id)
            }))
        });
        let visits = tasks.try_for_each_concurrent(host.lanes, async |queued| {
            match self.take_turn(host).await {
                Ok(_slot) => {
                    tally.borrow_mut().visited += 1;
                    self.try_once(host, queued).await?;
                }
                Err(last) if tries == 0 => {
                    tally.borrow_mut().skipped += 1;
                    let row = Row::new(not_requested(&queued.task, &last), queued.task.input());
                    ledger.hold(queued.id, &row.line, Held::Skipped)?;
                    // Other hosts go on meanwhile.
                    tokio::task::yield_now().await;
                }
                // It keeps the row of its last try.
                Err(_) => {}
            }
            Ok::<_, JobError>(())
        });
        visits.await?;
        Ok(tally.take())
    }

    /// Waits until the host may be asked. It fails with the setback that made us give up on the host.
    async fn take_turn(&self, host: &Host<'_>) -> Result<SemaphorePermit<'_>, Setback> {
        loop {
            let slot = self.slots.acquire().await.expect("the semaphore is never closed");
            if let Some(last) = host.pace.borrow().given_up() {
                return Err(last.clone());
            }
            let turn = host.pace.borrow().next_turn();
            if turn <= Instant::now() {
                return Ok(slot);
            }
            drop(slot);
            sleep_until(turn).await;
        }
    }

    async fn try_once(&self, host: &Host<'_>, Queued { id, tries, task }: Queued) -> Result<(), JobError> {
        let ledger = self.writer.ledger();
        let started = Instant::now();
        let Visit { reply, report } = (self.visit)(&task.url, task.depth).await;
        host.pace.borrow_mut().leave_gap(self.gap(task.spread));
        let setback = reply.get("failure").and_then(Setback::of);
        let row = Row::new(reply, task.input());
        if !self.is_replay
            && let Some(setback) = setback
        {
            host.pace.borrow_mut().failed(&setback, started);
            return ledger.hold(id, &row.line, Held::Failing { tries: tries + setback.tries() });
        }
        host.pace.borrow_mut().answered();
        host.has_answered.set(true);
        if self.crawl.is_some() {
            let report = report.unwrap_or_else(|| Report::failure(task.url.clone(), task.depth));
            return ledger.hold(id, &row.line, Held::Staged(&report));
        }
        self.writer.record(id, &row)
    }
}

#[derive(Default)]
struct Tally {
    visited: u32,
    skipped: u32,
}

fn not_requested(task: &Task, last: &Setback) -> Object {
    let mut failure = json!({
        "code": last.code,
        "message": format!("Not requested: the job gave up on this host after {}", last.code),
        "retryable": true,
    });
    if let Some(pause) = last.retry_after {
        failure["retryAfterS"] = pause.as_secs().into();
    }
    let decision = json!({ "action": "retry_later", "reason": "Ask for this URL again once its host is back." });
    Object::from_iter([
        ("ok".to_owned(), false.into()),
        ("failure".to_owned(), failure),
        ("url".to_owned(), json!({ "url": task.input()["url"] })),
        ("agentMeta".to_owned(), json!({ "decisions": [decision] })),
    ])
}
