//! The receipts that replies name by id. They hold hashes and addresses, and no text of a page.

use std::{fmt, str::FromStr};

use flow::{Code, Failure, Json, Object};
use rusqlite::OptionalExtension;
use store::{Schema, Store, StoreError};
use trust::Hash;

use super::Recent;
use crate::reply::store_failure;

/// Of the receipts of signed-in reads, which are never written to disk.
const MAX_PRIVATE_BYTES: usize = 4 << 20;

/// `receipts_kept` has one row: the total size, and the latest minute of which a receipt has been dropped.
const SCHEMA: Schema = Schema {
    name: "receipts",
    migrations: &["CREATE TABLE receipts (minute INTEGER NOT NULL, digest INTEGER NOT NULL, signed TEXT NOT NULL, UNIQUE (minute, digest));
        CREATE TABLE receipts_kept (bytes INTEGER NOT NULL, dropped_through INTEGER NOT NULL);
        INSERT INTO receipts_kept VALUES (0, -1);
        CREATE TRIGGER receipts_grow AFTER INSERT ON receipts BEGIN
            UPDATE receipts_kept SET bytes = bytes + octet_length(new.signed); END;
        CREATE TRIGGER receipts_shrink AFTER DELETE ON receipts BEGIN
            UPDATE receipts_kept SET bytes = bytes - octet_length(old.signed), dropped_through = max(dropped_through, old.minute); END;"],
};

/// `r29970123-482910573628`: the minute of the receipt's `ts`, and digits of its signature's hash. A model spends few
/// tokens on digits, and the minute tells an id that has aged out from one that never was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReceiptId {
    minute: i64,
    digest: i64,
}

impl ReceiptId {
    const DIGESTS: u64 = 1_000_000_000_000;

    fn of(signed: &Object) -> Option<Self> {
        let signed_at: jiff::Timestamp = signed.get("ts")?.as_str()?.parse().ok()?;
        let hash = Hash::of(signed.get("sig")?.as_str()?).0;
        let digest = u64::from_be_bytes(*hash.first_chunk()?) % Self::DIGESTS;
        Some(Self { minute: signed_at.as_second() / 60, digest: digest.cast_signed() })
    }
}

impl fmt::Display for ReceiptId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "r{}-{:012}", self.minute, self.digest)
    }
}

impl FromStr for ReceiptId {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        let parse = || {
            let (minute, digest) = text.trim().strip_prefix(['r', 'R'])?.split_once('-')?;
            Some(Self { minute: minute.parse().ok()?, digest: digest.parse().ok()? })
        };
        parse().ok_or_else(|| Failure::new(Code::InvalidReceipt, "A receipt's id looks like r29970123-482910573628"))
    }
}

pub struct Receipts {
    store: Store,
    /// In bytes of signed objects.
    capacity: u32,
    private: Recent<ReceiptId, Object>,
}

impl Receipts {
    /// The database is its own, so that a read never waits for a cache's or a watch's write.
    pub fn new(state_dir: &std::path::Path, capacity: u32) -> Self {
        Self { store: Store::at(state_dir.join("receipts.sqlite")), capacity, private: Recent::new(MAX_PRIVATE_BYTES) }
    }

    /// Puts an id in place of each signed object of a reply. If they cannot be kept, they stay whole.
    pub fn shorten(&self, reply: &mut Object, is_private: bool) {
        let mut receipts = Vec::new();
        find_receipts(reply, &mut receipts);
        let with_id = receipts.into_iter().filter_map(|it| Some((ReceiptId::of(it["signed"].as_object()?)?, it)));
        let receipts: Vec<_> = with_id.collect();
        if receipts.is_empty() {
            return;
        }
        let texts: Vec<_> = receipts.iter().map(|(id, receipt)| (*id, receipt["signed"].to_string())).collect();
        if !is_private && let Err(error) = self.keep(&texts) {
            return tracing::warn!("receipts come whole, since they cannot be kept: {error}");
        }
        for ((id, receipt), (_, text)) in receipts.into_iter().zip(texts) {
            if let Some(Json::Object(signed)) = receipt.shift_remove("signed")
                && is_private
            {
                self.private.insert(id, signed, text.len());
            }
            receipt.shift_insert(0, "id".into(), id.to_string().into());
        }
    }

