//! The task that fetches a site's pages into its index, in rounds of the one frontier.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use flow::{Code, Failure};
use futures_util::future::join_all;
use index::{Change, Failed, Index};
use jobs::{
    crawl::{Frontier, Lead, Limits, Order, Report, Stop, is_within},
    pace::{MAX_REQUESTS_PER_HOST, MAX_TRIES, Pace, Setback},
};
use net::Endpoint;
use store::StoreError;
use tokio::{
    task::JoinHandle,
    time::{Instant, sleep_until, timeout},
};
use url::Url;

use super::{
    handle::{SiteIndex, removed_failure},
    listing::{Discovered, discover},
    pass::{Demand, Pass, Stopped, now_ms},
    root::{Start, folder_reached},
    visit::{Reader, Visited},
};
use crate::reply::net_failure;

/// How long the crawl waits for llms.txt and the sitemaps before it goes on beside them.
const LISTING_WAIT: Duration = Duration::from_secs(2);
/// Only the best links of a huge page or sitemap are remembered: this many for each page that may be read.
const MAX_LEADS_PER_PAGE_READ: usize = 10;
/// The share of the size cap that the pages of one site may take. Their vectors need the rest.
const MAX_SHARE_OF_CAP: f64 = 0.75;
/// The score of a page that a caller named, above that of any link.
const NAMED_SCORE: f64 = 2.0;

/// Does what `demand` needs. The caller holds the index's duty to crawl.
///
/// An index that has pages outlasts a failure, and notes it. One that has none is removed.
pub(super) async fn crawl(site: &SiteIndex, demand: Demand, start: Option<Start>) -> Result<(), Failure> {
    let site = site.for_task().await?;
    let outcome = async { Crawler::new(site.clone(), demand, start).await?.run().await }.await;
    let Err(failure) = &outcome else { return outcome };
    let cause = failure.to_string();
    let shelf = site.shelf().clone();
    let note = move |index: &Index| match index.fact::<Pass>(Pass::FACT)? {
        Some(pass) if index.counts()?.pages > 0 => {
            index.set_fact(Pass::FACT, &Pass { stopped: Some(Stopped { at_ms: now_ms(), cause }), ..pass })
        }
        _ => shelf.discard(index),
    };
    site.work(note).await?;
    outcome
}

/// From here on, other processes see that the pass is under way.
async fn open_frontier(site: &SiteIndex, mut pass: Pass, named: Url, is_refresh: bool) -> Result<Frontier, Failure> {
    site.work(move |index| {
        let limits = Limits { max_pages: pass.max_pages, max_depth: u32::MAX };
        let mut frontier = Frontier::open(index.store(), &pass.seed, Order::BestFirst, limits)?;
        frontier.offer(&[Lead { url: named, score: NAMED_SCORE }], 0)?;
        if is_refresh {
            frontier.revisit()?;
            index.forget_failures()?;
        }
        pass.save(index, &frontier)?;
        Ok(frontier)
    })
    .await
}

struct Crawler {
    site: SiteIndex,
    reader: Reader,
    pass: Pass,
    frontier: Arc<Mutex<Frontier>>,
    pace: Pace,
    /// The site has given this task a page.
    has_answered: bool,
    /// The outcome of a page that was read before its round.
    ahead: Option<(Url, Result<Visited, Failure>)>,
    listing: Option<JoinHandle<Discovered>>,
    /// Each page's `lastmod` in the sitemaps.
    modified: HashMap<Url, String>,
    /// What to report if no page at all can be read.
    first_failure: Option<Failure>,
}

impl Crawler {
    async fn new(site: SiteIndex, demand: Demand, start: Option<Start>) -> Result<Self, Failure> {
        let (stored, pages) = site.work(|index| Ok((index.fact::<Pass>(Pass::FACT)?, index.counts()?.pages))).await?;
        let mut pass = stored.unwrap_or_else(|| Pass::first(site.root(), &demand));
        let is_refresh = pass.is_too_old(&demand);
        let needs_listing = is_refresh || !pass.is_done;
        pass.take_up(&demand);
        let frontier = open_frontier(&site, pass.clone(), demand.url.clone(), is_refresh).await?;
        let (reader, ahead) = match start {
            Some(Start { reader, page }) if pass.seed == demand.url => (reader, Some(page)),
            start => {
                let reader = Reader::open(&pass.seed, demand.focus, site.toolbox.clone(), site.caller.clone()).await?;
                (reader, start.map(|start| start.page))
            }
        };
        let mut crawler = Self {
            frontier: Arc::new(Mutex::new(frontier)),
            site,
            reader,
            pass,
            pace: Pace::default(),
            has_answered: false,
            ahead: ahead.map(|page| (demand.url, Ok(page))),
            listing: None,
            modified: HashMap::new(),
            first_failure: None,
        };
        if (is_refresh || pages == 0) && crawler.pass.seed == *crawler.site.root() {
            crawler.follow_root().await?;
        }
        crawler.confine().await?;
        crawler.save().await?;
        if needs_listing {
            crawler.listing = Some(tokio::spawn(discover(crawler.reader.clone(), crawler.pass.folder.clone())));
        }
        Ok(crawler)
    }

