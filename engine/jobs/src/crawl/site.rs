//! Where a crawl may go, and how fast: one host, the user's patterns, and robots.txt.

use std::{
    collections::HashMap,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures_util::future::BoxFuture;
use net::{NetError, Robots};
use regex::Regex;
use tokio::{
    sync::Mutex,
    time::{Instant, sleep},
};
use url::{Origin, Position, Url};

use super::report::{Lead, Page, Report};
use crate::pace::{MAX_TRIES, backoff};

/// Keeps sums of instants in range, whatever a robots.txt says.
const MAX_DELAY: Duration = Duration::from_secs(24 * 3600);

/// Gets the robots.txt that governs a URL.
pub type FetchRobots = Box<dyn Fn(Url) -> BoxFuture<'static, Result<Robots, NetError>> + Send + Sync>;

pub struct Patterns {
    /// If there are any, a URL has to match one.
    pub include: Vec<Regex>,
    pub exclude: Vec<Regex>,
}

/// Why a crawl does not go to a URL.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it is on another site")]
    OtherSite,
    #[error("it is outside the folder")]
    OtherFolder,
    #[error("`include` or `exclude` rules it out")]
    Pattern,
    #[error("the site's robots.txt does not allow it to be crawled")]
    Robots,
    #[error("the site's robots.txt could not be served, which allows nothing")]
    RobotsUnavailable,
    #[error(transparent)]
    Net(NetError),
}

pub struct Site {
    seed: Url,
    patterns: Patterns,
    folder: OnceLock<Url>,
    fetch_robots: FetchRobots,
    /// No pause before another try at a robots.txt goes past this.
    deadline: Option<Instant>,
    robots: Mutex<HashMap<Origin, Result<Robots, Refusal>>>,
    delay_ms: AtomicU64,
}

impl Site {
    /// Reads robots.txt, and fails if it does not allow the first page.
    pub async fn open(
        seed: Url,
        patterns: Patterns,
        fetch_robots: FetchRobots,
        deadline: Option<Instant>,
    ) -> Result<Self, Refusal> {
        let seed = net::page_address(&seed);
        let site = Self {
            seed,
            patterns,
            folder: OnceLock::new(),
            fetch_robots,
            deadline,
            robots: Mutex::default(),
            delay_ms: AtomicU64::default(),
        };
        site.check_robots(&site.seed).await?;
        Ok(site)
    }

    pub fn seed(&self) -> &Url {
        &self.seed
    }

    /// From now on, follows only links that are [within](is_within) this folder.
    pub fn confine_to(&self, folder: &Url) {
        self.folder.get_or_init(|| folder.clone());
    }

    /// The least time between two requests: robots.txt's `Crawl-delay`.
    pub fn delay(&self) -> Duration {
        Duration::from_millis(self.delay_ms.load(Ordering::Relaxed))
    }

    /// Whether a visit of `asked` may go on to `target`. The first page may move the crawl to another host, and need
    /// not match `include`.
    pub async fn check_redirect(&self, asked: &Url, target: &Url) -> Result<(), Refusal> {
        if !same_page(asked, &self.seed) {
            return self.check_link(asked, target).await;
        }
        if matches_any(&self.patterns.exclude, target) {
            return Err(Refusal::Pattern);
        }
        self.check_robots(target).await
    }

    /// The report on a page that was read, with those of its links that may be followed.
    ///
    /// It fails for a page that is out of bounds although no redirect was seen, as a cached one can be.
    pub async fn report(&self, asked: &Url, depth: u32, page: Page, links: Vec<Lead>) -> Result<Report, Refusal> {
        if !same_page(asked, &page.reached) {
            self.check_redirect(asked, &page.reached).await?;
        }
        let mut leads = Vec::new();
        for link in links {
            if self.check_link(&page.reached, &link.url).await.is_ok() {
                leads.push(link);
            }
        }
        Ok(Report { url: asked.to_string(), depth, page: Some(page), leads })
    }

    pub async fn check_link(&self, from: &Url, target: &Url) -> Result<(), Refusal> {
        let Patterns { include, exclude } = &self.patterns;
        if !same_host(from, target) {
            return Err(Refusal::OtherSite);
        }
        if self.folder.get().is_some_and(|folder| !is_within(folder, target)) {
            return Err(Refusal::OtherFolder);
        }
        let is_included = include.is_empty() || matches_any(include, target);
        if !is_included || matches_any(exclude, target) {
            return Err(Refusal::Pattern);
        }
        self.check_robots(target).await
    }

    pub async fn check_robots(&self, url: &Url) -> Result<(), Refusal> {
        let origin = url.origin();
        let mut known = self.robots.lock().await;
        if !known.contains_key(&origin) {
            let robots = self.read_robots(url).await;
            if let Err(refusal) = &robots
                && !known.is_empty()
            {
                tracing::warn!("{} is not crawled: {refusal}", origin.ascii_serialization());
            }
            known.insert(origin.clone(), robots);
        }
        match &known[&origin] {
            Ok(robots) if robots.allows(url) => Ok(()),
            Ok(_) => Err(Refusal::Robots),
            Err(refusal) => Err(refusal.clone()),
        }
    }

    /// Tries again after a failure that may pass, since it would shut the crawl out of a whole origin.
    async fn read_robots(&self, url: &Url) -> Result<Robots, Refusal> {
        let mut tries = 0;
        loop {
            let refusal = match (self.fetch_robots)(url.clone()).await {
                Ok(robots) if robots.is_unreachable() => Refusal::RobotsUnavailable,
                Ok(robots) => {
                    let delay = robots.crawl_delay().unwrap_or_default().min(MAX_DELAY);
                    self.delay_ms.fetch_max(delay.as_millis() as u64, Ordering::Relaxed);
                    return Ok(robots);
                }
                Err(error @ NetError::Network { .. }) => Refusal::Net(error),
                Err(error) => return Err(Refusal::Net(error)),
            };
            let pause = backoff(tries);
            tries += 1;
            if tries == MAX_TRIES || self.deadline.is_some_and(|deadline| Instant::now() + pause >= deadline) {
                return Err(refusal);
            }
            sleep(pause).await;
        }
    }
}

/// `/docs` counts as within `/docs/`.
pub fn is_within(folder: &Url, url: &Url) -> bool {
    let is_below = url.path().starts_with(folder.path()) || folder.path().strip_suffix('/') == Some(url.path());
    is_below && same_host(folder, url)
}

fn matches_any(patterns: &[Regex], url: &Url) -> bool {
    patterns.iter().any(|pattern| pattern.is_match(url.as_str()))
}

/// But for credentials and the fragment.
pub fn same_page(a: &Url, b: &Url) -> bool {
    let place = Position::BeforeHost..Position::AfterQuery;
    a.scheme() == b.scheme() && a[place.clone()] == b[place]
}

/// With or without `www.`, and on http or https.
fn same_host(a: &Url, b: &Url) -> bool {
    fn bare(url: &Url) -> Option<&str> {
        url.host_str().map(|host| host.strip_prefix("www.").unwrap_or(host))
    }
    bare(a) == bare(b) && a.port() == b.port()
}
