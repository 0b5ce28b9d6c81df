//! What several documents share, and where they differ. No network, disk or clock.

mod differences;
mod furniture;
mod join;
mod moves;
mod near_duplicates;
mod pieces;
mod reread;
mod sketch;
#[cfg(test)]
mod tests;

pub use differences::{Comparison, Difference, Sameness, compare};
pub use join::{Group, Position, block_key, join};
pub use near_duplicates::{NearDuplicate, NearDuplicates, Sketched};
pub use reread::may_be_reread;
pub use sketch::Sketch;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