    /// Reads the root first, since the pages are wherever it redirects to.
    async fn follow_root(&mut self) -> Result<(), Failure> {
        let root = self.site.root().clone();
        let known = self.site.work(|index| index.known(index.root())).await?;
        let outcome = self.reader.visit(&root, 0, known, None).await;
        if let Ok(Visited { report, .. }) = &outcome
            && report.page.as_ref().is_some_and(|page| !is_within(&self.pass.folder, &page.reached))
        {
            self.pass.folder = folder_reached(&root, report);
        }
        self.ahead = Some((root, outcome));
        Ok(())
    }

    async fn confine(&mut self) -> Result<(), Failure> {
        let folder = &self.pass.folder;
        self.reader.site.confine_to(folder);
        if let Some((_, Ok(page))) = &mut self.ahead {
            page.report.leads.retain(|lead| is_within(folder, &lead.url));
        }
        let endpoint = Endpoint::of(folder).map_err(net_failure)?;
        let net = &self.site.toolbox.services.net;
        if net.check_private(&endpoint, self.site.caller.grant_for(folder).as_ref()).is_ok() {
            self.pass.is_private |= net.is_private(&endpoint).await;
        }
        Ok(())
    }

    async fn run(&mut self) -> Result<(), Failure> {
        if self.ahead.is_some() {
            let first = self.next_round(1).await?;
            self.visit_round(first).await?;
        }
        // Its requests and those for pages must not run together under a `Crawl-delay`.
        let has_delay = !self.reader.site.delay().is_zero();
        self.take_listing(if has_delay { Duration::MAX } else { LISTING_WAIT }).await?;
        let width = if has_delay { 1 } else { MAX_REQUESTS_PER_HOST };
        while !self.pass.is_full {
            self.take_listing(Duration::ZERO).await?;
            let round = self.next_round(width).await?;
            if let Some(last) = self.pace.given_up() {
                // A site that only has some broken pages has been read as far as it can be.
                if self.has_answered && round.iter().all(|&(_, tries)| tries > 0) {
                    break;
                }
                return Err(Failure::new(last.code, "The site has stopped answering").retryable());
            }
            match (round.is_empty(), &self.listing) {
                (false, _) => self.visit_round(round).await?,
                (true, Some(_)) => self.take_listing(Duration::MAX).await?,
                (true, None) => break,
            }
        }
        if self.site.work(Index::counts).await?.pages == 0 {
            return Err(self.first_failure.take().unwrap_or_else(|| Failure::internal("No page was visited")));
        }
        self.pass.is_done = true;
        self.pass.fresh_ms = self.pass.began_ms;
        self.save().await
    }

    async fn take_listing(&mut self, patience: Duration) -> Result<(), Failure> {
        let Some(listing) = &mut self.listing else { return Ok(()) };
        let Ok(discovered) = timeout(patience, listing).await else { return Ok(()) };
        self.listing = None;
        let Discovered { mut leads, modified, is_partial } = discovered.map_err(Failure::internal)?;
        self.modified = modified;
        self.pass.is_sitemap_partial = is_partial;
        self.keep_best(&mut leads);
        self.with_frontier(move |frontier| frontier.offer(&leads, 1)).await
    }

    /// Links that were never tried, or else those whose failure may pass. Each comes with the tries it has used up.
    async fn next_round(&self, width: u32) -> Result<Vec<(Stop, u32)>, Failure> {
        let stops = self.with_frontier(move |frontier| frontier.next_round(width)).await?;
        if !stops.is_empty() {
            return Ok(stops.into_iter().map(|stop| (stop, 0)).collect());
        }
        let failures = self.site.work(move |index| index.failures(MAX_TRIES, width)).await?;
        Ok(failures
            .into_iter()
            .map(|Failed { url, depth, tries }| (Stop { url, depth, parent: None }, tries))
            .collect())
    }

    async fn visit_round(&mut self, round: Vec<(Stop, u32)>) -> Result<(), Failure> {
        let started = self.pace.next_turn().max(Instant::now());
        let outcomes = self.fetch(&round).await?;
        let latencies = outcomes.iter().flatten().filter_map(|visited| visited.latency);
        // One slow page says little. If even the quickest was slow, the site is.
        if let Some(latency) = latencies.min() {
            self.pace.took(latency);
        }
        if outcomes.iter().any(|outcome| !matches!(outcome, Ok(Visited { change: None, .. }))) {
            self.pace.leave_gap(self.reader.site.delay());
        }

        let mut reports = Vec::new();
        let mut changes = Vec::new();
        for ((stop, tries), outcome) in round.iter().zip(outcomes) {
            match outcome {
                Ok(Visited { mut report, change, .. }) => {
                    self.pace.answered();
                    self.has_answered = true;
                    self.keep_best(&mut report.leads);
                    reports.push(report);
                    changes.extend(change);
                }
                Err(failure) => changes.push(self.note_failure(stop, *tries, failure, started)),
            }
        }
        self.store(round.into_iter().map(|(stop, _)| stop).collect(), reports, changes).await
    }

