//! The passages' meanings: which still need a vector, and how vectors are kept and compared.

use rusqlite::{Connection, OptionalExtension, Row};

use crate::{
    Index, Result,
    database::{fact, set_fact},
};

/// The fact that names the model which made the vectors.
const MODEL: &str = "model";
/// A sentence or a row can be longer than a passage should be. Its start is embedded.
const MAX_EMBEDDED_BYTES: usize = 600;
/// Enough of a page to tell its language by.
const SAMPLE_PASSAGES: u32 = 3;
const MAX_SAMPLED_PAGES: u32 = 15;

/// The prose of a page whose texts have no vector.
const MISSING: &str = "FROM passages WHERE page = ?1 AND is_prose
    AND NOT EXISTS (SELECT 1 FROM sketches WHERE sketches.text_hash = passages.text_hash)";

/// Some passages of one page that need a vector.
pub struct Unembedded {
    page: i64,
    /// What the model should read, for each of `hashes`.
    pub texts: Vec<String>,
    /// The `text_hash` and `hash` of each.
    hashes: Vec<(i64, i64)>,
}

impl Index {
    /// Drops the vectors of any other model.
    pub fn use_model(&self, model: &str) -> Result<()> {
        if self.model()?.as_deref() == Some(model) {
            return Ok(());
        }
        self.write(|db| {
            db.execute_batch(
                "DELETE FROM vectors; DELETE FROM sketches;
                 UPDATE pages SET is_embedded = NOT EXISTS (SELECT 1 FROM passages WHERE page = pages.id AND is_prose)",
            )?;
            set_fact(db, MODEL, &model)
        })
    }

    /// The name that [`Self::use_model`] was last given.
    pub fn model(&self) -> Result<Option<String>> {
        self.read(|db| fact(db, MODEL))
    }

    /// Some prose from each of the first pages, to tell the site's language by.
    pub fn samples(&self) -> Result<Vec<String>> {
        let query = "SELECT sample FROM (SELECT (SELECT group_concat(text, ' ') FROM
            (SELECT text FROM passages WHERE page = pages.id AND is_prose ORDER BY length(text) DESC LIMIT ?1)) AS sample
            FROM pages ORDER BY id) WHERE sample NOT NULL LIMIT ?2";
        self.read(|db| db.prepare(query)?.query_map([SAMPLE_PASSAGES, MAX_SAMPLED_PAGES], |row| row.get(0))?.collect())
    }

    /// Has these pages embedded before the others.
    pub fn want(&self, pages: &[i64]) -> Result<()> {
        self.write(|db| {
            let mut want = db.prepare_cached("UPDATE pages SET is_wanted = 1 WHERE id = ?1")?;
            pages.iter().try_for_each(|page| want.execute([page]).map(drop))
        })
    }

    /// Up to `limit` passages of the likeliest page that is not embedded yet: one that a question was about, or else the
    /// first that was stored. `None` if all pages are.
    pub fn unembedded(&self, limit: u32) -> Result<Option<Unembedded>> {
        self.read(|db| {
            let next = "SELECT id FROM pages WHERE NOT is_embedded ORDER BY role, is_wanted DESC, id LIMIT 1";
            let Some(page) = db.prepare_cached(next)?.query_one([], |row| row.get(0)).optional()? else {
                return Ok(None);
            };
            let missing =
                format!("SELECT text_hash, hash, headings, text, min(id) {MISSING} GROUP BY 1 ORDER BY 5 LIMIT ?2");
            let passage = |row: &Row| {
                let text = row.get_ref(3)?.as_str()?;
                let text = &text[..text.floor_char_boundary(MAX_EMBEDDED_BYTES)];
                let headings = row.get_ref(2)?.as_str()?.replace('\n', " > ");
                Ok(((row.get(0)?, row.get(1)?), format!("{headings}\n{text}")))
            };
            let mut missing = db.prepare_cached(&missing)?;
            let (hashes, texts) = missing.query_map((page, limit), passage)?.collect::<rusqlite::Result<_>>()?;
            Ok(Some(Unembedded { page, texts, hashes }))
        })
    }

    /// Takes a vector for each of the texts. One whose passage has gone meanwhile is left out.
    pub fn add_vectors(&self, passages: &Unembedded, vectors: &[impl AsRef<[f32]>]) -> Result<()> {
        self.write(|db| {
            let mut find =
                db.prepare_cached("SELECT 1 FROM passages WHERE text_hash = ?1 AND hash = ?2 AND is_prose")?;
            for (&(text_hash, hash), vector) in passages.hashes.iter().zip(vectors) {
                if find.exists([text_hash, hash])? {
                    let vector = vector.as_ref();
                    db.prepare_cached("REPLACE INTO vectors VALUES (?1, ?2, ?3)")?.execute((
                        text_hash,
                        hash,
                        pack(vector),
                    ))?;
                    db.prepare_cached("REPLACE INTO sketches VALUES (?1, ?2)")?.execute((text_hash, signs(vector)))?;
                }
            }
            note_progress(db, passages.page)
        })
    }
}

