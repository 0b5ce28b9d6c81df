//! From a URL to a document: the rungs of the ladder, and what an attempt's page is turned into.

mod admission;
mod attempt;
mod browse;
mod child;
mod climb;
mod content;
mod frames;
mod llms_txt;
mod more;
mod parsed;
mod revalidation;
mod route;

pub(crate) use admission::reserve;
pub use attempt::Attempt;
pub use child::CHILD_COMMAND;
pub use climb::{escalate, first_try, may_pass_higher};
pub use parsed::Body;
pub use revalidation::REVALIDATION;
pub use route::Route;
