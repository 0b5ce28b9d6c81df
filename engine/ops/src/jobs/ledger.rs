//! One process's share of a job: its queue, and its file of replies.
//!
//! Replies are appended to the file, and then marked done in the same transaction that records the file's length.
//! Whatever lies past that length after a crash is cut off and read again, so each URL is reported exactly once.

use std::{
    fs::{self, File, TryLockError},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use flow::Object;
use rusqlite::{Connection, OptionalExtension, Transaction};
use serde::{Deserialize, Serialize};

use super::{Description, JobError};
use store::{Schema, Store};

const SCHEMA: Schema = Schema {
    name: "job",
    migrations: &["
        CREATE TABLE job (description TEXT NOT NULL, spread INTEGER, written INTEGER NOT NULL DEFAULT 0,
            total INTEGER NOT NULL DEFAULT 0, succeeded INTEGER NOT NULL DEFAULT 0, failed INTEGER NOT NULL DEFAULT 0);
        CREATE TABLE tasks (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, host TEXT NOT NULL,
            spread INTEGER NOT NULL, depth INTEGER NOT NULL, done INTEGER NOT NULL DEFAULT 0);
        CREATE INDEX pending ON tasks (host, id) WHERE NOT done;
        CREATE TABLE found (url TEXT NOT NULL UNIQUE, depth INTEGER NOT NULL, score REAL NOT NULL);
        CREATE INDEX found_by_depth ON found (depth);
        CREATE TABLE frontier (url TEXT NOT NULL UNIQUE, depth INTEGER NOT NULL, score REAL NOT NULL,
            chosen INTEGER NOT NULL DEFAULT 0);
        CREATE INDEX frontier_by_depth ON frontier (depth, chosen);"],
};

/// How many rows are held in memory at a time.
pub(super) const PAGE: u32 = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Task {
    pub url: String,
    /// With its port; empty for a line that is no URL.
    pub host: String,
    /// How many processes share the host's allowance.
    pub spread: u32,
    pub depth: u32,
}

impl Task {
    pub fn new(url: String, spread: u32, depth: u32) -> Self {
        let host =
            crate::parse_url(&url).map(|url| url[url::Position::BeforeHost..url::Position::AfterPort].to_owned());
        Self { host: host.unwrap_or_default(), url, spread, depth }
    }
}

/// A link that a crawl may follow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lead {
    pub url: String,
    pub depth: u32,
    pub score: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub total: u32,
    pub succeeded: u32,
    pub failed: u32,
}

impl Counts {
    pub fn reported(&self) -> u32 {
        self.succeeded + self.failed
    }
}

/// Any process may look at a ledger; only the one that has claimed it adds replies.
pub struct Ledger {
    store: Store,
    lock_path: PathBuf,
    pub replies_path: PathBuf,
    writer: Mutex<Option<Writer>>,
}

struct Writer {
    file: BufWriter<File>,
    length: i64,
    /// Written since the last commit: task ids, and whether each succeeded.
    uncommitted: Vec<(i64, bool)>,
    leads: Vec<Lead>,
    _lock: File,
}

impl Ledger {
    pub fn new(folder: &Path, process: usize) -> Self {
        let hidden = folder.join(".ledger");
        Self {
            store: Store::at(hidden.join(format!("{process}.sqlite"))),
            lock_path: hidden.join(format!("{process}.running")),
            replies_path: folder.join(format!("part-{process}.jsonl")),
            writer: Mutex::default(),
        }
    }

    pub fn exists(&self) -> bool {
        self.store.exists()
    }

    fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, JobError> {
        Ok(self.store.with(&SCHEMA, |db| query(db))?)
    }

    fn write<T>(&self, change: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T, JobError> {
        Ok(self.store.with(&SCHEMA, |db| {
            let transaction = db.transaction()?;
            let result = change(&transaction)?;
            transaction.commit().map(|()| result)
        })?)
    }

    pub fn description(&self) -> Result<Option<Description>, JobError> {
        let text: Option<String> =
            self.read(|db| db.query_row("SELECT description FROM job", [], |row| row.get(0)).optional())?;
        let parsed = text.map(|text| serde_json::from_str(&text)).transpose();
        parsed.map_err(|error| JobError::Mismatch(format!("the job's description is damaged: {error}")))
    }

    /// Starts the job with its first tasks, or makes sure that it is the one that was started here.
    pub(super) fn describe(&self, wanted: &Description, tasks: &[Task]) -> Result<(), JobError> {
        if self.replies_path.exists() && (!self.exists() || self.description()?.is_none()) {
            let path = self.replies_path.display();
            return Err(JobError::Mismatch(format!(
                "{path} belongs to no job that can be resumed; move it, or choose another folder"
            )));
        }
        let text = serde_json::json!(wanted).to_string();
        self.write(|db| {
            match db.execute("INSERT INTO job (description) SELECT ?1 WHERE NOT EXISTS (SELECT * FROM job)", [text])? {
                0 => Ok(()),
                _ => insert(db, tasks),
            }
        })?;
        match self.description()?.filter(|found| found != wanted) {
            None => Ok(()),
            Some(found) => Err(JobError::Mismatch(format!(
                "the folder holds another job, {}; repeat its options, or choose another folder",
                serde_json::json!(found)
            ))),
        }
    }

    /// Becomes the one process that runs this share, until [`Self::release`] or its end.
    pub(super) fn claim(&self) -> Result<(), JobError> {
        let lock = File::create(&self.lock_path).map_err(JobError::file(&self.lock_path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => JobError::Busy,
            TryLockError::Error(cause) => JobError::file(&self.lock_path)(cause),
        })?;
        let length = self.committed_length()?;
        let open = || {
            if fs::metadata(&self.replies_path).map_or(0, |file| file.len()) < length {
                return Err(io::Error::other(
                    "replies that were reported are missing from it; start again in a new folder",
                ));
            }
            // Appending handles cannot be truncated on every system.
            File::options().create(true).truncate(false).write(true).open(&self.replies_path)?.set_len(length)?;
            File::options().append(true).open(&self.replies_path)
        };
        let file = BufWriter::with_capacity(1 << 16, open().map_err(JobError::file(&self.replies_path))?);
        *self.writer() =
            Some(Writer { file, length: length as i64, uncommitted: Vec::new(), leads: Vec::new(), _lock: lock });
        Ok(())
    }

    /// Gives the claim up, and with it what was not committed, so that the file never ends in half a line.
    pub(super) fn release(&self) {
        if let Some(writer) = self.writer().take()
            && let Ok(length) = self.committed_length()
        {
            // The next claim cuts the file too, should this fail.
            let _ = writer.file.into_parts().0.set_len(length);
        }
    }

    fn writer(&self) -> MutexGuard<'_, Option<Writer>> {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn counts(&self) -> Result<Counts, JobError> {
        let row = self
            .read(|db| db.query_row("SELECT total, succeeded, failed FROM job", [], |row| row.try_into()).optional())?;
        Ok(row.map(|(total, succeeded, failed)| Counts { total, succeeded, failed }).unwrap_or_default())
    }

    /// How much of the file of replies is final.
    pub(super) fn committed_length(&self) -> Result<u64, JobError> {
        self.read(|db| db.query_row("SELECT written FROM job", [], |row| row.get::<_, i64>(0))).map(i64::unsigned_abs)
    }

    /// The first run's choice stands, since a URL has to stay with the process whose ledger knows it.
    pub(super) fn settle_spread(&self, wanted: u32) -> Result<u32, JobError> {
        self.write(|db| {
            db.query_row("UPDATE job SET spread = coalesce(spread, ?1) RETURNING spread", [wanted], |row| row.get(0))
        })
    }

    /// A URL that is already here is ignored.
    pub(super) fn add(&self, tasks: &[Task]) -> Result<(), JobError> {
        self.write(|db| insert(db, tasks))
    }

    /// The next host, in sorted order, that has work left, and how many processes share it.
    pub(super) fn next_host(&self, after: Option<&str>) -> Result<Option<(String, u32)>, JobError> {
        let relation = if after.is_some() { ">" } else { ">=" };
        let query =
            format!("SELECT host, spread FROM tasks WHERE NOT done AND host {relation} ?1 ORDER BY host LIMIT 1");
        self.read(|db| {
            db.prepare_cached(&query)?.query_row([after.unwrap_or_default()], |row| row.try_into()).optional()
        })
    }

    /// The host's next task: its id, URL and depth.
    pub(super) fn next_task(&self, host: &str, after: i64) -> Result<Option<(i64, String, u32)>, JobError> {
        let query = "SELECT id, url, depth FROM tasks WHERE NOT done AND host = ?1 AND id > ?2 ORDER BY id LIMIT 1";
        self.read(|db| db.prepare_cached(query)?.query_row((host, after), |row| row.try_into()).optional())
    }

    pub(super) fn record(&self, task: i64, reply: &Object, leads: Vec<Lead>) -> Result<(), JobError> {
        let mut line = serde_json::to_vec(reply).expect("JSON values serialize");
        line.push(b'\n');
        let mut writer = self.writer();
        let writer = writer.as_mut().ok_or(JobError::Interrupted)?;
        writer.file.write_all(&line).map_err(JobError::file(&self.replies_path))?;
        writer.length += line.len() as i64;
        writer.uncommitted.push((task, reply["ok"] == true));
        writer.leads.extend(leads);
        Ok(())
    }

    /// Makes what was recorded final. The replies reach the disk before the ledger says so.
    pub(super) fn commit(&self) -> Result<(), JobError> {
        let mut writer = self.writer();
        let Some(writer) = writer.as_mut().filter(|writer| !writer.uncommitted.is_empty()) else { return Ok(()) };
        writer
            .file
            .flush()
            .and_then(|()| writer.file.get_ref().sync_data())
            .map_err(JobError::file(&self.replies_path))?;
        self.write(|db| {
            let mut mark = db.prepare_cached("UPDATE tasks SET done = 1 WHERE id = ?1")?;
            writer.uncommitted.iter().try_for_each(|(task, _)| mark.execute([task]).map(drop))?;
            insert_leads(db, "found", &writer.leads)?;
            let succeeded = writer.uncommitted.iter().filter(|(_, ok)| *ok).count() as u32;
            let counts = (writer.length, succeeded, writer.uncommitted.len() as u32 - succeeded);
            db.execute("UPDATE job SET written = ?1, succeeded = succeeded + ?2, failed = failed + ?3", counts)
        })?;
        writer.uncommitted.clear();
        writer.leads.clear();
        Ok(())
    }

    /// A page of the links that this process has found at `depth`, each with the position after which to go on.
    pub(super) fn found(&self, depth: u32, after: i64) -> Result<Vec<(i64, Lead)>, JobError> {
        self.leads(
            "SELECT rowid, url, score FROM found WHERE depth = ?1 AND rowid > ?2 ORDER BY rowid LIMIT ?3",
            depth,
            after,
        )
    }

    /// Adds to the crawl's frontier, which the first process keeps.
    pub(super) fn offer(&self, leads: &[Lead]) -> Result<(), JobError> {
        self.write(|db| insert_leads(db, "frontier", leads))
    }

    /// Marks the best links of `depth` to be visited, as far as `most_pages` leaves room.
    pub(super) fn choose(&self, depth: u32, most_pages: u32) -> Result<(), JobError> {
        let choice = "UPDATE frontier SET chosen = 1 WHERE rowid IN (
            SELECT rowid FROM frontier WHERE depth = ?1 AND NOT chosen ORDER BY score DESC, rowid
            LIMIT max(0, ?2 - (SELECT count(*) FROM frontier WHERE chosen)))";
        self.write(|db| db.execute(choice, (depth, most_pages)).map(drop))
    }

    pub(super) fn chosen(&self, depth: u32, after: i64) -> Result<Vec<(i64, Lead)>, JobError> {
        self.leads("SELECT rowid, url, score FROM frontier WHERE depth = ?1 AND chosen = 1 AND rowid > ?2 ORDER BY rowid LIMIT ?3", depth, after)
    }

    fn leads(&self, query: &str, depth: u32, after: i64) -> Result<Vec<(i64, Lead)>, JobError> {
        self.read(|db| {
            let lead = |row: &rusqlite::Row| Ok((row.get(0)?, Lead { url: row.get(1)?, depth, score: row.get(2)? }));
            db.prepare_cached(query)?.query_map((depth, after, PAGE), lead)?.collect()
        })
    }
}

fn insert(db: &Transaction, tasks: &[Task]) -> rusqlite::Result<()> {
    let mut insert =
        db.prepare_cached("INSERT OR IGNORE INTO tasks (url, host, spread, depth) VALUES (?1, ?2, ?3, ?4)")?;
    let added = tasks.iter().map(|task| insert.execute((&task.url, &task.host, task.spread, task.depth)));
    db.execute("UPDATE job SET total = total + ?1", [added.sum::<rusqlite::Result<usize>>()? as u32]).map(drop)
}

/// A link keeps its least depth and its best score.
fn insert_leads(db: &Transaction, table: &str, leads: &[Lead]) -> rusqlite::Result<()> {
    let mut insert = db.prepare_cached(&format!(
        "INSERT INTO {table} (url, depth, score) VALUES (?1, ?2, ?3) ON CONFLICT (url)
         DO UPDATE SET depth = min(depth, ?2), score = max(score, ?3) WHERE depth > ?2 OR score < ?3"
    ))?;
    leads.iter().try_for_each(|lead| insert.execute((&lead.url, lead.depth, lead.score)).map(drop))
}
