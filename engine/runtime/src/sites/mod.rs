//! Keeps the index of a site: which index a URL belongs to, and the tasks behind a call that fill it.
//!
//! A call waits only a little for these tasks. Each holds a lock on its index, and leaves there all that another
//! process needs to carry on.

mod crawl;
mod embed;
mod entry;
mod handle;
mod listing;
mod open;
mod pass;
mod root;
mod search;
mod visit;

pub use entry::Entry;
pub use handle::{SiteIndex, Status, index_failure};
pub use listing::Listed;
pub use open::{Filling, Wanted};
pub use root::names_of;
pub use search::Found;
