//! Reading and writing WARC files, through FastWARC.

mod reader;
mod record;
#[cfg(test)]
mod tests;
mod writer;

pub use reader::{Damage, Records, is_warc};
pub use record::Record;
pub use writer::{NewRecord, Writer};
