//! The operators of jobs that run in the background, and what makes a tool the visit of a job.

mod background;
mod progress;
mod results;
mod status;
mod submit;
mod tool_visit;

pub use background::Background;
pub use tool_visit::{ToolVisit, listed_task, write_manifest};

pub(crate) fn register(library: &mut flow::Library) {
    library.add::<submit::SubmitJob>().add::<status::JobStatus>().add::<results::JobResults>();
}
