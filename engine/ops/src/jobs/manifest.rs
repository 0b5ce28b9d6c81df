//! The manifest that makes a finished job a dataset.

use std::{io, path::Path};

use serde_json::json;
use store::replace_file;
use trust::manifest::Rows;

use super::{JobError, Ledger};
use crate::{
    Services,
    trust::{Signer, add_rows},
};

/// Signs the job's replies as they stand, in their order. The file at `path` is replaced whole or not at all.
pub fn write_manifest(services: &Services, ledger: &Ledger, path: &Path) -> Result<(), JobError> {
    let (replies, mut rows) = (&ledger.replies_path, Rows::default());
    add_rows(replies, &mut rows).map_err(JobError::file(replies))?;
    let write = || {
        let manifest = rows.manifest(Signer::stamp(), services.signer.key().map_err(io::Error::other)?);
        let files = [replies.file_name().unwrap_or_default().to_string_lossy()];
        let text = format!("{:#}\n", json!({ "status": rows.status(), "files": files, "manifest": manifest }));
        // Whoever may read the replies may read their manifest.
        replace_file(path, text.as_bytes(), Some(replies.metadata()?.permissions()))
    };
    write().map_err(JobError::file(path))
}
