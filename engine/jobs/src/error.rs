use std::{io, path::PathBuf};

use store::StoreError;

/// Why a job stopped before its end. A page that cannot be read is no error, but a failed row.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("the saved pages cannot be listed: {0}")]
    Listing(io::Error),
    #[error("the job's ledger cannot be used: {0}")]
    Ledger(#[from] StoreError),
    #[error("another process is running this job")]
    Busy,
    #[error("{0}")]
    Mismatch(String),
    #[error("{0}")]
    Cluster(String),
    #[error("interrupted")]
    Interrupted,
}

impl JobError {
    pub fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}
