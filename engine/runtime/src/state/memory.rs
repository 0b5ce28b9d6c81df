//! What this process remembers of earlier reads, so that a later one costs less. All of it is bounded.

use std::sync::Arc;

use fit::Selection;
use trust::{Fingerprint, Hash};
use url::Url;

use super::Recent;

/// About 8 MB of hashes.
const MAX_REMEMBERED_BLOCKS: usize = 250_000;
/// What remembering a version takes beside its hashes, counted in hashes.
const VERSION_WEIGHT: usize = 8;
const MAX_PAGED_BYTES: usize = 8 << 20;

pub struct Memory {
    /// The block hashes behind each `contentHash` that was given out.
    versions: Recent<Hash, Vec<Hash>>,
    /// Documents that are being paged through, with their blocks counted and hashed.
    paged: Recent<Url, Selection>,
}

impl Default for Memory {
    fn default() -> Self {
        Self { versions: Recent::new(MAX_REMEMBERED_BLOCKS), paged: Recent::new(MAX_PAGED_BYTES) }
    }
}

impl Memory {
    pub fn remember_blocks(&self, Fingerprint { content, leaves }: &Fingerprint) {
        self.versions.insert(*content, leaves.clone(), leaves.len() + VERSION_WEIGHT);
    }

    pub fn blocks_of(&self, content_hash: Hash) -> Option<Arc<Vec<Hash>>> {
        self.versions.get(&content_hash)
    }

    pub fn remember_paged(&self, url: &Url, selection: &Selection) {
        self.paged.insert(url.clone(), selection.clone(), selection.bytes());
    }

    pub fn paged(&self, url: &Url) -> Option<Arc<Selection>> {
        self.paged.get(url)
    }
}
