//! What is kept of a watched page: its last two versions, and the chain of its history.

use std::ops::RangeInclusive;

use doc::{Block, BlockKind};
use flow::Object;
use rusqlite::{Connection, OptionalExtension, Row, types::Type};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;
use store::{Schema, Store, StoreError};
use trust::{
    Key,
    history::{self, Observation},
};

/// `toolchain` is the program that read `blocks`. `earlier_blocks` is the version before, so that a diff that is too
/// long for one reply can be continued.
const SCHEMA: Schema = Schema {
    name: "watches",
    migrations: &[
        "CREATE TABLE watches (
             id TEXT PRIMARY KEY, content_hash TEXT NOT NULL, blocks TEXT NOT NULL, recorded_ms INTEGER NOT NULL);
         CREATE TABLE watch_history (
             id TEXT NOT NULL, seq INTEGER NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (id, seq)) WITHOUT ROWID",
        "ALTER TABLE watches ADD COLUMN toolchain TEXT NOT NULL DEFAULT '';
         ALTER TABLE watches ADD COLUMN earlier_blocks TEXT",
    ],
};

#[derive(Serialize, Deserialize)]
struct StoredBlock {
    text: String,
    #[serde(rename = "type")]
    kind: BlockKind,
}

/// One read of a watched page.
pub struct Sighting<'a> {
    pub id: &'a str,
    pub observation: Observation,
    pub blocks: &'a [&'a Block],
    /// When the read began and ended, in milliseconds since 1970.
    pub during: RangeInclusive<i64>,
    pub reset: bool,
    /// Given the blocks that another release stored, whether this release may just be reading the same page otherwise.
    pub may_be_reread: &'a dyn Fn(&[Block]) -> bool,
}

pub enum Change {
    None,
    /// With the blocks before.
    Page(Vec<Block>),
    /// Another release stored these blocks, and nothing shows that the page has changed since.
    Reader(Vec<Block>),
}

pub struct Recorded {
    pub change: Change,
    pub content_hash: String,
    pub length: i64,
    /// The history's last entries, oldest first.
    pub latest: Vec<Object>,
}

/// The last change of a watch.
pub struct LastChange {
    pub content_hash: String,
    pub length: i64,
    pub before: Vec<Block>,
    pub after: Vec<Block>,
}

struct Known {
    content_hash: String,
    recorded_ms: i64,
    toolchain: String,
}

/// One transaction, so that of several processes that see one change, exactly one records and reports it.
pub fn record(store: &Store, sighting: &Sighting, key: Option<&Key>, latest: u32) -> Result<Recorded, StoreError> {
    store.with(&SCHEMA, |db| {
        let db = db.transaction()?;
        let id = sighting.id;
        if sighting.reset {
            db.execute("DELETE FROM watches WHERE id = ?1", [id])?;
            db.execute("DELETE FROM watch_history WHERE id = ?1", [id])?;
        }
        let change = update(&db, sighting, key)?;
        let content_hash = db.query_one("SELECT content_hash FROM watches WHERE id = ?1", [id], |row| row.get(0))?;
        let recorded =
            Recorded { change, content_hash, length: length(&db, id)?, latest: last_entries(&db, id, latest)? };
        db.commit()?;
        Ok(recorded)
    })
}

fn update(db: &Connection, sighting: &Sighting, key: Option<&Key>) -> rusqlite::Result<Change> {
    let id = sighting.id;
    let toolchain = &sighting.observation.stamp.toolchain;
    let content_hash = sighting.observation.content_hash.0.to_string();
    let known = db.query_one("SELECT content_hash, recorded_ms, toolchain FROM watches WHERE id = ?1", [id], |row| {
        Ok(Known { content_hash: row.get(0)?, recorded_ms: row.get(1)?, toolchain: row.get(2)? })
    });
    let change = match known.optional()? {
        None => Change::None,
        Some(known) if known.content_hash == content_hash => {
            db.execute("UPDATE watches SET toolchain = ?2 WHERE id = ?1 AND toolchain != ?2", (id, toolchain))?;
            return Ok(Change::None);
        }
        // A version recorded while this read was under way may be the newer one. If not, the next read will tell.
        Some(known) if sighting.during.contains(&known.recorded_ms) => return Ok(Change::None),
        Some(known) => {
            let earlier = db.query_one("SELECT blocks FROM watches WHERE id = ?1", [id], |row| blocks(row, 0))?;
            if known.toolchain != *toolchain && (sighting.may_be_reread)(&earlier) {
                Change::Reader(earlier)
            } else {
                Change::Page(earlier)
            }
        }
    };

    if !matches!(change, Change::Reader(_)) {
        let last = last_entries(db, id, 1)?;
        let entry = history::next_entry(last.last(), &sighting.observation, key).map_err(damaged)?;
        let values = (id, entry["seq"].as_i64(), json!(entry).to_string());
        db.execute("INSERT INTO watch_history VALUES (?1, ?2, ?3)", values)?;
    }
    let stored = sighting.blocks.iter().map(|block| StoredBlock { text: block.text.clone(), kind: block.kind });
    db.execute(
        "INSERT INTO watches VALUES (?1, ?2, ?3, ?4, ?5, NULL) ON CONFLICT (id) DO UPDATE
         SET content_hash = ?2, blocks = ?3, recorded_ms = ?4, toolchain = ?5, earlier_blocks = blocks",
        (id, &content_hash, json!(stored.collect::<Vec<_>>()).to_string(), sighting.during.end(), toolchain),
    )?;
    Ok(change)
}

