//! Spending a token budget.

mod ambient;
mod compact_links;
mod compare;
mod digest;
mod drop_shared;
mod fit;
mod lists;
mod rank;
mod sections;
mod share;

use ::fit::Selection;
use trust::Hash;
use url::Url;

use crate::recent::Recent;
use crate::{SettingError, Settings};
pub use ambient::{budget_read, usual_budget};
pub use lists::cut_to;

/// MCP clients divert larger replies to a file. Lists that have no budget of their own stop here too.
pub const DEFAULT_BUDGET: usize = 8000;

/// What these operators keep between calls.
pub struct Budgets {
    /// The context size that a caller has until it declares one.
    context_tokens: Option<usize>,
    /// The block hashes behind each `contentHash` that was given out.
    versions: Recent<Hash, Vec<Hash>>,
    /// Documents that are being paged through, with their blocks counted and hashed.
    paged: Recent<Url, Selection>,
}

impl Budgets {
    pub fn new(settings: &Settings) -> Result<Self, SettingError> {
        Ok(Self {
            context_tokens: ambient::starting_context(settings)?,
            versions: Recent::new(compare::REMEMBERED_BLOCKS),
            paged: Recent::new(fit::REMEMBERED_BYTES),
        })
    }
}

pub fn register(library: &mut flow::Library) {
    library.add::<compact_links::CompactLinks>();
    library.add::<sections::Sections>();
    library.add::<rank::Rank>();
    library.add::<fit::Fit>();
    library.add::<compare::Compare>();
    library.add::<drop_shared::DropShared>();
    library.add::<share::Share>();
    library.add::<digest::MakeDigest>();
    library.add::<ambient::DeclareContext>();
}
