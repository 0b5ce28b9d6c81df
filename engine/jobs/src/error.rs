use std::{io, path::PathBuf};

use store::StoreError;
use tokio::task::{JoinError, JoinHandle};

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

/// Waits for a task. A panic in it goes on in the caller.
pub(crate) async fn outcome_of<T>(task: JoinHandle<Result<T, JobError>>) -> Result<T, JobError> {
    match task.await.map_err(JoinError::try_into_panic) {
        Ok(outcome) => outcome,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and has cancelled the task.
        Err(Err(_)) => Err(JobError::Interrupted),
    }
}