pub fn last_change(store: &Store, id: &str) -> Result<Option<LastChange>, StoreError> {
    let query = "SELECT content_hash, earlier_blocks, blocks FROM watches WHERE id = ?1 AND earlier_blocks NOT NULL";
    store.with(&SCHEMA, |db| {
        let change = |row: &Row| {
            let length = length(db, id)?;
            Ok(LastChange { content_hash: row.get(0)?, length, before: blocks(row, 1)?, after: blocks(row, 2)? })
        };
        db.query_one(query, [id], change).optional()
    })
}

fn length(db: &Connection, id: &str) -> rusqlite::Result<i64> {
    db.query_one("SELECT max(seq) + 1 FROM watch_history WHERE id = ?1", [id], |row| row.get(0))
}

fn last_entries(db: &Connection, id: &str, count: u32) -> rusqlite::Result<Vec<Object>> {
    let query = "SELECT entry FROM (SELECT entry, seq FROM watch_history WHERE id = ?1 ORDER BY seq DESC LIMIT ?2) ORDER BY seq";
    db.prepare(query)?.query_map((id, count), |row| parsed(row, 0))?.collect()
}

fn blocks(row: &Row, column: usize) -> rusqlite::Result<Vec<Block>> {
    let block = |StoredBlock { text, kind }| {
        let hashes = text.bytes().take_while(|&byte| byte == b'#').count();
        Block { level: (kind == BlockKind::Heading).then_some(hashes as u8), ..Block::new(kind, text) }
    };
    Ok(parsed::<Vec<StoredBlock>>(row, column)?.into_iter().map(block).collect())
}

fn parsed<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(damaged)
}

fn damaged(cause: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, cause.into())
}

#[cfg(test)]
mod tests {
    use std::{path::Path, sync::Barrier, thread};

    use trust::{ContentHash, Hash, Stamp, Verdict};

    use super::*;

    /// Opens the store anew, as another process would.
    fn see(folder: &Path, toolchain: &str, text: &str, during: RangeInclusive<i64>) -> Recorded {
        let stamp = Stamp { ts: "2026-01-01T00:00:00Z".into(), toolchain: toolchain.into() };
        let content_hash = ContentHash(Hash::of(text));
        let sighting = Sighting {
            id: "w",
            observation: Observation { url: "u".into(), focus_query: None, stamp, content_hash },
            blocks: &[&Block::new(BlockKind::Paragraph, text)],
            during,
            reset: false,
            may_be_reread: &|earlier| text.contains(&earlier[0].text),
        };
        record(&Store::new(folder), &sighting, None, 10).unwrap()
    }

    fn has_changed(recorded: &Recorded) -> bool {
        matches!(recorded.change, Change::Page(_))
    }

    #[test]
    fn of_several_watchers_that_see_one_change_exactly_one_reports_it() {
        let folder = tempfile::tempdir().unwrap();
        let start = Barrier::new(4);
        see(folder.path(), "1", "old", 1..=1);
        let watch = || {
            start.wait();
            see(folder.path(), "1", "new", 3..=3)
        };
        let seen = thread::scope(|scope| [(); 4].map(|()| scope.spawn(watch)).map(|watcher| watcher.join().unwrap()));
        assert_eq!(seen.iter().filter(|seen| has_changed(seen)).count(), 1);
        assert!(seen.iter().all(|seen| seen.length == 2));
        assert_eq!(history::verify(&seen[0].latest, None).unwrap().0, Verdict::HistoryChainOk);
    }

    #[test]
    fn a_slow_read_of_the_old_version_does_not_undo_a_change() {
        let folder = tempfile::tempdir().unwrap();
        let changes = [("old", 1..=1), ("new", 4..=4), ("old", 3..=5), ("old", 7..=7)]
            .map(|(text, during)| has_changed(&see(folder.path(), "1", text, during)));
        assert_eq!(changes, [false, true, false, true]);
    }

    #[test]
    fn a_new_release_may_read_more_once_without_a_change() {
        let folder = tempfile::tempdir().unwrap();
        let changes = [("1", "a", 1..=1), ("2", "ab", 2..=2), ("2", "abc", 3..=3), ("3", "x", 4..=4)]
            .map(|(toolchain, text, during)| see(folder.path(), toolchain, text, during));
        assert_eq!(changes.each_ref().map(has_changed), [false, false, true, true]);
        assert_eq!(changes.map(|seen| seen.length), [1, 1, 2, 3]);
    }
}
