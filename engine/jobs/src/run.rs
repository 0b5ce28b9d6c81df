//! A job from its start to its end. Every process of a cluster runs the same steps, and they meet at each exchange.
//!
//! Each step keeps what it gets in the ledger and ignores what is already there, so a rerun simply starts at the top.

use std::{io, path::PathBuf, sync::Arc};

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::{
    Cluster, Description, JobError, Ledger, Object, SavedPages, Task, Visit, Writer,
    cluster::{LEADER, Mesh, Peers},
    crawl::{Frontier, Limits, Order, Report, Site, Stop},
    error::outcome_of,
    pace::MAX_REQUESTS_PER_HOST,
    visit::Visitor,
};

/// How much of a list is in memory at a time.
const TASKS_PER_EXCHANGE: usize = 5000;
/// A crawl waits for the slowest page of each round, and holds a round's links in memory. This balances the two.
const PAGES_PER_ROUND: u32 = 200;

pub enum Work {
    /// Only the first process reads it.
    List {
        path: PathBuf,
        tasks: Box<dyn Iterator<Item = io::Result<Task>> + Send>,
    },
    Crawl {
        site: Arc<Site>,
        limits: Limits,
    },
    Saved(SavedPages),
}

pub struct Job {
    pub description: Description,
    pub work: Work,
    pub ledger: Ledger,
    pub cluster: Option<Cluster>,
    /// Its answers come from a recording, so nothing is tried twice.
    pub is_replay: bool,
    pub stop: CancellationToken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    EveryUrlTried,
    /// Some process of the job did.
    GaveUpOnAHost,
}

impl Job {
    /// Runs this process's share to its end. `visit` is given each URL, and its depth in a crawl.
    pub async fn run(self, visit: impl AsyncFn(&str, u32) -> Visit + Send + 'static) -> Result<Ending, JobError> {
        let Self { description, work, ledger, cluster, is_replay, stop } = self;
        ledger.describe(&description, &[])?;
        let writer = ledger.claim()?;
        let peers = match cluster {
            Some(cluster) => {
                stop.run_until_cancelled(cluster.join(&description)).await.ok_or(JobError::Interrupted)??
            }
            None => Peers::alone(),
        };
        let runtime = Handle::current();
        let share = tokio::task::spawn_blocking(move || {
            let mut mesh = Mesh::new(peers, stop, runtime)?;
            let ending = match work {
                Work::List { path, tasks } => {
                    share_out(
                        tasks.map(|task| task.map_err(|cause| JobError::file(&path)(cause))),
                        &ledger,
                        &mut mesh,
                    )?;
                    visit_queue(&Visitor::new(&writer, &visit, None).replaying(is_replay), &writer, &mut mesh)?
                }
                Work::Crawl { site, limits } => {
                    let visitor = Visitor::new(&writer, &visit, Some(&site)).replaying(is_replay);
                    crawl(&site, limits, &visitor, &writer, &mut mesh)?
                }
                Work::Saved(mut pages) => {
                    pages.share_out(&ledger, &mut mesh)?;
                    unless_stopped(pages.read_all(&writer), &writer, &mesh)?;
                    Ending::EveryUrlTried
                }
            };
            writer.finish()?;
            mesh.leave()?;
            Ok(ending)
        });
        outcome_of(share).await
    }
}

/// Puts each task of the leader's list in the ledger of the process that owns it.
fn share_out(
    mut list: impl Iterator<Item = Result<Task, JobError>>,
    ledger: &Ledger,
    mesh: &mut Mesh,
) -> Result<(), JobError> {
    loop {
        let mut tasks = Vec::new();
        if mesh.is_leader() {
            tasks = list.by_ref().take(TASKS_PER_EXCHANGE).collect::<Result<_, _>>()?;
        }
        if !mesh.any(!tasks.is_empty())? {
            return Ok(());
        }
        if !tasks.is_empty() {
            // A list of one host is spread by URL, or one process would do all of it.
            let spread = ledger.settle_spread(if has_one_host(&tasks) { widest_spread(mesh) } else { 1 })?;
            tasks.iter_mut().for_each(|task| task.spread = spread);
        }
        send_to_owners(tasks, ledger, mesh)?;
    }
}

