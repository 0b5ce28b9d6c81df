//! Pages that are already on disk: single files, gzip files, and WARC files (ISO 28500).
//!
//! This crate deals in URLs and bytes, and knows nothing of the network or of what a page says.

mod capture;
mod files;
mod saved;
pub mod warc;

pub use capture::{Capture, Unreadable, remove_credentials};
pub use files::{file_url, files_in, is_saved};
pub use saved::{Found, Kind, SavedPage, pages_in};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";
