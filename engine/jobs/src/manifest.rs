//! The manifests that make a finished job a dataset: one for each process, over its own file of replies.

use std::{
    fs::{self, File},
    io::{self, BufReader},
    path::{Path, PathBuf},
};

use serde_json::json;
use trust::{Domain, Key, Stamp, manifest::Rows};

use crate::{JobError, Ledger, Object, ledger::number_in, part_number};

const SINGLE: &str = "manifest.json";

/// Which process of a cluster wrote a manifest. It is signed, so that a missing part is noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Part {
    pub process: usize,
    pub processes: usize,
}

/// Signs the job's replies as they stand, in their order, and gives the manifest's path.
pub fn write(ledger: &Ledger, part: Option<Part>, stamp: Stamp, key: Option<&Key>) -> Result<PathBuf, JobError> {
    let replies = ledger.replies_path();
    let mut rows = Rows::default();
    add_rows(replies, &mut rows).map_err(JobError::file(replies))?;

    let mut manifest = rows.manifest(stamp, None);
    let mut path = replies.with_file_name(SINGLE);
    if let Some(part) = part {
        manifest.insert("part".into(), json!(part));
        path.set_file_name(name_of(part.process));
    }
    if let Some(key) = key {
        manifest = trust::sign(Domain::Manifest, manifest, key);
    }
    let files = [replies.file_name().unwrap_or_default().to_string_lossy()];
    let text = format!("{:#}\n", json!({ "status": rows.status(), "files": files, "manifest": manifest }));
    // Whoever may read the replies may read their manifest.
    let permissions = replies.metadata().map_err(JobError::file(replies))?.permissions();
    store::replace_file(&path, text.as_bytes(), Some(permissions)).map_err(JobError::file(&path))?;
    Ok(path)
}

pub fn name_of(process: usize) -> String {
    format!("manifest-{process}.json")
}

/// The manifests that a job's folder has to hold, going by the files that are in it.
pub fn expected_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut processes = std::collections::BTreeSet::new();
    let mut has_parts = false;
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        if let Some(process) = number_in(&name, "manifest-", ".json") {
            has_parts = true;
            processes.insert(process);
        } else if let Some(process) = part_number(&name) {
            has_parts |= process > 0;
            processes.insert(process);
        }
    }
    if !has_parts {
        return Ok(vec![folder.join(SINGLE)]);
    }
    processes.insert(0);
    Ok(processes.into_iter().map(|process| folder.join(name_of(process))).collect())
}

/// Streams a file that has a row on each line.
pub fn add_rows(path: &Path, rows: &mut Rows) -> io::Result<()> {
    for row in serde_json::Deserializer::from_reader(BufReader::new(File::open(path)?)).into_iter::<Object>() {
        rows.push(&row?);
    }
    Ok(())
}
