//! How pages enter an index, change in it and leave it.

use doc::{Block, Content, links::without_targets, outline::Outline};
use fit::rank::Language;
use rusqlite::{Connection, OptionalExtension, Row};
use sha2::{Digest, Sha256};
use url::Url;

use crate::{
    Index, Known, Result,
    passages::{Passage, passages},
    role::Role,
    statistics::{self, Counted},
    terms, vectors,
};

/// What is kept of a page beside its content.
#[derive(Clone, Debug)]
pub struct Record {
    pub url: Url,
    /// When it was last fetched or confirmed, in milliseconds since 1970.
    pub fetched_ms: i64,
    /// Whatever else the caller needs of it later.
    pub source: serde_json::Value,
}

/// A page that could not be read. What the index has of it stays.
#[derive(Clone, Debug)]
pub struct Failed {
    pub url: Url,
    pub depth: u32,
    pub tries: u32,
}

pub enum Change {
    /// Made by [`Change::read`].
    Stored(Record, Analysed),
    /// The content is as it was.
    Confirmed(Record),
    Removed(Url),
    Failed(Failed),
}

/// A page's content, ready to be written.
pub struct Analysed {
    json: String,
    checksum: [u8; 32],
    role: Role,
    language: Language,
    passages: Vec<Passage>,
}

impl Change {
    /// For a page that was just read. This is most of the work of indexing, and needs no turn at the database.
    ///
    /// Outside of lists of links, a link to another page of the site is stored as its text.
    pub fn read(record: Record, mut content: Content, earlier: Option<&Known>) -> Self {
        let role = Role::of_page(&record.url, &content);
        for block in &mut content.blocks {
            // It shifts with every change to the page's furniture.
            block.element = None;
            if role.of_block(block) != Role::Listing && links_only_to_pages_of(&record.url, block) {
                *block = without_targets(block);
            }
        }
        let json = serde_json::to_string(&content).expect("content serializes");
        let checksum = checksum(&record.url, &json);
        if earlier.is_some_and(|earlier| earlier.checksum == checksum) {
            return Self::Confirmed(record);
        }
        let language = Language::of(content.blocks.iter().map(|block| block.text.as_str()));
        let passages = passages(&Outline::new(content.blocks), role, language);
        Self::Stored(record, Analysed { json, checksum, role, language, passages })
    }

    pub fn url(&self) -> &Url {
        match self {
            Self::Stored(record, _) | Self::Confirmed(record) => &record.url,
            Self::Removed(url) | Self::Failed(Failed { url, .. }) => url,
        }
    }
}

/// Cross-references take a third of a manual's tokens, and lead only to what can be asked for too. Links to other
/// sites, to downloads and to images may be the answer.
fn links_only_to_pages_of(page: &Url, block: &Block) -> bool {
    let is_page = |url: &Url| {
        let name = url.path().rsplit('/').next().unwrap_or_default();
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        url.authority() == page.authority() && matches!(extension, None | Some("html" | "htm" | "md"))
    };
    block.text.contains("](") && !block.text.contains("![") && block.links().iter().all(|link| is_page(&link.url))
}

/// SQLite does not notice a flipped bit, and what is stored here gets signed.
pub(crate) fn checksum(url: &Url, content: &str) -> [u8; 32] {
    Sha256::new().chain_update(url.as_str()).chain_update(content).finalize().into()
}

