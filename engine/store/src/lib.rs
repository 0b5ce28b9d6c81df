//! What is kept on disk: for its owner alone, whole after a crash, and safe to share between processes.

mod database;
mod files;

pub use database::{Schema, Store, StoreError};
pub use files::{create_private_dir, replace_file};
