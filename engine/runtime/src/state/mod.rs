//! What outlives a call: in the state folder, or in this process's memory.

mod atlas;
mod background;
pub mod cache;
mod memory;
mod programs;
mod receipts;
mod recent;
mod signer;
pub mod watches;

pub use atlas::Atlas;
pub use background::Background;
pub use memory::Memory;
pub use programs::{Program, Programs};
pub use receipts::Receipts;
pub(crate) use recent::Recent;
pub use signer::Signer;
