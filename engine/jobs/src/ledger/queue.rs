//! The tasks of a ledger that are not done yet.

use rusqlite::{Connection, OptionalExtension, Row, types::Type};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Ledger;
use crate::{JobError, Object, Task, crawl::Report};

pub(crate) struct Queued {
    pub id: i64,
    /// See [`Ledger::next_task`].
    pub tries: u32,
    pub task: Task,
}

/// Why a task's row is kept in the ledger for now.
pub(crate) enum Held<'a> {
    Failing { tries: u32 },
    Skipped,
    Staged(&'a Report),
}

impl Ledger {
    /// The first run's choice stands, since a URL has to stay with the process whose ledger knows it.
    pub(crate) fn settle_spread(&self, wanted: u32) -> Result<u32, JobError> {
        self.write(|db| {
            db.query_row("UPDATE job SET spread = coalesce(spread, ?1) RETURNING spread", [wanted], |row| row.get(0))
        })
    }

    /// A URL that is already here is ignored.
    pub(crate) fn add(&self, tasks: &[Task]) -> Result<(), JobError> {
        self.write(|db| insert(db, tasks))
    }

    /// Gives what earlier runs could not read a new set of tries, after the tasks that were never tried.
    pub(super) fn requeue(&self) -> Result<(), JobError> {
        self.write(|db| {
            db.execute_batch(
                "UPDATE tasks SET state = 'fresh', reply = NULL WHERE reply IS NOT NULL AND state = 'skipped';
                 UPDATE tasks SET tries = 1 WHERE reply IS NOT NULL AND state = 'failing'",
            )
        })
    }

    /// The next host, in sorted order, that has work left, and how many processes share it.
    pub(crate) fn next_host(&self, after: Option<&str>) -> Result<Option<(String, u32)>, JobError> {
        let relation = if after.is_some() { ">" } else { ">=" };
        let query = format!(
            "SELECT host, spread FROM tasks WHERE state IN ('fresh', 'failing') AND host {relation} ?1
             ORDER BY host LIMIT 1"
        );
        self.read(|db| {
            db.prepare_cached(&query)?.query_row([after.unwrap_or_default()], |row| row.try_into()).optional()
        })
    }

    /// The host's next task among those that have used up exactly `tries`. Only a fresh one has used none.
    pub(crate) fn next_task(&self, host: &str, tries: u32, after: i64) -> Result<Option<Queued>, JobError> {
        let query = "SELECT id, url, spread, depth, input FROM tasks
            WHERE state IN ('fresh', 'failing') AND host = ?1 AND tries = ?2 AND id > ?3 ORDER BY id LIMIT 1";
        let queued = |row: &Row| {
            let task = Task {
                url: row.get(1)?,
                host: host.to_owned(),
                spread: row.get(2)?,
                depth: row.get(3)?,
                input: json_in(row, 4)?,
            };
            Ok(Queued { id: row.get(0)?, tries, task })
        };
        self.read(|db| db.prepare_cached(query)?.query_row((host, tries, after), queued).optional())
    }

    /// Those of the URLs that are tasks here.
    pub(crate) fn known_among(&self, urls: &[String]) -> Result<Vec<String>, JobError> {
        let query = "SELECT url FROM tasks WHERE url IN (SELECT value FROM json_each(?1))";
        self.read(|db| db.prepare_cached(query)?.query_map([json!(urls).to_string()], |row| row.get(0))?.collect())
    }

    /// The next file of saved pages that is not done: its task's id, its URL, and how many of its pages are done.
    pub(crate) fn next_file(&self, after: i64) -> Result<Option<(i64, String, u32)>, JobError> {
        let query = "SELECT id, url, pages_done FROM tasks WHERE id > ?1 AND state != 'done' ORDER BY id LIMIT 1";
        self.read(|db| db.prepare_cached(query)?.query_row([after], |row| row.try_into()).optional())
    }

    /// The next task that has an `input`: its id, its URL, and that input.
    pub(crate) fn next_input(&self, after: i64) -> Result<Option<(i64, String, Object)>, JobError> {
        let query = "SELECT id, url, input FROM tasks WHERE id > ?1 AND input IS NOT NULL ORDER BY id LIMIT 1";
        let task = |row: &Row| Ok((row.get(0)?, row.get(1)?, json_in(row, 2)?));
        self.read(|db| db.prepare_cached(query)?.query_row([after], task).optional())
    }

    pub(crate) fn hold(&self, id: i64, row: &str, why: Held) -> Result<(), JobError> {
        self.write(|db| match why {
            // It goes to the back of the queue, so that pages which always fail cannot keep others from their turn.
            Held::Failing { tries } => db
                .prepare_cached(
                    "UPDATE tasks SET state = 'failing', reply = ?2, tries = ?3, id = (SELECT max(id) + 1 FROM tasks)
                     WHERE id = ?1",
                )?
                .execute((id, row, tries)),
            Held::Skipped => {
                db.prepare_cached("UPDATE tasks SET state = 'skipped', reply = ?2 WHERE id = ?1")?.execute((id, row))
            }
            Held::Staged(report) => db
                .prepare_cached("UPDATE tasks SET state = 'staged', reply = ?2, report = ?3 WHERE id = ?1")?
                .execute((id, row, json!(report).to_string())),
        })?;
        Ok(())
    }

    /// The reports that a crawl's frontier has yet to settle, each with its task's id.
    pub(crate) fn reports(&self) -> Result<Vec<(i64, Report)>, JobError> {
        let query = "SELECT id, report FROM tasks WHERE reply IS NOT NULL AND state = 'staged' ORDER BY id";
        self.read(|db| db.prepare_cached(query)?.query_map([], |row| Ok((row.get(0)?, json_in(row, 1)?)))?.collect())
    }

    /// The next row that is held in this state, with its task's id.
    pub(super) fn next_held(&self, state: &str, after: i64) -> Result<Option<(i64, String)>, JobError> {
        let query =
            "SELECT id, reply FROM tasks WHERE reply IS NOT NULL AND state = ?1 AND id > ?2 ORDER BY id LIMIT 1";
        self.read(|db| db.prepare_cached(query)?.query_row((state, after), |row| row.try_into()).optional())
    }

    /// A staged row, and whether it is a success.
    pub(super) fn staged_row(&self, id: i64) -> Result<(String, bool), JobError> {
        // A task that only carries links has an empty row.
        let query = "SELECT reply, nullif(reply, '') ->> 'ok' IS 1 FROM tasks WHERE id = ?1";
        self.read(|db| db.prepare_cached(query)?.query_row([id], |row| row.try_into()))
    }
}

pub(super) fn insert(db: &Connection, tasks: &[Task]) -> rusqlite::Result<()> {
    let mut insert =
        db.prepare_cached("INSERT OR IGNORE INTO tasks (url, host, spread, depth, input) VALUES (?1, ?2, ?3, ?4, ?5)")?;
    let mut added = 0;
    for task in tasks {
        let input = task.input.as_ref().map(|input| json!(input).to_string());
        added += insert.execute((&task.url, &task.host, task.spread, task.depth, input))?;
    }
    db.execute("UPDATE job SET total = total + ?1", [added as u32])?;
    Ok(())
}

/// SQL's NULL is read as JSON's.
fn json_in<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let text: Option<String> = row.get(column)?;
    serde_json::from_str(text.as_deref().unwrap_or("null"))
        .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, cause.into()))
}
