//! The value that a crawl's rounds pass on.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flow::{Data, Failure, Item, Object, object};
use indexmap::IndexMap;
use jobs::{
    crawl::{Frontier, Limits, Order, Site, Stop},
    pace::{MAX_REQUESTS_PER_HOST, Pace},
};
use runtime::Document;
use serde_json::json;
use store::Store;
use url::Url;

/// Enough to choose from, in a few hundred tokens.
const MAX_UNVISITED_SHOWN: u32 = 20;

#[derive(Clone)]
pub struct Crawl {
    pub(super) site: Arc<Site>,
    pub(super) focus: Option<String>,
    frontier: Arc<Mutex<Frontier>>,
    pub(super) pace: Pace,
    /// What is read next, each with the tries that it has used up.
    pub(super) round: Vec<(Stop, u32)>,
    /// In the order of their first visits, failures included.
    pub(super) pages: IndexMap<Url, Arc<Item<Document>>>,
    pub(super) must_stop: bool,
    /// The best links beyond the next round.
    waiting: Vec<Stop>,
    /// How many there are in all.
    waiting_count: u32,
}

impl Crawl {
    pub(super) fn new(site: Site, focus: Option<String>, limits: Limits) -> Result<Self, Failure> {
        let store = Arc::new(Store::in_memory());
        let frontier = Frontier::open(store, site.seed(), Order::BestFirst, limits).map_err(Failure::internal)?;
        let mut crawl = Self {
            site: Arc::new(site),
            focus,
            frontier: Arc::new(Mutex::new(frontier)),
            pace: Pace::default(),
            round: Vec::new(),
            pages: IndexMap::new(),
            must_stop: false,
            waiting: Vec::new(),
            waiting_count: 0,
        };
        crawl.fill_round()?;
        Ok(crawl)
    }

    pub(super) fn frontier(&self) -> MutexGuard<'_, Frontier> {
        self.frontier.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds the best links to those that are to be tried again. A round is no wider than the host allows, so that what
    /// one finds can change what is read next.
    pub(super) fn fill_round(&mut self) -> Result<(), Failure> {
        let width = if self.site.delay().is_zero() { MAX_REQUESTS_PER_HOST } else { 1 };
        let room = width.saturating_sub(self.round.len() as u32);
        let stops = self.frontier().next_round(room).map_err(Failure::internal)?;
        self.round.extend(stops.into_iter().map(|stop| (stop, 0)));
        let (waiting, count) = self.frontier().waiting(MAX_UNVISITED_SHOWN).map_err(Failure::internal)?;
        self.waiting = waiting;
        self.waiting_count = count;
        Ok(())
    }
}

impl Data for Crawl {
    const NAME: &'static str = "Crawl";
    const FIELDS: &'static [&'static str] = &["unvisited", "unvisitedCount"];

    fn reply(self) -> Object {
        let untried: Vec<_> = self.round.iter().filter(|(_, tries)| *tries == 0).map(|(stop, _)| stop).collect();
        let count = untried.len() + self.waiting_count as usize;
        let best = untried.into_iter().chain(&self.waiting).take(MAX_UNVISITED_SHOWN as usize);
        let best: Vec<_> = best.map(|stop| &stop.url).collect();
        let count = if count > best.len() { Some(count) } else { None };
        object(json!({ "unvisited": best, "unvisitedCount": count }))
    }

    fn summary(&self) -> String {
        format!("of {} pages, with {} links to go", self.pages.len(), self.round.len() + self.waiting_count as usize)
    }

    fn finished(&self) -> bool {
        self.must_stop || self.round.is_empty()
    }
}
