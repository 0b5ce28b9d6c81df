//! What operators work with: the values of a read, the ladder, the state that outlives a call, and the one way to
//! call a tool.
//!
//! Each folder uses only those before it: `reply`, `values`, `state`, `call`, `ladder`, `sitemaps`, `jobs`, `sites`.

mod call;
mod checkup;
pub mod jobs;
mod ladder;
pub mod pattern;
mod reply;
pub mod settings;
pub mod sitemaps;
pub mod sites;
mod state;
mod values;

pub use call::*;
pub use checkup::{Finding, Health};
pub use ladder::*;
pub use net::{HostPattern, Import, SettingError, Settings};
pub use reply::*;
pub use state::*;
pub use values::*;

/// Names this program in receipts, and keeps one version's cache from another.
pub const TOOLCHAIN: &str = concat!("occamflow/", env!("CARGO_PKG_VERSION"));

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
