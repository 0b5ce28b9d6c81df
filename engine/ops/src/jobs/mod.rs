//! Jobs too large for one call. Each URL is still one call of a spec; a ledger on disk makes it happen exactly once.

mod background;
mod cluster;
mod dataflow;
mod ledger;
mod manifest;
mod peers;
mod results;
mod status;
mod submit;
mod url_list;
mod visit;

use std::{io, path::PathBuf, sync::Arc};

pub use background::Background;
pub use cluster::Cluster;
pub use dataflow::{Seeds, run};
use flow::{Failure, Object, Plan};
pub use ledger::{Counts, Ledger};
pub use manifest::write_manifest;
use serde::{Deserialize, Serialize};
pub use url_list::{as_utf8, read_url_list};

use crate::{Caller, Toolbox, crawl::Site};
use store::StoreError;

pub(crate) fn register(library: &mut flow::Library) {
    library.add::<submit::SubmitJob>().add::<status::JobStatus>().add::<results::JobResults>();
}

/// What a job does with each URL. A ledger serves one description, and so do all processes of a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub tool: String,
    /// The tool's arguments beside `url`.
    pub arguments: Object,
    /// Anything else that a rerun must not change.
    pub scope: Object,
    pub processes: usize,
}

pub struct Job {
    pub toolbox: Arc<Toolbox>,
    pub tool: Arc<Plan>,
    pub arguments: Object,
    pub caller: Caller,
    /// In a crawl: the site whose links are followed.
    pub site: Option<Site>,
}

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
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
    fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

impl From<JobError> for Failure {
    fn from(error: JobError) -> Self {
        Self::new("state_unavailable", format_args!("The job cannot be kept in the state folder: {error}"))
    }
}

fn random() -> io::Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(io::Error::other)
}