    /// The oldest make room, but never the newest of all.
    fn keep(&self, receipts: &[(ReceiptId, String)]) -> Result<(), StoreError> {
        self.store.with(&SCHEMA, |db| {
            let transaction = db.transaction()?;
            let evict = "DELETE FROM receipts WHERE rowid = (SELECT min(rowid) FROM receipts)
                AND (SELECT bytes FROM receipts_kept) + ?1 > ?2";
            let bytes = receipts.iter().map(|(_, signed)| signed.len() as i64).sum::<i64>();
            while transaction.prepare_cached(evict)?.execute((bytes, self.capacity))? > 0 {}
            for (id, signed) in receipts {
                let insert = "INSERT OR IGNORE INTO receipts VALUES (?1, ?2, ?3)";
                transaction.prepare_cached(insert)?.execute((id.minute, id.digest, signed))?;
            }
            transaction.commit()
        })
    }

    /// The signed object that an id names.
    pub fn find(&self, id: ReceiptId) -> Result<Object, Failure> {
        if let Some(signed) = self.private.get(&id) {
            return Ok((*signed).clone());
        }
        let look_up = |db: &mut rusqlite::Connection| {
            let query = "SELECT signed FROM receipts WHERE minute = ?1 AND digest = ?2";
            let signed = db.query_one(query, (id.minute, id.digest), |row| row.get::<_, String>(0)).optional()?;
            let dropped_through = db.query_one("SELECT dropped_through FROM receipts_kept", [], |row| row.get(0))?;
            Ok((signed, dropped_through))
        };
        let (signed, dropped_through): (_, i64) = self.store.with(&SCHEMA, look_up).map_err(store_failure)?;
        match signed {
            Some(signed) => serde_json::from_str(&signed)
                .map_err(|_| Failure::new(Code::InvalidReceipt, format_args!("The stored receipt {id} is damaged"))),
            None if id.minute <= dropped_through => Err(Failure::new(
                Code::ReceiptExpired,
                format_args!("{id} has aged out: receipts of that time have been dropped or cleared"),
            )),
            None => Err(Failure::new(Code::ReceiptNotFound, format_args!("This state folder has no receipt {id}"))),
        }
    }

    /// A receipt, a bare id or a whole reply, with the signed object in place of the id. Anything else is left as it is.
    pub fn expand(&self, given: &mut Json) -> Result<(), Failure> {
        if given.as_str().is_some_and(|text| text.parse::<ReceiptId>().is_ok()) {
            *given = serde_json::json!({ "id": given });
        }
        let Json::Object(fields) = given else { return Ok(()) };
        if fields.contains_key("sig") || fields.contains_key("signed") {
            return Ok(());
        }
        if let Some(receipt) = fields.get_mut("receipt") {
            return self.expand(receipt);
        }
        let Some(id) = fields.get("id").and_then(Json::as_str) else { return Ok(()) };
        match (self.find(id.parse()?), fields.get("capsule")) {
            (Ok(signed), _) => _ = fields.insert("signed".into(), signed.into()),
            // It holds the whole receipt, wherever it was made.
            (Err(_), Some(capsule)) => *given = capsule.clone(),
            (Err(failure), None) => return Err(failure),
        }
        Ok(())
    }

    /// The latest, oldest first.
    pub fn latest(&self, count: u32) -> Result<Vec<(ReceiptId, Object)>, StoreError> {
        let query = "SELECT minute, digest, signed FROM
            (SELECT rowid AS place, * FROM receipts ORDER BY rowid DESC LIMIT ?1) ORDER BY place";
        let rows: Vec<(i64, i64, String)> =
            self.store.with(&SCHEMA, |db| db.prepare(query)?.query_map([count], |row| row.try_into())?.collect())?;
        let parsed = |(minute, digest, signed): (_, _, String)| {
            Some((ReceiptId { minute, digest }, serde_json::from_str(&signed).ok()?))
        };
        Ok(rows.into_iter().filter_map(parsed).collect())
    }

    /// Gives how many there were. What was read cannot be told from the file afterwards.
    pub fn clear(&self) -> Result<usize, StoreError> {
        self.store.with(&SCHEMA, |db| {
            let count = db.execute("DELETE FROM receipts", [])?;
            db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
            Ok(count)
        })
    }
}

/// Each `receipt` of a reply, or of one of its items.
fn find_receipts<'a>(fields: &'a mut Object, found: &mut Vec<&'a mut Object>) {
    for (name, value) in fields {
        match value {
            Json::Object(receipt) if name == "receipt" && receipt.contains_key("signed") => found.push(receipt),
            Json::Array(items) if name == "items" => {
                for item in items.iter_mut().filter_map(Json::as_object_mut) {
                    find_receipts(item, found);
                }
            }
            _ => {}
        }
    }
}
