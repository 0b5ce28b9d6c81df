//! A document as plain data: its blocks, their outline and tokens, and how Markdown is written. Pure functions.

mod block;
mod content;
pub mod diff;
pub mod links;
pub mod markdown;
pub mod outline;
pub mod tokens;

pub use block::{BLOCK_SEPARATOR, Block, BlockKind, DIALECT, markdown_of};
pub use content::{Content, Feed, FeedItem, Meta};
pub use links::Link;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
