//! The values that operators hand to each other. Their types carry the product's promises.

mod document;
mod excerpts;
mod fitted;
mod links;
mod playbook;
pub mod records;
mod rows;
mod scored;
mod signed;
mod verification;

pub use self::playbook::Playbook;
pub use document::{Document, Extras, Origin};
pub use excerpts::{MAX_FAILURES_LISTED, MAX_TITLE_CHARS, ShareSettings, combine};
pub use fitted::{FitContext, FitSettings, Fitted};
pub use links::Link;
pub use rows::Rows;
pub use scored::{MODEL_UNAVAILABLE, MODELS_OPTION};
pub use signed::{Hashed, Signed, matches_hash, parse_hash};
pub use verification::Verification;
