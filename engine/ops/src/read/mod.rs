//! From a URL to a document.

mod acquire;
mod attempt;
mod cache;
mod escalate;
mod llms_txt;
mod memory;
mod parsed;
mod pdf;
mod postprocess;
mod route;
mod translate;

pub use attempt::Attempt;
pub use escalate::may_pass_higher;
pub use memory::reserve;
pub use parsed::Body;
pub use pdf::PDF_COMMAND;
pub use route::{Policy, Route, net_failure, service_failure};

pub fn register(library: &mut flow::Library) {
    library
        .add::<cache::Cache>()
        .add::<acquire::Acquire>()
        .add::<escalate::Escalate>()
        .add::<translate::Translate>()
        .add::<postprocess::Postprocess>();
}
