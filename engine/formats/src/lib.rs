//! Tells the format of a body and reads it into blocks. Pure functions.
//!
//! To add a format, give it a file in `readers/` with its `READER`, and a row in the table there.

mod body;
mod charset;
mod error;
mod limits;
#[cfg(feature = "documents")]
mod office;
mod page;
#[cfg(feature = "documents")]
mod pdf;
mod readers;
mod records;
mod table;
#[cfg(test)]
mod tests;

pub use self::error::PageError;
pub use self::page::Page;
pub use self::readers::Format;