/// Drops the vectors whose passages were retracted and have not come back, and notes which pages now lack some.
pub(crate) fn follow(
    db: &Connection,
    retracted_texts: impl Iterator<Item = i64>,
    stored_pages: &[i64],
) -> rusqlite::Result<()> {
    let mut drop_vector = db.prepare_cached(
        "DELETE FROM vectors WHERE text_hash = ?1
         AND NOT EXISTS (SELECT 1 FROM passages WHERE text_hash = ?1 AND hash = vectors.hash AND is_prose)",
    )?;
    for text_hash in retracted_texts {
        if drop_vector.execute([text_hash])? > 0 {
            db.prepare_cached("DELETE FROM sketches WHERE text_hash = ?1")?.execute([text_hash])?;
            db.prepare_cached(
                "UPDATE pages SET is_embedded = 0 WHERE id IN (SELECT page FROM passages WHERE text_hash = ?1 AND is_prose)",
            )?
            .execute([text_hash])?;
        }
    }
    stored_pages.iter().try_for_each(|&page| note_progress(db, page))
}

fn note_progress(db: &Connection, page: i64) -> rusqlite::Result<()> {
    let update = format!("UPDATE pages SET is_embedded = NOT EXISTS (SELECT 1 {MISSING}) WHERE id = ?1");
    db.prepare_cached(&update)?.execute([page]).map(drop)
}

/// A byte for each number. The scale is not kept, since a vector has length 1.
fn pack(vector: &[f32]) -> Vec<u8> {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    vector.iter().map(|value| ((value / largest * 127.0).round() as i8).cast_unsigned()).collect()
}

pub(crate) fn unpack(bytes: &[u8]) -> Vec<f32> {
    let values = || bytes.iter().map(|byte| f32::from(byte.cast_signed()));
    let length = values().map(|value| value * value).sum::<f32>().sqrt().max(1.0);
    values().map(|value| value / length).collect()
}

/// A bit for each number, set if it is positive.
fn signs(vector: &[f32]) -> Vec<u8> {
    let byte = |values: &[f32]| values.iter().enumerate().map(|(bit, &value)| u8::from(value > 0.0) << bit).sum();
    vector.chunks(8).map(byte).collect()
}

/// Estimates how close vectors are to a question's from their signs alone, which are an eighth of their size.
pub(crate) struct Estimator {
    /// For each byte of the signs, what each of its values adds.
    sums: Vec<[f32; 256]>,
}

impl Estimator {
    pub fn new(question: &[f32]) -> Self {
        let sum = |values: &[f32], byte: usize| -> f32 {
            values.iter().enumerate().filter(|(bit, _)| (byte >> bit) & 1 == 1).map(|(_, value)| value).sum()
        };
        Self { sums: question.chunks(8).map(|values| std::array::from_fn(|byte| sum(values, byte))).collect() }
    }

    /// Higher is closer.
    pub fn estimate(&self, signs: &[u8]) -> f32 {
        self.sums.iter().zip(signs).map(|(sums, &byte)| sums[usize::from(byte)]).sum()
    }
}
