//! An index that is open, and how far it has got.

use std::sync::Arc;

use flow::{Code, Failure, on_cpu};
use index::{Index, IndexError, Shelf};
use url::Url;

use super::pass::{Pass, elapsed_since};
use crate::call::{Caller, Toolbox};

#[derive(Clone)]
pub struct SiteIndex {
    pub(super) toolbox: Arc<Toolbox>,
    /// Pages are fetched with this caller's grants.
    pub(super) caller: Caller,
    pub(super) index: Index,
}

#[derive(Clone, Debug, Default)]
pub struct Status {
    pub pages: u32,
    /// Pages that are still to be fetched or confirmed.
    pub waiting: u32,
    /// Pages that are found by their words alone so far.
    pub unembedded: u32,
    /// Pages that could not be read. One that was read before is still there as it was then.
    pub failed: u32,
    /// Links that `max_pages` or the size cap leaves out.
    pub unvisited: u32,
    pub is_full: bool,
    /// Some sitemap could not be read to its end, so pages that nothing links to may be missing.
    pub is_sitemap_partial: bool,
    pub age_s: u64,
    /// Why the crawl gave up, if it did.
    pub stopped: Option<String>,
    pub max_pages: u32,
    /// Its address is one that the guard lets only some callers reach.
    pub is_private: bool,
}

impl Status {
    pub fn of(index: &Index) -> index::Result<Self> {
        // In this order, a pass that ends meanwhile shows as pending, and never as done with too few pages.
        let pass: Option<Pass> = index.fact(Pass::FACT)?;
        let index::Counts { pages, unembedded, failed } = index.counts()?;
        let counted = Self { pages, unembedded, failed, waiting: 1, ..Self::default() };
        let Some(pass) = pass else { return Ok(counted) };
        Ok(Self {
            waiting: if pass.is_done { 0 } else { pass.waiting.max(1) },
            unvisited: pass.unvisited,
            is_full: pass.is_full,
            is_sitemap_partial: pass.is_sitemap_partial,
            age_s: elapsed_since(pass.fresh_ms).as_secs(),
            stopped: pass.stopped.map(|stopped| stopped.cause),
            max_pages: pass.max_pages,
            is_private: pass.is_private,
            ..counted
        })
    }
}

impl SiteIndex {
    /// One that is too damaged to open is started anew.
    pub(super) async fn at(root: Url, toolbox: Arc<Toolbox>, caller: Caller) -> Result<Self, Failure> {
        let shelf = toolbox.services.indexes.clone();
        let open = move || match shelf.open(&root) {
            Err(error @ IndexError::Damaged(_)) => {
                tracing::warn!("the index of {root} is built again: {error}");
                shelf.remove(&root)?;
                shelf.open(&root)
            }
            opened => opened,
        };
        let index = on_cpu(move || open().map_err(index_failure)).await?;
        Ok(Self { toolbox, caller, index })
    }

    pub fn root(&self) -> &Url {
        self.index.root()
    }

    pub(super) fn shelf(&self) -> &Shelf {
        &self.toolbox.services.indexes
    }

    /// Runs `work` on the CPU pool. If it finds the index damaged, the index is removed, and so built again.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Index) -> index::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let index = self.index.clone();
        let shelf = self.shelf().clone();
        on_cpu(move || {
            let outcome = work(&index);
            if let Err(error @ IndexError::Damaged(_)) = &outcome {
                tracing::warn!("the index of {} is built again: {error}", index.root());
                shelf.discard(&index).map_err(index_failure)?;
            }
            outcome.map_err(index_failure)
        })
        .await
    }

    /// Whether this failure came of the index's removal, so that a new index would not meet it.
    pub fn was_lost_in(&self, failure: &Failure) -> bool {
        failure.code == Code::StateUnavailable && self.index.is_removed()
    }

    /// The same index for a task of its own, whose writes then hold up no reader.
    pub(super) async fn for_task(&self) -> Result<Self, Failure> {
        Ok(Self { index: self.work(Index::reconnect).await?, ..self.clone() })
    }

    pub async fn status(&self) -> Result<Status, Failure> {
        self.work(Status::of).await
    }
}

pub fn index_failure(error: IndexError) -> Failure {
    Failure::new(Code::StateUnavailable, format_args!("The index in the state folder cannot be used: {error}"))
}

pub(super) fn removed_failure() -> Failure {
    Failure::new(Code::StateUnavailable, "The index was removed while it was being built").retryable()
}
