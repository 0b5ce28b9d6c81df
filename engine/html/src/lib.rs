//! HTML to a DOM, the DOM to its main content, and that to blocks. Pure functions.

mod css;
pub mod dom;
pub mod extract;
pub mod held;
mod markdown;
mod page;
mod signature;
mod skeleton;

pub use css::{Selector, SelectorError};
pub use extract::Verdict;
pub use markdown::render;
pub use page::Html;
pub use skeleton::Skeleton;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
