//! Finds the passages that a question may be about. Ranking them is left to the caller.
//!
//! The work by words is bounded whatever the size of the site. That by meaning reads 48 bytes for each passage.

use std::{ops::Range, sync::Arc};

use doc::Content;
use fit::rank::{self, Language};
use rusqlite::{Connection, OptionalExtension, Row};
use rustc_hash::FxHashMap;

use crate::{
    Index, Record, Result,
    changes::checksum,
    database::{damaged, known},
    role::{Role, asks_for_changes},
    terms::{Analyser, Field, Term, term_of},
    vectors::{Estimator, unpack},
};

/// The passages of the rarest terms are read up to this many in all. Commoner terms only count in the ranking.
const MAX_POSTINGS: i64 = 30_000;
const MAX_QUESTION_TERMS: usize = 64;
/// What a term adds when it is in the nearest heading, as a share of its weight.
const HEADING_BONUS: f32 = 0.5;
/// Of a text that stands in many places, this many are found.
const MAX_COPIES: usize = 3;
/// A search looks at this many times the passages that it gives, to get past copies and rough estimates.
const OVERSAMPLING: usize = 6;
/// A text on this many pages is a notice or a template's, and its score is multiplied by `SHARED_WEIGHT`.
const MIN_SHARING_PAGES: u32 = 4;
const SHARED_WEIGHT: f32 = 0.75;

const HIT_COLUMNS: &str = "page, block, start, end, headings, text, text_hash, role, is_prose,
    (SELECT count FROM texts WHERE texts.text_hash = passages.text_hash)";

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// For [`Snapshot::page`].
    pub page: i64,
    pub block: usize,
    /// Of the block's Markdown.
    pub bytes: Range<usize>,
    /// Outermost first.
    pub headings: Vec<String>,
    pub text: String,
    /// Equal for passages that say the same.
    pub text_hash: i64,
    /// Not code, a heading or a signature, and on a page that is embedded.
    pub is_prose: bool,
    /// A link in a table of contents or an index.
    pub is_listing: bool,
    /// What its score should be multiplied by: 1 for an entry, less for an index, a changelog or a repeated block.
    pub weight: f32,
}

/// An index as it was at one moment, with a question to it.
pub struct Snapshot {
    index: Index,
    question: String,
    wants_changes: bool,
    languages: Vec<Language>,
    passages: i64,
}

impl Index {
    pub fn ask(&self, question: &str) -> Result<Snapshot> {
        let index = self.reconnect()?;
        let by_language: Vec<(String, i64)> = index.read(|db| {
            // It ends with the connection, so it must not begin on the one that a removed index shares.
            if !Arc::ptr_eq(&index.store, &self.store) {
                db.execute_batch("BEGIN DEFERRED")?;
            }
            let mut query = db.prepare("SELECT language, sum(passages) FROM pages GROUP BY language")?;
            query.query_map([], |row| row.try_into())?.collect()
        })?;
        Ok(Snapshot {
            index,
            question: question.to_owned(),
            wants_changes: asks_for_changes(question),
            languages: by_language.iter().map(|(tag, _)| Language::tagged(tag)).collect(),
            passages: by_language.iter().map(|(_, passages)| passages).sum(),
        })
    }
}

impl Snapshot {
    pub fn question(&self) -> &str {
        &self.question
    }

    /// Up to `limit` passages that hold the most of the question's rare words.
    pub fn by_words(&self, limit: usize) -> Result<Vec<Hit>> {
        self.index.read(|db| {
            let aside = Role::Changelog.weight(self.wants_changes);
            let mut postings = db.prepare_cached("SELECT rowid FROM words WHERE words MATCH ?1 LIMIT ?2")?;
            let mut scores = FxHashMap::<i64, f32>::default();
            let mut room = MAX_POSTINGS;
            for (count, term) in self.rarest_terms(db)? {
                if count > room && !scores.is_empty() {
                    break;
                }
                room -= count;
                for (field, share) in [(Field::Entry, 1.0), (Field::Heading, HEADING_BONUS), (Field::Aside, aside)] {
                    let weight = share * self.idf_of(count);
                    let mut token = String::new();
                    field.push_tokens(&[term], &mut token);
                    for passage in postings.query_map((token, MAX_POSTINGS), |row| row.get(0))? {
                        *scores.entry(passage?).or_default() += weight;
                    }
                }
            }

            let mut load = db.prepare_cached(&format!("SELECT {HIT_COLUMNS} FROM passages WHERE id = ?1"))?;
            let mut copies = FxHashMap::<i64, usize>::default();
            let mut hits = Vec::new();
            for id in best(scores.into_iter().collect(), limit * OVERSAMPLING) {
                let hit = load.query_one([id], |row| self.hit(row))?;
                let copies = copies.entry(hit.text_hash).or_default();
                *copies += 1;
                if *copies <= MAX_COPIES {
                    hits.push(hit);
                }
                if hits.len() == limit {
                    break;
                }
            }
            Ok(hits)
        })
    }

