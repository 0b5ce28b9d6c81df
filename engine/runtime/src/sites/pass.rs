//! A pass is one crawl of a site: the first, or a refresh. Only the task that crawls writes this record of it.

use std::time::Duration;

use index::Index;
use jobs::crawl::Frontier;
use serde::{Deserialize, Serialize};
use url::Url;

/// A site that could not be reached is left alone for this long, unless the caller wants something fresher.
const RETRY_AFTER_MS: i64 = 60_000;

/// Times are in milliseconds since 1970.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Pass {
    /// The page that the index was first asked about.
    pub seed: Url,
    /// The last other page that it was asked about and did not have.
    pub offered: Option<Url>,
    /// Where the pages are: the index's root, unless that redirects.
    pub folder: Url,
    /// The address guard lets only some callers reach it.
    pub is_private: bool,
    pub max_pages: u32,
    pub began_ms: i64,
    /// When the last pass began that reached its end, or else the first.
    pub fresh_ms: i64,
    /// When a task last took it up.
    pub resumed_ms: i64,
    pub is_done: bool,
    /// Links that are still to be visited.
    pub waiting: u32,
    /// Links that `max_pages` or the size cap leaves out.
    pub unvisited: u32,
    /// The size cap ended it.
    pub is_full: bool,
    /// Some sitemap could not be read to its end.
    #[serde(default)]
    pub is_sitemap_partial: bool,
    pub stopped: Option<Stopped>,
}

/// Why the last task gave up.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Stopped {
    pub at_ms: i64,
    pub cause: String,
}

/// What a call asks of an index.
#[derive(Clone)]
pub(super) struct Demand {
    /// A page to start from, if the index does not have it.
    pub url: Url,
    pub focus: Option<String>,
    pub max_pages: u32,
    /// A pass that began before this is too old.
    pub oldest_ms: i64,
}

impl Pass {
    pub const FACT: &str = "pass";

    pub fn first(root: &Url, demand: &Demand) -> Self {
        let now = now_ms();
        Self {
            seed: demand.url.clone(),
            offered: None,
            folder: root.clone(),
            is_private: false,
            max_pages: demand.max_pages,
            began_ms: now,
            fresh_ms: now,
            resumed_ms: now,
            is_done: false,
            waiting: 1,
            unvisited: 0,
            is_full: false,
            is_sitemap_partial: false,
            stopped: None,
        }
    }

    /// Goes on with this pass, or begins the next if it is too old.
    pub fn take_up(&mut self, demand: &Demand) {
        self.resumed_ms = now_ms();
        if self.is_too_old(demand) {
            self.began_ms = self.resumed_ms;
        }
        if self.seed != demand.url {
            self.offered = Some(demand.url.clone());
        }
        self.max_pages = self.max_pages.max(demand.max_pages);
        self.is_done = false;
        self.is_full = false;
        self.stopped = None;
    }

    pub fn save(&mut self, index: &Index, frontier: &Frontier) -> index::Result<()> {
        (self.waiting, self.unvisited) = frontier.left();
        if self.is_full {
            self.unvisited += self.waiting;
        }
        index.set_fact(Self::FACT, self)
    }

    pub fn is_too_old(&self, demand: &Demand) -> bool {
        self.began_ms < demand.oldest_ms
    }

    /// Whether nothing has to be fetched for this demand. `has_page` is whether the index has its `url`.
    pub fn meets(&self, demand: &Demand, has_page: bool) -> bool {
        if let Some(stopped) = &self.stopped {
            return stopped.at_ms >= demand.oldest_ms.max(now_ms() - RETRY_AFTER_MS);
        }
        let wants_more = self.unvisited > 0 && demand.max_pages > self.max_pages;
        let has_tried_page = has_page || self.seed == demand.url || self.offered.as_ref() == Some(&demand.url);
        self.is_done && !self.is_too_old(demand) && !wants_more && has_tried_page
    }
}

pub(super) fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Zero if the clock has been set back past that time.
pub(super) fn elapsed_since(time_ms: i64) -> Duration {
    Duration::from_millis((now_ms() - time_ms).max(0).unsigned_abs())
}
