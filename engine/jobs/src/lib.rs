//! Work on many URLs. A job is handed a function that visits one, and sees to the rest: which URL comes next, how
//! fast a host is asked, what is tried again, and that each URL is reported exactly once.

mod cluster;
pub mod crawl;
mod description;
pub mod duplicates;
mod error;
mod ledger;
pub mod manifest;
pub mod pace;
pub mod printed;
mod run;
mod saved;
mod task;
mod url_list;
mod visit;

pub use cluster::Cluster;
pub use description::Description;
pub use error::JobError;
pub use ledger::{Counts, Ledger, Writer, part_number};
pub use run::{Ending, Job, Work};
pub use saved::SavedPages;
pub use task::Task;
pub use url_list::{Entry, as_utf8, read_url_list};
pub use visit::{Visit, visit_queue};

type Json = serde_json::Value;
type Object = serde_json::Map<String, Json>;