impl Index {
    /// Makes all changes or none. Each is of another page.
    pub fn apply(&self, changes: Vec<Change>) -> Result<()> {
        self.write(|db| {
            let mut before = Vec::new();
            let mut stored = Vec::new();
            for change in changes {
                let url = change.url().to_string();
                db.prepare_cached("DELETE FROM failures WHERE url = ?1")?.execute([&url])?;
                match change {
                    Change::Stored(record, analysed) => {
                        before.extend(retract(db, &url)?);
                        stored.push((write_page(db, &record, &analysed)?, analysed.passages));
                    }
                    Change::Confirmed(Record { fetched_ms, source, .. }) => {
                        db.prepare_cached("UPDATE pages SET fetched_ms = ?2, source = ?3 WHERE url = ?1")?
                            .execute((&url, fetched_ms, source.to_string()))?;
                    }
                    Change::Removed(_) => {
                        before.extend(retract(db, &url)?);
                        db.prepare_cached("DELETE FROM pages WHERE url = ?1")?.execute([&url])?;
                    }
                    Change::Failed(Failed { depth, tries, .. }) => {
                        db.prepare_cached("INSERT INTO failures VALUES (?1, ?2, ?3)")?.execute((&url, depth, tries))?;
                    }
                }
            }
            let pages: Vec<_> = stored.iter().map(|&(page, _)| page).collect();
            let after = insert(db, stored)?;
            vectors::follow(db, before.iter().map(|passage| passage.text_hash), &pages)?;
            statistics::update(db, before, after)
        })
    }
}

/// Takes out the content and the passages of the page at `url`, if there is one.
fn retract(db: &Connection, url: &str) -> rusqlite::Result<Vec<Counted>> {
    let page = db.prepare_cached("SELECT id FROM pages WHERE url = ?1")?.query_one([url], |row| row.get(0));
    let Some(page) = page.optional()? else { return Ok(Vec::new()) };
    db.prepare_cached("DELETE FROM contents WHERE page = ?1")?.execute([page])?;
    db.prepare_cached("DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE page = ?1)")?.execute([page])?;
    let counted =
        |row: &Row| Ok(Counted { page, text_hash: row.get(0)?, terms: terms::from_bytes(row.get_ref(1)?.as_blob()?) });
    let mut delete = db.prepare_cached("DELETE FROM passages WHERE page = ?1 RETURNING text_hash, terms")?;
    delete.query_map([page], counted)?.collect()
}

/// Gives the page's id, which stays the same through its changes.
fn write_page(db: &Connection, record: &Record, analysed: &Analysed) -> rusqlite::Result<i64> {
    let Analysed { json, checksum, role, language, passages } = analysed;
    let mut upsert = db.prepare_cached(
        "INSERT INTO pages (url, fetched_ms, source, checksum, role, language, passages, is_embedded)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 0) ON CONFLICT (url) DO UPDATE
         SET fetched_ms = ?2, source = ?3, checksum = ?4, role = ?5, language = ?6, passages = ?7 RETURNING id",
    )?;
    let source = record.source.to_string();
    let count = passages.len() as i64;
    let values = (record.url.as_str(), record.fetched_ms, source, checksum, *role as i64, language.tag(), count);
    let page = upsert.query_one(values, |row| row.get(0))?;
    db.prepare_cached("INSERT INTO contents VALUES (?1, ?2)")?.execute((page, json))?;
    Ok(page)
}

fn insert(db: &Connection, pages: Vec<(i64, Vec<Passage>)>) -> rusqlite::Result<Vec<Counted>> {
    let mut insert_passage =
        db.prepare_cached("INSERT INTO passages VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)")?;
    let mut counted = Vec::new();
    let mut words = Vec::new();
    for (page, passages) in pages {
        for Passage { block, bytes, role, is_prose, headings, text, text_hash, hash, terms, tokens } in passages {
            let [block, start, end] = [block, bytes.start, bytes.end].map(|number| number as i64);
            let packed = terms::to_bytes(&terms);
            let row = (page, block, start, end, role as i64, is_prose, text_hash, hash, headings, text, packed);
            words.push((insert_passage.insert(row)?, tokens));
            counted.push(Counted { page, text_hash, terms });
        }
    }
    let mut insert_words = db.prepare_cached("INSERT INTO words (rowid, tokens) VALUES (?1, ?2)")?;
    for row in words {
        insert_words.execute(row)?;
    }
    Ok(counted)
}
