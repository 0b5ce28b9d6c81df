//! A document as plain data: its blocks, their outline and tokens, and how Markdown is written. Pure functions.
//!
//! [`markdown`] writes blocks, and the methods of [`Block`] read them. No other crate parses a block's text.

mod block;
mod content;
pub mod diff;
pub mod markdown;
pub mod outline;
mod structure;
pub mod text;
pub mod tokens;

pub use block::{BLOCK_SEPARATOR, Block, BlockKind, markdown_of};
pub use content::{Content, Feed, FeedItem, Meta};
pub use structure::{Code, DIALECT, Divided, Grain, Link, Table, Unit, UnitKind, links};

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
