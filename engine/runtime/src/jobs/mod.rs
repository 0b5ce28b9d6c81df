//! What makes a tool the visit of a job or a crawl, and the jobs that run in the background.

mod background;
mod check_dataset;
mod crawl_visit;
mod findings;
mod progress;
mod scope;
mod tool_visit;

pub use background::{background_visit, existing_ledger, job_failure, ledger_of, look_after};
pub use check_dataset::{check_dataset, check_dataset_folder};
pub use crawl_visit::CrawlVisit;
pub use findings::Findings;
pub use progress::{Progress, State};
pub use scope::{Scope, check_redirect, refusal_failure};
pub use tool_visit::{ToolVisit, listed_task, write_manifest};
