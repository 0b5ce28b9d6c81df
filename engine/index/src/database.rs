//! One site's tables, and what can be read from them without a search.

use std::{io, path::PathBuf, sync::Arc};

use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, types::Type};
use serde::{Serialize, de::DeserializeOwned};
use store::{Schema, Store, StoreError};
use url::Url;

use crate::{Failed, Record, Result, shelf::Label};

/// `words` holds each passage's terms as [tokens](crate::terms::Field). `terms` and `texts` are the
/// [statistics](crate::statistics). A `text_hash` stands for what a passage says, and a `hash` for that with its
/// headings. A text has one vector however often it is repeated, and `sketches` holds the signs of that vector.
pub(crate) const SCHEMA: Schema = Schema {
    name: "index",
    migrations: &["
        CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE pages (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, fetched_ms INTEGER NOT NULL,
            source TEXT NOT NULL, checksum BLOB NOT NULL, role INTEGER NOT NULL, language TEXT NOT NULL,
            passages INTEGER NOT NULL, is_embedded INTEGER NOT NULL, is_wanted INTEGER NOT NULL DEFAULT 0);
        CREATE INDEX summary ON pages (language, passages, is_embedded);
        CREATE TABLE contents (page INTEGER PRIMARY KEY, content TEXT NOT NULL);
        CREATE TABLE failures (url TEXT PRIMARY KEY, depth INTEGER NOT NULL, tries INTEGER NOT NULL);
        CREATE TABLE passages (id INTEGER PRIMARY KEY, page INTEGER NOT NULL, block INTEGER NOT NULL,
            start INTEGER NOT NULL, end INTEGER NOT NULL, role INTEGER NOT NULL, is_prose INTEGER NOT NULL,
            text_hash INTEGER NOT NULL, hash INTEGER NOT NULL, headings TEXT NOT NULL, text TEXT NOT NULL,
            terms BLOB NOT NULL);
        CREATE INDEX passages_by_page ON passages (page);
        CREATE INDEX passages_by_text ON passages (text_hash, hash);
        CREATE VIRTUAL TABLE words USING fts5 (tokens, tokenize = 'ascii', detail = none, content = '',
            contentless_delete = 1);
        CREATE TABLE terms (term INTEGER PRIMARY KEY, count INTEGER NOT NULL);
        CREATE TABLE texts (text_hash INTEGER PRIMARY KEY, count INTEGER NOT NULL);
        CREATE TABLE vectors (text_hash INTEGER PRIMARY KEY, hash INTEGER NOT NULL, vector BLOB NOT NULL);
        CREATE TABLE sketches (text_hash INTEGER PRIMARY KEY, signs BLOB NOT NULL);"],
};

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    /// Nothing is lost by building it again.
    #[error("it is damaged: {0}")]
    Damaged(rusqlite::Error),
    #[error(transparent)]
    Store(StoreError),
}

impl From<StoreError> for IndexError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Sqlite(error) if shows_damage(&error) => Self::Damaged(error),
            error => Self::Store(error),
        }
    }
}

impl From<io::Error> for IndexError {
    fn from(error: io::Error) -> Self {
        Self::Store(error.into())
    }
}

fn shows_damage(error: &rusqlite::Error) -> bool {
    // `Unknown` is SQLite's plain error, as for a missing table. What has no code is a row that is missing or unreadable.
    let codes =
        [ErrorCode::DatabaseCorrupt, ErrorCode::NotADatabase, ErrorCode::ConstraintViolation, ErrorCode::Unknown];
    error.sqlite_error_code().is_none_or(|code| codes.contains(&code))
}

/// One site's index. Any number of processes may have it open.
#[derive(Clone)]
pub struct Index {
    pub(crate) folder: PathBuf,
    pub(crate) label: Label,
    pub(crate) store: Arc<Store>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub pages: u32,
    /// Pages with a passage that still needs its vector.
    pub unembedded: u32,
    pub failed: u32,
}

/// A page as it was last stored.
#[derive(Clone)]
pub struct Known {
    pub record: Record,
    pub(crate) checksum: [u8; 32],
}

impl Index {
    /// The URL that names it.
    pub fn root(&self) -> &Url {
        &self.label.root
    }

    /// For tables of the caller's that should live and die with the index, such as a frontier.
    pub fn store(&self) -> Arc<Store> {
        self.store.clone()
    }

    pub(crate) fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        Ok(self.store.with(&SCHEMA, |db| work(db))?)
    }

    pub(crate) fn write<T>(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        Ok(self.store.transact(&SCHEMA, change)?)
    }

    /// A value that the caller keeps with the index.
    pub fn fact<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.read(|db| fact(db, name))
    }

    pub fn set_fact(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(|db| set_fact(db, name, value))
    }

    pub fn counts(&self) -> Result<Counts> {
        let query = "SELECT count(*), count(*) FILTER (WHERE NOT is_embedded), (SELECT count(*) FROM failures)
            FROM pages";
        let counts = |row: &Row| Ok(Counts { pages: row.get(0)?, unembedded: row.get(1)?, failed: row.get(2)? });
        self.read(|db| db.prepare_cached(query)?.query_one([], counts))
    }

    pub fn known(&self, url: &Url) -> Result<Option<Known>> {
        let query = "SELECT url, fetched_ms, source, checksum FROM pages WHERE url = ?1";
        self.read(|db| db.prepare_cached(query)?.query_one([url.as_str()], known).optional())
    }

    /// Whether the URL of some page starts with this one.
    pub fn has_pages_under(&self, folder: &Url) -> Result<bool> {
        let query = "SELECT 1 FROM pages WHERE url >= ?1 AND url < ?1 || char(127)";
        self.read(|db| db.prepare(query)?.exists([folder.as_str()]))
    }

    /// Up to `limit` of the pages that have failed fewer than `max_tries` times, the least tried first.
    pub fn failures(&self, max_tries: u32, limit: u32) -> Result<Vec<Failed>> {
        let query = "SELECT url, depth, tries FROM failures WHERE tries < ?1 ORDER BY tries, rowid LIMIT ?2";
        let failed = |row: &Row| Ok(Failed { url: url_in(row, 0)?, depth: row.get(1)?, tries: row.get(2)? });
        self.read(|db| db.prepare_cached(query)?.query_map([max_tries, limit], failed)?.collect())
    }

    pub fn forget_failures(&self) -> Result<()> {
        self.write(|db| db.execute_batch("DELETE FROM failures"))
    }
}

pub(crate) fn fact<T: DeserializeOwned>(db: &Connection, name: &str) -> rusqlite::Result<Option<T>> {
    db.prepare_cached("SELECT value FROM facts WHERE name = ?1")?.query_one([name], |row| json_in(row, 0)).optional()
}

pub(crate) fn set_fact(db: &Connection, name: &str, value: &impl Serialize) -> rusqlite::Result<()> {
    let value = serde_json::to_string(value).map_err(damaged)?;
    db.prepare_cached("REPLACE INTO facts VALUES (?1, ?2)")?.execute([name, &value]).map(drop)
}

/// From the columns `url, fetched_ms, source, checksum`.
pub(crate) fn known(row: &Row) -> rusqlite::Result<Known> {
    let record = Record { url: url_in(row, 0)?, fetched_ms: row.get(1)?, source: json_in(row, 2)? };
    Ok(Known { record, checksum: row.get(3)? })
}

fn url_in(row: &Row, column: usize) -> rusqlite::Result<Url> {
    row.get_ref(column)?.as_str()?.parse().map_err(damaged)
}

fn json_in<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(damaged)
}

pub(crate) fn damaged(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, cause.into())
}