    async fn fetch(&mut self, round: &[(Stop, u32)]) -> Result<Vec<Result<Visited, Failure>>, Failure> {
        let urls: Vec<_> = round.iter().map(|(stop, _)| stop.url.clone()).collect();
        let known: Vec<_> = self.site.work(move |index| urls.iter().map(|url| index.known(url)).collect()).await?;
        if self.pace.next_turn() > Instant::now() {
            sleep_until(self.pace.next_turn()).await;
        }
        let visits = round.iter().zip(known).map(|((stop, tries), known)| {
            let ahead = self.ahead.take_if(|(url, _)| *url == stop.url);
            // The sitemap cannot vouch for a page that has just failed.
            let modified = if *tries == 0 { self.modified.get(&stop.url).cloned() } else { None };
            let reader = self.reader.clone();
            let Stop { url, depth, .. } = stop.clone();
            // Each is a task, since sorting through a page's links is work for a core.
            tokio::spawn(async move {
                match ahead {
                    Some((_, outcome)) => outcome,
                    None => reader.visit(&url, depth, known, modified).await,
                }
            })
        });
        Ok(join_all(visits).await.into_iter().map(|joined| joined.map_err(Failure::internal)?).collect())
    }

    fn note_failure(&mut self, stop: &Stop, tries: u32, failure: Failure, started: Instant) -> Change {
        let setback = Setback::of(&failure.summary());
        let code = failure.code;
        tracing::debug!("{} is not indexed: {failure}", stop.url);
        self.first_failure.get_or_insert(failure);
        let failed = |tries| Change::Failed(Failed { url: stop.url.clone(), depth: stop.depth, tries });
        if let Some(setback) = setback {
            self.pace.failed(&setback, started);
            return failed(tries + setback.tries());
        }
        self.pace.answered();
        match code {
            Code::Http(404 | 410) | Code::OutOfScope | Code::RobotsDisallowed | Code::UnsupportedContentType => {
                Change::Removed(stop.url.clone())
            }
            _ => failed(MAX_TRIES),
        }
    }

    /// The round ends only after its pages are stored, so a process that is killed loses no more than this round.
    async fn store(
        &mut self,
        round: Vec<Stop>,
        mut reports: Vec<Report>,
        mut changes: Vec<Change>,
    ) -> Result<(), Failure> {
        let frontier = self.frontier.clone();
        let shelf = self.site.shelf().clone();
        let has_grown = changes.iter().any(|change| matches!(change, Change::Stored(..)));
        let bytes = self.site.work(move |index| {
            let mut frontier = frontier.lock().unwrap_or_else(PoisonError::into_inner);
            let keep = frontier.settle(&[], &reports)?;
            for (report, keep) in reports.iter_mut().zip(keep) {
                report.leads.clear();
                if !keep && let Ok(copy) = report.url.parse::<Url>() {
                    changes.retain(|change| *change.url() != copy);
                    changes.push(Change::Removed(copy));
                }
            }
            index.apply(changes)?;
            frontier.settle(&round, &reports)?;
            if has_grown { shelf.make_room_for(index) } else { Ok(0) }
        });
        self.pass.is_full = bytes.await? as f64 > MAX_SHARE_OF_CAP * self.site.shelf().capacity() as f64;
        self.save().await
    }

    /// Tells other processes how far the pass is.
    async fn save(&mut self) -> Result<(), Failure> {
        let frontier = self.frontier.clone();
        let mut pass = self.pass.clone();
        let is_removed = self.site.work(move |index| {
            pass.save(index, &frontier.lock().unwrap_or_else(PoisonError::into_inner))?;
            Ok(index.is_removed())
        });
        if is_removed.await? { Err(removed_failure()) } else { Ok(()) }
    }

    fn keep_best(&self, leads: &mut Vec<Lead>) {
        leads.sort_by(|a, b| b.score.total_cmp(&a.score));
        leads.truncate(MAX_LEADS_PER_PAGE_READ * self.pass.max_pages.max(1000) as usize);
    }

    async fn with_frontier<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Frontier) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Failure> {
        let frontier = self.frontier.clone();
        self.site.work(move |_| Ok(work(&mut frontier.lock().unwrap_or_else(PoisonError::into_inner))?)).await
    }
}

impl Drop for Crawler {
    fn drop(&mut self) {
        if let Some(listing) = &self.listing {
            listing.abort();
        }
    }
}