    /// Up to `limit` passages whose vectors are closest to this one.
    pub fn by_meaning(&self, question: &[f32], limit: usize) -> Result<Vec<Hit>> {
        self.index.read(|db| {
            let estimator = Estimator::new(question);
            let estimate = |row: &Row| Ok((row.get(0)?, estimator.estimate(row.get_ref(1)?.as_blob()?)));
            let mut sketches = db.prepare("SELECT text_hash, signs FROM sketches")?;
            let estimates = sketches.query_map([], estimate)?.collect::<rusqlite::Result<_>>()?;

            let mut similarities = Vec::new();
            for text_hash in best(estimates, limit * OVERSAMPLING) {
                let vector = vector(db, text_hash)?.unwrap_or_default();
                similarities.push((text_hash, vector.iter().zip(question).map(|(a, b)| a * b).sum()));
            }
            let mut load = db.prepare(&format!(
                "SELECT {HIT_COLUMNS} FROM passages
                 WHERE text_hash = ?1 AND hash = (SELECT hash FROM vectors WHERE text_hash = ?1) ORDER BY role LIMIT 1"
            ))?;
            best(similarities, limit).into_iter().map(|hash| load.query_row([hash], |row| self.hit(row))).collect()
        })
    }

    /// For each hit, its vector if it has one.
    pub fn vectors(&self, hits: &[Hit]) -> Result<Vec<Option<Vec<f32>>>> {
        self.index.read(|db| hits.iter().map(|hit| vector(db, hit.text_hash)).collect())
    }

    /// The inverse document frequency of a lower-case word, over all passages of the site.
    pub fn idf(&self, word: &str) -> Result<f32> {
        self.index.read(|db| {
            let stems = self.languages.iter().flat_map(|&language| rank::terms(word, language));
            let counts: Vec<_> = stems.map(|stem| count(db, term_of(&stem))).collect::<rusqlite::Result<_>>()?;
            // A function word has no term, and is all over the site.
            Ok(self.idf_of(counts.into_iter().max().unwrap_or(self.passages / 2)))
        })
    }

    pub fn page(&self, id: i64) -> Result<(Record, Content)> {
        let query =
            "SELECT url, fetched_ms, source, checksum, content FROM pages JOIN contents ON page = id WHERE id = ?1";
        let page = |row: &Row| {
            let known = known(row)?;
            let content = row.get_ref(4)?.as_str()?;
            if checksum(&known.record.url, content) != known.checksum {
                return Err(damaged("a page is not as it was stored"));
            }
            Ok((known.record, serde_json::from_str(content).map_err(damaged)?))
        };
        self.index.read(|db| db.prepare_cached(query)?.query_one([id], page))
    }

    /// The question's terms that the site has, each after the number of its passages.
    fn rarest_terms(&self, db: &Connection) -> rusqlite::Result<Vec<(i64, Term)>> {
        let mut terms = Vec::new();
        for &language in &self.languages {
            for term in Analyser::new(language).terms([self.question.as_str()]) {
                terms.push((count(db, term)?, term));
            }
        }
        terms.retain(|&(count, _)| count > 0);
        terms.sort_unstable();
        terms.dedup();
        terms.truncate(MAX_QUESTION_TERMS);
        Ok(terms)
    }

    fn idf_of(&self, count: i64) -> f32 {
        ((self.passages as f32 + 1.0) / (count as f32 + 0.5)).ln()
    }

    fn hit(&self, row: &Row) -> rusqlite::Result<Hit> {
        let number = |column: usize| row.get::<_, u32>(column).map(|number| number as usize);
        let role: Role = row.get(7)?;
        let mut weight = role.weight(self.wants_changes);
        if row.get::<_, u32>(9)? >= MIN_SHARING_PAGES {
            weight *= SHARED_WEIGHT;
        }
        Ok(Hit {
            page: row.get(0)?,
            block: number(1)?,
            bytes: number(2)?..number(3)?,
            headings: row.get_ref(4)?.as_str()?.lines().map(str::to_owned).collect(),
            text: row.get(5)?,
            text_hash: row.get(6)?,
            is_prose: row.get(8)?,
            is_listing: role == Role::Listing,
            weight,
        })
    }
}

fn count(db: &Connection, term: Term) -> rusqlite::Result<i64> {
    let count = db.prepare_cached("SELECT count FROM terms WHERE term = ?1")?.query_one([term], |row| row.get(0));
    Ok(count.optional()?.unwrap_or(0))
}

fn vector(db: &Connection, text_hash: i64) -> rusqlite::Result<Option<Vec<f32>>> {
    let mut query = db.prepare_cached("SELECT vector FROM vectors WHERE text_hash = ?1")?;
    query.query_one([text_hash], |row| Ok(unpack(row.get_ref(0)?.as_blob()?))).optional()
}

/// The keys of the `limit` highest scores, best first; among equals, the lowest key.
fn best(mut scored: Vec<(i64, f32)>, limit: usize) -> Vec<i64> {
    let order = |a: &(i64, f32), b: &(i64, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if scored.len() > limit {
        scored.select_nth_unstable_by(limit, order);
        scored.truncate(limit);
    }
    scored.sort_unstable_by(order);
    scored.into_iter().map(|(key, _)| key).collect()
}
