//! What a call does with an index before it searches it: has it built or refreshed, and waits a little for that.

use std::{sync::Arc, time::Duration};

use flow::Failure;
use futures_util::FutureExt;
use index::{Duty, Index};
use net::Endpoint;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::{
    task::JoinHandle,
    time::{Instant, sleep, timeout},
};

use super::{
    crawl::crawl,
    handle::{SiteIndex, removed_failure},
    pass::{Demand, Pass, elapsed_since, now_ms},
    root::{Start, locate},
};
use crate::{
    call::{Caller, Toolbox, url_argument},
    reply::net_failure,
};

/// How often a waiting call looks at the index, which another process may be filling.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The index that a caller wants.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Wanted {
    /// Any page of the site. The index holds the pages under its folder.
    pub url: String,
    /// Fetch first the pages that are about this.
    pub focus_query: Option<String>,
    /// Refresh an index that is older than this.
    pub max_age_s: u64,
    /// The most pages to fetch. An index that has more keeps them.
    #[schemars(range(min = 1, max = 100_000))]
    pub max_pages: u32,
}

/// An index on its way to what a caller wants.
pub struct Filling {
    pub site: SiteIndex,
    demand: Demand,
    start: Option<Start>,
    task: Option<JoinHandle<Result<(), Failure>>>,
    /// When the crawl that this waits for began or was taken up again.
    since_ms: i64,
    /// The index has pages from before the time that the caller allows.
    is_stale: bool,
}

impl Wanted {
    pub async fn open(&self, toolbox: &Arc<Toolbox>, caller: &Caller) -> Result<Filling, Failure> {
        let url = net::page_address(&url_argument("url", &self.url)?);
        Endpoint::of(&url).map_err(net_failure)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Failure::invalid_argument("url", "has a user name, and an index holds only public pages"));
        }
        let since_ms = now_ms();
        let max_age_ms = i64::try_from(self.max_age_s).unwrap_or(i64::MAX).saturating_mul(1000);
        let mut demand = Demand {
            url,
            focus: self.focus_query.clone(),
            max_pages: self.max_pages,
            oldest_ms: since_ms - max_age_ms,
        };
        let (root, start) = locate(&mut demand, toolbox, caller).await?;
        let site = SiteIndex::at(root, toolbox.clone(), caller.clone()).await?;
        Ok(Filling { site, demand, start, task: None, since_ms, is_stale: false })
    }
}

impl Filling {
    /// Has the pages fetched, unless some process is at it. Says whether that is over. It waits until `deadline`, but
    /// not for a crawl that is older than `patience`. An index that is damaged or removed is started anew, once.
    pub async fn wait(&mut self, deadline: Option<Instant>, patience: Duration) -> Result<bool, Failure> {
        match self.watch(deadline, patience).await {
            Err(failure) if self.site.was_lost_in(&failure) => {
                self.start_anew().await?;
                self.watch(deadline, patience).await
            }
            outcome => outcome,
        }
    }

    /// After the index was found to be damaged or removed.
    async fn start_anew(&mut self) -> Result<(), Failure> {
        let SiteIndex { toolbox, caller, index } = self.site.clone();
        self.site = SiteIndex::at(index.root().clone(), toolbox, caller).await?;
        self.task = None;
        Ok(())
    }

    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    async fn watch(&mut self, deadline: Option<Instant>, patience: Duration) -> Result<bool, Failure> {
        loop {
            if self.look().await? {
                return Ok(true);
            }
            if elapsed_since(self.since_ms) >= patience || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(false);
            }
            let Some(task) = &mut self.task else {
                sleep(POLL_INTERVAL).await;
                continue;
            };
            if let Ok(ended) = timeout(POLL_INTERVAL, task).await {
                return self.conclude(ended.map_err(Failure::internal)?);
            }
        }
    }

    /// Starts the crawl if one is needed and none runs. Says whether the index is as wanted.
    async fn look(&mut self) -> Result<bool, Failure> {
        if let Some(task) = &mut self.task {
            return match task.now_or_never() {
                Some(ended) => self.conclude(ended.map_err(Failure::internal)?),
                None => Ok(false),
            };
        }
        let demand = self.demand.clone();
        let look = move |index: &Index| {
            let pass: Option<Pass> = index.fact(Pass::FACT)?;
            // `/docs` stands for `/docs/`.
            let is_root = index.root().as_str().strip_suffix('/') == Some(demand.url.as_str());
            let has_page = index.known(&demand.url)?.is_some() || (is_root && index.known(index.root())?.is_some());
            Ok((pass.as_ref().is_some_and(|pass| pass.meets(&demand, has_page)), pass, index.is_removed()))
        };
        let (is_met, pass, is_removed) = self.site.work(look).await?;
        if is_removed {
            return Err(removed_failure());
        }
        if let Some(pass) = &pass {
            self.site.check_access(pass)?;
            self.is_stale = pass.fresh_ms < self.demand.oldest_ms;
        }
        if is_met {
            return Ok(true);
        }
        match (self.site.work(|index| index.take_on(Duty::Crawl)).await?, pass) {
            (Some(duty), _) => {
                let site = self.site.clone();
                let demand = self.demand.clone();
                let start = self.start.take();
                self.task = Some(tokio::spawn(async move {
                    let _duty = duty;
                    crawl(&site, demand, start).await
                }));
            }
            (None, Some(pass)) if !pass.is_done && !pass.is_too_old(&self.demand) => {
                self.since_ms = self.since_ms.min(pass.resumed_ms);
            }
            (None, _) => {}
        }
        Ok(false)
    }

    /// A failure that left the index its pages is in the index's status.
    fn conclude(&mut self, ended: Result<(), Failure>) -> Result<bool, Failure> {
        self.task = None;
        match ended {
            Err(failure) if self.site.index.is_removed() => Err(failure),
            _ => Ok(true),
        }
    }
}

impl SiteIndex {
    /// An index of a private address is only for callers that may reach that address.
    pub(super) fn check_access(&self, pass: &Pass) -> Result<(), Failure> {
        if !pass.is_private {
            return Ok(());
        }
        let endpoint = Endpoint::of(&pass.folder).map_err(net_failure)?;
        let grant = self.caller.grant_for(&pass.folder);
        self.toolbox.services.net.check_private(&endpoint, grant.as_ref()).map_err(net_failure)
    }
}
