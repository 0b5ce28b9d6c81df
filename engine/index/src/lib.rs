//! A site's pages on disk, searchable by their words and their meaning, and kept up to date page by page.
//!
//! A [`Shelf`] holds an [`Index`] for each site. Whoever fetches the pages hands it each [`Change`], whoever runs a
//! model hands it vectors, and a [`Snapshot`] finds the passages that a question may be about. This crate fetches
//! nothing, runs no model and knows no spec. Every call here blocks.

mod changes;
mod database;
mod passages;
mod role;
mod search;
mod shelf;
mod statistics;
mod terms;
#[cfg(test)]
mod tests;
mod vectors;

pub use changes::{Change, Failed, Record};
pub use database::{Counts, Index, IndexError, Known};
pub use search::{Hit, Snapshot};
pub use shelf::{Duty, Shelf, Shelved};
pub use vectors::Unembedded;

pub type Result<T> = std::result::Result<T, IndexError>;
