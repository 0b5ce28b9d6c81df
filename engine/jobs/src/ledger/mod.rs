//! One process's share of a job: its queue, and its file of replies.
//!
//! Rows are appended to the file, and then marked done in the same transaction that records the file's length.
//! Whatever lies past that length is cut off by the next run, so each URL is reported exactly once. That is also how a
//! failure that may pass gives way to a better row: a run writes it last, past that length.

mod queue;
mod replies;
mod schema;
mod writer;

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::Arc,
};

use rusqlite::{Connection, OptionalExtension};
use store::Store;

pub(crate) use self::queue::{Held, Queued};
use self::schema::SCHEMA;
pub(crate) use self::writer::Row;
pub use self::writer::Writer;
use crate::{Description, JobError, Task};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// URLs, but for the copies. In a job on saved pages, files.
    pub total: u32,
    pub succeeded: u32,
    /// Failures that are final.
    pub failed: u32,
    /// Failures that may pass, which a rerun tries again.
    pub failing: u32,
    /// URLs that were not requested, since the run gave up on their host. A rerun tries them.
    pub skipped: u32,
    /// Those of `failed` that were never requested.
    pub untried: u32,
    /// Visits of a crawl that gave a page which it already had.
    pub copies: u32,
    /// Files and records that are no pages, such as images.
    pub passed_over: u32,
}

impl Counts {
    /// The rows that are final.
    pub fn reported(&self) -> u32 {
        self.succeeded + self.failed
    }
}

/// The process that writes the file of replies which has this name.
pub fn part_number(file_name: &OsStr) -> Option<usize> {
    number_in(file_name, "part-", ".jsonl")
}

pub(crate) fn number_in(file_name: &OsStr, prefix: &str, suffix: &str) -> Option<usize> {
    file_name.to_str()?.strip_prefix(prefix)?.strip_suffix(suffix)?.parse().ok()
}

/// Any process may look at a ledger; only the one that has claimed it adds replies.
#[derive(Clone)]
pub struct Ledger {
    store: Arc<Store>,
    lock_path: PathBuf,
    replies_path: PathBuf,
}

impl Ledger {
    pub fn new(folder: &Path, process: usize) -> Self {
        let hidden = folder.join(".ledger");
        Self {
            store: Arc::new(Store::at(hidden.join(format!("{process}.sqlite")))),
            lock_path: hidden.join(format!("{process}.running")),
            replies_path: folder.join(format!("part-{process}.jsonl")),
        }
    }

    pub fn exists(&self) -> bool {
        self.store.exists()
    }

    pub fn replies_path(&self) -> &Path {
        &self.replies_path
    }

    /// The database, in which a crawl also keeps its frontier.
    pub(crate) fn store(&self) -> &Arc<Store> {
        &self.store
    }

    fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, JobError> {
        Ok(self.store.with(&SCHEMA, |db| query(db))?)
    }

    fn write<T>(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, JobError> {
        Ok(self.store.transact(&SCHEMA, change)?)
    }

    /// Makes all changes so far outlast a power cut.
    pub(crate) fn sync(&self) -> Result<(), JobError> {
        self.read(|db| db.query_one("PRAGMA wal_checkpoint(FULL)", [], |_| Ok(())))
    }

    pub fn description(&self) -> Result<Option<Description>, JobError> {
        let text: Option<String> =
            self.read(|db| db.query_row("SELECT description FROM job", [], |row| row.get(0)).optional())?;
        let parsed = text.map(|text| serde_json::from_str(&text)).transpose();
        parsed.map_err(|error| JobError::Mismatch(format!("the job's description is damaged: {error}")))
    }

    /// Starts the job with its first tasks, or makes sure that it is the one that was started here.
    pub fn describe(&self, wanted: &Description, tasks: &[Task]) -> Result<(), JobError> {
        if self.replies_path.exists() && (!self.exists() || self.description()?.is_none()) {
            let path = self.replies_path.display();
            return Err(JobError::Mismatch(format!(
                "{path} belongs to no job that can be resumed; move it, or choose another folder"
            )));
        }
        let text = serde_json::json!(wanted).to_string();
        self.write(|db| {
            let start = "INSERT INTO job (description) SELECT ?1 WHERE NOT EXISTS (SELECT * FROM job)";
            let is_new = db.execute(start, [&text])? > 0;
            if is_new { queue::insert(db, tasks) } else { Ok(()) }
        })?;
        let Some(found) = self.description()? else { return Ok(()) };
        found.check_same_job(wanted)?;
        if found.spec != wanted.spec {
            // A ledger that has no hash of its spec is held to this one from now on.
            self.write(|db| db.execute("UPDATE job SET description = ?1", [&text]))?;
        }
        Ok(())
    }

    /// Becomes the one process that runs this share, for as long as the writer lives.
    pub fn claim(&self) -> Result<Writer, JobError> {
        Writer::new(self.clone())
    }

    pub fn counts(&self) -> Result<Counts, JobError> {
        let query = "SELECT total - copies, succeeded, failed, untried, copies, passed_over,
            (SELECT count(*) FROM tasks WHERE reply IS NOT NULL AND state = 'failing'),
            (SELECT count(*) FROM tasks WHERE reply IS NOT NULL AND state = 'skipped') FROM job";
        let counts = |row: &rusqlite::Row| {
            let (total, succeeded, failed, untried, copies, passed_over, failing, skipped) = row.try_into()?;
            Ok(Counts { total, succeeded, failed, failing, skipped, untried, copies, passed_over })
        };
        Ok(self.read(|db| db.query_row(query, [], counts).optional())?.unwrap_or_default())
    }

    /// How much of the file of replies is final.
    pub fn committed_length(&self) -> Result<u64, JobError> {
        self.read(|db| db.query_row("SELECT written FROM job", [], |row| row.get::<_, i64>(0))).map(i64::unsigned_abs)
    }
}
