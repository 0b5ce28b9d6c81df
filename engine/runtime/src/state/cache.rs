//! The reply cache: whole replies by the key of their call, under a size cap.

use flow::Object;
use rusqlite::OptionalExtension;
use store::{Schema, Store, StoreError};
use trust::Hash;

/// The triggers keep the total size, so that no write has to add it up.
const SCHEMA: Schema = Schema {
    name: "cache",
    migrations: &["CREATE TABLE cache (key TEXT NOT NULL UNIQUE, stored_ms INTEGER NOT NULL, checksum BLOB NOT NULL, reply BLOB NOT NULL);
        CREATE TABLE cache_size (bytes INTEGER NOT NULL);
        INSERT INTO cache_size VALUES (0);
        CREATE TRIGGER cache_grows AFTER INSERT ON cache BEGIN UPDATE cache_size SET bytes = bytes + length(new.reply); END;
        CREATE TRIGGER cache_shrinks AFTER DELETE ON cache BEGIN UPDATE cache_size SET bytes = bytes - length(old.reply); END;",
        // Entries from before this may hold a signed-in page or a password.
        "DELETE FROM cache;"],
};

/// Binds a reply to its key, so that a damaged index cannot mix pages up either.
fn checksum(key: &str, reply: &[u8]) -> [u8; 32] {
    Hash::of([key.as_bytes(), &Hash::of(reply).0].concat()).0
}

pub fn replay(store: &Store, key: &str, ttl_s: u64, now_ms: i64) -> Result<Option<Object>, StoreError> {
    let entry = store.with(&SCHEMA, |db| {
        let mut query = db.prepare_cached("SELECT stored_ms, checksum, reply FROM cache WHERE key = ?1")?;
        query.query_row([key], |row| Ok(<(i64, [u8; 32], Vec<u8>)>::try_from(row).ok())).optional()
    })?;
    Ok(entry.flatten().and_then(|(stored_ms, sum, reply)| {
        let age_s = u64::try_from(now_ms.checked_sub(stored_ms)?).ok()? / 1000;
        if age_s >= ttl_s || sum != checksum(key, &reply) {
            return None;
        }
        let mut reply: Object = serde_json::from_slice(&reply).ok()?;
        reply.extend([("cached".into(), true.into()), ("cacheAgeS".into(), age_s.into())]);
        Some(reply)
    }))
}

/// The oldest entries make room.
pub fn keep(store: &Store, key: &str, reply: &Object, now_ms: i64, capacity: u32) -> Result<(), StoreError> {
    let reply = serde_json::to_vec(reply).map_err(std::io::Error::from)?;
    store.with(&SCHEMA, |db| {
        let transaction = db.transaction()?;
        transaction.execute("DELETE FROM cache WHERE key = ?1", [key])?;
        if let Some(room) = u32::try_from(reply.len()).ok().and_then(|size| capacity.checked_sub(size)) {
            let evict = "DELETE FROM cache WHERE rowid = (SELECT min(rowid) FROM cache) AND (SELECT bytes FROM cache_size) > ?1";
            while transaction.prepare_cached(evict)?.execute([room])? > 0 {}
            transaction.execute("INSERT INTO cache VALUES (?1, ?2, ?3, ?4)", (key, now_ms, checksum(key, &reply), &reply))?;
        }
        transaction.commit()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn store_with(keys: &[&str], capacity: u32) -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path());
        for key in keys {
            keep(&store, key, &flow::object(json!({ "page": key.repeat(90) })), 1000, capacity).unwrap();
        }
        (folder, store)
    }

    fn hits<const N: usize>(store: &Store, keys: [&str; N]) -> [bool; N] {
        keys.map(|key| replay(store, key, 60, 1000).unwrap().is_some())
    }

    #[test]
    fn an_entry_is_replayed_until_its_age_reaches_the_ttl() {
        let (_folder, store) = store_with(&["a"], 1000);
        let age_at = |now_ms| replay(&store, "a", 60, now_ms).unwrap().map(|reply| reply["cacheAgeS"].clone());
        assert_eq!([999, 1000, 60_999, 61_000].map(age_at), [None, Some(json!(0)), Some(json!(59)), None]);
    }

    #[test]
    fn the_oldest_entries_make_room_and_one_too_large_evicts_nothing() {
        let (_folder, store) = store_with(&["a", "b", "a", "c", "huge"], 250);
        assert_eq!(hits(&store, ["a", "b", "c", "huge"]), [true, false, true, false]);
    }

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let (_folder, store) = store_with(&["a", "b", "c", "d"], 1000);
        let damage = r#"UPDATE cache SET reply = CAST('{"page":"x"}' AS BLOB) WHERE key = 'a';
            UPDATE cache SET stored_ms = 'noon' WHERE key = 'b';
            UPDATE cache SET key = 'e' WHERE key = 'c'"#;
        store.with(&SCHEMA, |db| db.execute_batch(damage)).unwrap();
        assert_eq!(hits(&store, ["a", "b", "e", "d"]), [false, false, false, true]);
    }
}
