//! Whether a page backs a claim: retrieve, entail, guard. It fails closed, so shared words are not support.
//!
//! A [`Page`] finds the passages that bear on a claim. A [`Case`] settles what needs no model, and notes what the
//! `guard` has against the rest. [`judge`] puts those to an entailment model, whole, then clause by clause, and then
//! with the `qualifiers` that the claim leaves out.

mod case;
mod clauses;
mod dates;
mod guard;
mod judge;
mod numbers;
mod page;
mod passages;
mod qualifiers;
mod stance;
mod terms;
mod verdict;

pub use case::Case;
pub use judge::{Judged, NOT_REACHED, judge};
pub use page::Page;
pub use verdict::{Excerpt, Status, Verdict};
