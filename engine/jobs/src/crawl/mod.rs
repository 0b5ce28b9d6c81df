//! What every crawl shares, whether it is a job or lives within one call: [`Site`] says which links may be followed,
//! and [`Frontier`] which come next and which pages are new.

mod frontier;
mod report;
mod site;
mod tracking;

pub use frontier::{Frontier, Limits, Order, Stop};
pub use report::{Lead, Page, Report};
pub use site::{FetchRobots, Patterns, Refusal, Site, is_within, same_page};
