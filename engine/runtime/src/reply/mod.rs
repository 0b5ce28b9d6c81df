//! What goes into any reply: notes, lists, failures with their next steps, and the bound on its size.

pub mod bound;
mod causes;
pub mod lists;
mod next_steps;
mod notes;
mod reply_type;

pub(crate) use causes::{REDIRECT_REFUSED, with_status};
pub use causes::{net_failure, receipt_failure, service_failure, store_failure};
pub(crate) use next_steps::advise;
pub use next_steps::failure_codes;
pub use notes::Notes;
