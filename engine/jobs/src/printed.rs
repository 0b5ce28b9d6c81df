//! How much of each watch's history `occamflow watch` has printed.
//!
//! A change enters the history before it is printed. Without this count, a run that died in between would lose it.

use store::{Schema, Store, StoreError};

const SCHEMA: Schema = Schema {
    name: "printed",
    migrations: &["CREATE TABLE printed (watch TEXT PRIMARY KEY, length INTEGER NOT NULL) WITHOUT ROWID"],
};

/// How many of the history's first `length` entries were not printed. Counting starts with the first call for a watch.
pub fn count_missed(store: &Store, watch: &str, length: i64) -> Result<i64, StoreError> {
    // A history that has been reset is shorter than what was printed.
    let query = "INSERT INTO printed VALUES (?1, ?2) ON CONFLICT DO UPDATE SET length = min(length, ?2)
        RETURNING ?2 - length";
    store.transact(&SCHEMA, |db| db.query_one(query, (watch, length), |row| row.get(0)))
}

pub fn mark(store: &Store, watch: &str, length: i64) -> Result<(), StoreError> {
    store.with(&SCHEMA, |db| db.execute("REPLACE INTO printed VALUES (?1, ?2)", (watch, length)).map(drop))
}