fn has_one_host(tasks: &[Task]) -> bool {
    let mut hosts = tasks.iter().map(|task| &task.host).filter(|host| !host.is_empty());
    hosts.next().is_some_and(|first| hosts.all(|host| host == first))
}

/// Each process that shares a host needs at least one of its lanes.
fn widest_spread(mesh: &Mesh) -> u32 {
    MAX_REQUESTS_PER_HOST.min(mesh.processes() as u32)
}

fn send_to_owners(tasks: Vec<Task>, ledger: &Ledger, mesh: &mut Mesh) -> Result<(), JobError> {
    let processes = mesh.processes();
    let own = mesh.exchange(tasks.into_iter().map(|task| (task.owner(processes), task)))?;
    ledger.add(&own)
}

/// Visits this process's queue, and waits until the others have visited theirs.
fn visit_queue<V: AsyncFn(&str, u32) -> Visit>(
    visitor: &Visitor<V>,
    writer: &Writer,
    mesh: &mut Mesh,
) -> Result<Ending, JobError> {
    let hosts_given_up = unless_stopped(visitor.run(), writer, mesh)?;
    Ok(if mesh.any(hosts_given_up > 0)? { Ending::GaveUpOnAHost } else { Ending::EveryUrlTried })
}

fn unless_stopped<T>(
    work: impl Future<Output = Result<T, JobError>>,
    writer: &Writer,
    mesh: &Mesh,
) -> Result<T, JobError> {
    mesh.block_on(work).or_else(|stopped| {
        // What has been read is kept.
        writer.commit()?;
        Err(stopped)
    })?
}

/// In each round the leader's frontier gives out links, their owners visit them, and the frontier says which of the
/// rows to keep.
fn crawl<V: AsyncFn(&str, u32) -> Visit>(
    site: &Site,
    limits: Limits,
    visitor: &Visitor<V>,
    writer: &Writer,
    mesh: &mut Mesh,
) -> Result<Ending, JobError> {
    let ledger = writer.ledger();
    let mut frontier = None;
    if mesh.is_leader() {
        frontier = Some(Frontier::open(ledger.store().clone(), site.seed(), Order::BreadthFirst, limits)?);
    }
    // The first round has no links of its own. It finishes what an earlier run left, whose links may come next.
    let mut round = Vec::new();
    loop {
        let spread = widest_spread(mesh);
        send_to_owners(round.iter().map(|stop| task_for(stop, spread)).collect(), ledger, mesh)?;
        let ending = visit_queue(visitor, writer, mesh)?;
        settle(frontier.as_mut(), &round, writer, mesh)?;
        if ending == Ending::GaveUpOnAHost {
            return Ok(ending);
        }
        if let Some(frontier) = &mut frontier {
            round = frontier.next_round(PAGES_PER_ROUND)?;
        }
        if !mesh.any(!round.is_empty())? {
            return Ok(ending);
        }
    }
}

fn task_for(stop: &Stop, spread: u32) -> Task {
    let mut details = Object::from_iter([("depth".to_owned(), stop.depth.into())]);
    if let Some(parent) = &stop.parent {
        details.insert("parent".into(), parent.as_str().into());
    }
    Task { spread, depth: stop.depth, ..Task::new(stop.url.to_string(), Some(&stop.url), details) }
}

/// Sends the staged reports to the frontier, and writes the rows that it keeps.
fn settle(frontier: Option<&mut Frontier>, round: &[Stop], writer: &Writer, mesh: &mut Mesh) -> Result<(), JobError> {
    let ledger = writer.ledger();
    let process = mesh.process();
    // No process may act on news that a power cut could take back from its sender.
    ledger.sync()?;
    let staged = ledger.reports()?.into_iter().map(|(id, report)| (LEADER, ((process, id), report)));
    let (senders, reports): (Vec<(usize, i64)>, Vec<Report>) = mesh.exchange(staged)?.into_iter().unzip();
    let mut keep = Vec::new();
    if let Some(frontier) = frontier {
        keep = frontier.settle(round, &reports)?;
        ledger.sync()?;
    }
    let verdicts = senders.into_iter().zip(keep).map(|((sender, id), keep)| (sender, (id, keep)));
    writer.publish(&mesh.exchange(verdicts)?)
}
