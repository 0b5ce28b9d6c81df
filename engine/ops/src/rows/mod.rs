//! The verbs that act on any list: of a document's blocks, of rows, or of a fan-out's results.

mod command;
mod count;
mod filter;
mod flatten;
mod join;
mod limit;
mod rank;
mod sets;

use fit::{MAX_BUDGET, MIN_BUDGET};
use flow::Call;
use runtime::usual_budget;
use schemars::JsonSchema;
use serde::Deserialize;

pub fn register(library: &mut flow::Library) {
    library.add::<filter::Filter>().add::<rank::Rank>().add::<limit::Limit>();
    library.add::<count::Count>().add::<flatten::Flatten>().add::<join::Join>();
    library.add::<command::Command>();
    library.add::<sets::Union>().add::<sets::Intersect>().add::<sets::Difference>();
}

/// The setting of each operator that makes rows.
#[derive(Deserialize, JsonSchema)]
pub struct Cap {
    /// Where the list stops in the reply. Without it, the caller's usual budget holds.
    #[schemars(range(min = MIN_BUDGET, max = MAX_BUDGET))]
    max_tokens: Option<usize>,
}

impl Cap {
    fn budget(&self, call: &Call) -> Option<usize> {
        self.max_tokens.or(usual_budget(call))
    }
}
