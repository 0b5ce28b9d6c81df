//! Playbooks, the recipes of sites: reading, linting and trying them, reading facts by them, and their files.

mod facts;
mod found;
mod gate;
mod issues;
mod recipe;
mod schema;
mod secrets;
mod shelf;

pub use facts::Facts;
pub use found::{Found, Objection, Provenance};
pub use gate::GateResult;
pub use issues::{Issues, Severity};
pub use recipe::{Recipe, SAVED_FIELDS};
pub use schema::Schema;
pub use shelf::Shelf;
