//! What is kept of a watched page: its last version, and the chain of its history.

use doc::BlockKind;
use flow::Object;
use rusqlite::{Connection, OptionalExtension, Row, types::Type};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;
use store::Schema;
use trust::{
    Key,
    history::{self, Observation},
};

pub const SCHEMA: Schema = Schema {
    name: "watches",
    migrations: &["CREATE TABLE watches (
             id TEXT PRIMARY KEY, content_hash TEXT NOT NULL, blocks TEXT NOT NULL, recorded_ms INTEGER NOT NULL);
         CREATE TABLE watch_history (
             id TEXT NOT NULL, seq INTEGER NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (id, seq)) WITHOUT ROWID"],
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WatchedBlock {
    pub text: String,
    #[serde(rename = "type")]
    pub kind: BlockKind,
}

/// One read of a watched page.
pub struct Sighting<'a> {
    pub id: &'a str,
    pub observation: Observation,
    pub blocks: &'a [WatchedBlock],
    /// When the read began and ended, in milliseconds since 1970.
    pub during: (i64, i64),
    pub reset: bool,
}

pub struct Recorded {
    /// The blocks before, if the page has changed.
    pub earlier: Option<Vec<WatchedBlock>>,
    pub content_hash: String,
    pub length: i64,
    /// The history's last entries, oldest first.
    pub latest: Vec<Object>,
}

/// One transaction, so that of several processes that see one change, exactly one records and reports it.
pub fn record(db: &mut Connection, sighting: &Sighting, key: Option<&Key>, latest: u32) -> rusqlite::Result<Recorded> {
    let (id, (began, ended), db) = (sighting.id, sighting.during, db.transaction()?);
    if sighting.reset {
        db.execute("DELETE FROM watches WHERE id = ?1", [id])?;
        db.execute("DELETE FROM watch_history WHERE id = ?1", [id])?;
    }
    let known = db.query_one("SELECT content_hash, recorded_ms FROM watches WHERE id = ?1", [id], |row| {
        Ok((row.get(0)?, row.get(1)?))
    });
    let mut content_hash = sighting.observation.content_hash.0.to_string();
    let mut earlier = None;
    match known.optional()? {
        // A version recorded while this read was under way may be the newer one. If not, the next read will tell.
        Some((known, recorded)) if known == content_hash || began < recorded && recorded <= ended => {
            content_hash = known
        }
        _ => {
            earlier = db.query_one("SELECT blocks FROM watches WHERE id = ?1", [id], parsed).optional()?;
            let entry =
                history::next_entry(last_entries(&db, id, 1)?.last(), &sighting.observation, key).map_err(damaged)?;
            db.execute(
                "INSERT INTO watch_history VALUES (?1, ?2, ?3)",
                (id, entry["seq"].as_i64(), json!(entry).to_string()),
            )?;
            db.execute(
                "REPLACE INTO watches VALUES (?1, ?2, ?3, ?4)",
                (id, &content_hash, json!(sighting.blocks).to_string(), ended),
            )?;
        }
    }
    let length = db.query_one("SELECT max(seq) + 1 FROM watch_history WHERE id = ?1", [id], |row| row.get(0))?;
    let latest = last_entries(&db, id, latest)?;
    db.commit()?;
    Ok(Recorded { earlier, content_hash, length, latest })
}

fn last_entries(db: &Connection, id: &str, count: u32) -> rusqlite::Result<Vec<Object>> {
    let query = "SELECT entry FROM (SELECT entry, seq FROM watch_history WHERE id = ?1 ORDER BY seq DESC LIMIT ?2) ORDER BY seq";
    db.prepare(query)?.query_map((id, count), parsed)?.collect()
}

fn parsed<T: DeserializeOwned>(row: &Row) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(0)?).map_err(damaged)
}

fn damaged(cause: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, cause.into())
}

#[cfg(test)]
mod tests {
    use std::{path::Path, sync::Barrier, thread};

    use store::Store;
    use trust::{ContentHash, Hash, Verdict};

    use super::*;
    use crate::trust::Signer;

    /// Opens the store anew, as another process would.
    fn see(folder: &Path, text: &str, during: (i64, i64)) -> Recorded {
        let content_hash = ContentHash(Hash::of(text));
        let observation = Observation { url: "u".into(), focus_query: None, stamp: Signer::stamp(), content_hash };
        let blocks = [WatchedBlock { text: text.into(), kind: BlockKind::Paragraph }];
        let sighting = Sighting { id: "w", observation, blocks: &blocks, during, reset: false };
        Store::new(folder).with(&SCHEMA, |db| record(db, &sighting, None, 10)).unwrap()
    }

    #[test]
    fn of_several_watchers_that_see_one_change_exactly_one_reports_it() {
        let (folder, start) = (tempfile::tempdir().unwrap(), Barrier::new(4));
        see(folder.path(), "old", (0, 1));
        let watch = || {
            start.wait();
            see(folder.path(), "new", (2, 3))
        };
        let seen = thread::scope(|scope| [(); 4].map(|()| scope.spawn(watch)).map(|watcher| watcher.join().unwrap()));
        assert_eq!(seen.iter().filter(|seen| seen.earlier.is_some()).count(), 1);
        assert!(seen.iter().all(|seen| seen.length == 2));
        assert_eq!(history::verify(&seen[0].latest, None).unwrap().0, Verdict::HistoryChainOk);
    }

    #[test]
    fn a_slow_read_of_the_old_version_does_not_undo_a_change() {
        let folder = tempfile::tempdir().unwrap();
        let changes = [("old", (0, 1)), ("new", (3, 4)), ("old", (2, 5)), ("old", (6, 7))]
            .map(|(text, during)| see(folder.path(), text, during).earlier.is_some());
        assert_eq!(changes, [false, true, false, true]);
    }
}
