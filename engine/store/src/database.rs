//! The SQLite database that processes share. Every call here blocks, so it belongs on the CPU pool.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

use crate::files::create_private_dir;

/// How long to wait for another process's write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// One area's tables. A released migration is never edited: a change is a new one at the end.
pub struct Schema {
    pub name: &'static str,
    pub migrations: &'static [&'static str],
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("{0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("its {0} tables were written by a newer occamflow")]
    Newer(&'static str),
}

pub struct Store {
    /// `None` for a database in memory.
    path: Option<PathBuf>,
    open: Mutex<Option<(Connection, HashSet<&'static str>)>>,
}

impl Store {
    pub fn new(folder: &Path) -> Self {
        Self::at(folder.join("store.sqlite"))
    }

    /// A database of its own, such as a job's ledger.
    pub fn at(path: PathBuf) -> Self {
        Self { path: Some(path), open: Mutex::default() }
    }

    /// A database that ends with this value.
    pub fn in_memory() -> Self {
        Self { path: None, open: Mutex::default() }
    }

    pub fn exists(&self) -> bool {
        self.path.as_deref().is_some_and(Path::exists)
    }

    /// Runs `work` with the tables of `schema` in place.
    pub fn with<T>(
        &self,
        schema: &Schema,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        // A transaction that a panic left behind has been rolled back.
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        let (connection, migrated) = match &mut *open {
            Some(open) => open,
            None => open.insert((connect(self.path.as_deref())?, HashSet::new())),
        };
        if !migrated.contains(schema.name) {
            migrate(connection, schema)?;
            migrated.insert(schema.name);
        }
        Ok(work(connection)?)
    }

    /// The same, in one transaction.
    pub fn transact<T>(
        &self,
        schema: &Schema,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.with(schema, |db| {
            let transaction = db.transaction()?;
            let outcome = change(&transaction)?;
            transaction.commit()?;
            Ok(outcome)
        })
    }
}

fn connect(path: Option<&Path>) -> Result<Connection, StoreError> {
    let Some(path) = path else { return configure(Connection::open_in_memory()?) };
    if let Some(folder) = path.parent() {
        create_private_dir(folder)?;
    }
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Windows does not lock a file that is open only for appending.
    options.create(true).truncate(false).write(true);
    // SQLite does not wait when two processes switch to WAL at once, so they take turns.
    let turn = options.open(path.with_extension("lock"))?;
    turn.lock()?;
    // SQLite gives its side files the mode of the database.
    if !path.exists() {
        options.open(path)?;
    }
    configure(Connection::open(path)?)
}

fn configure(mut connection: Connection) -> Result<Connection, StoreError> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // A transaction that reads first could not wait for the write lock later.
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL;
         CREATE TABLE IF NOT EXISTS formats (name TEXT PRIMARY KEY, version INTEGER NOT NULL)",
    )?;
    Ok(connection)
}

fn migrate(connection: &mut Connection, schema: &Schema) -> Result<(), StoreError> {
    let missing = |db: &Connection| {
        let version =
            db.query_row("SELECT version FROM formats WHERE name = ?1", [schema.name], |row| row.get::<_, u32>(0));
        let applied = version.optional()?.unwrap_or(0) as usize;
        schema.migrations.get(applied..).ok_or(StoreError::Newer(schema.name))
    };
    // Looking first spares nearly every start the write lock.
    if missing(connection)?.is_empty() {
        return Ok(());
    }
    let transaction = connection.transaction()?;
    for migration in missing(&transaction)? {
        transaction.execute_batch(migration)?;
    }
    transaction.execute("REPLACE INTO formats VALUES (?1, ?2)", (schema.name, schema.migrations.len() as u32))?;
    Ok(transaction.commit()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')";
    const OLD: Schema = Schema { name: "notes", migrations: &[FIRST] };
    const NEW: Schema = Schema { name: "notes", migrations: &[FIRST, "ALTER TABLE notes ADD COLUMN rank DEFAULT 1"] };

    #[test]
    fn tables_are_migrated_once_under_a_race_and_never_opened_by_an_older_version() {
        let folder = tempfile::tempdir().unwrap();
        let read = |schema, query| {
            Store::new(folder.path()).with(schema, |db| db.query_one(query, [], |row| row.get::<_, String>(0)))
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(read(&OLD, "SELECT text FROM notes").unwrap(), "kept"));
            }
        });
        assert_eq!(read(&NEW, "SELECT text || rank FROM notes").unwrap(), "kept1");
        assert!(matches!(read(&OLD, "SELECT text FROM notes"), Err(StoreError::Newer("notes"))));
    }
}
