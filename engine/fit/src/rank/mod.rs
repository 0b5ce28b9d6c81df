//! Ranking by words: BM25 over words that match exactly, by stem, or as parts of compounds, in any script.

mod language;
mod matcher;
mod query;
mod sieve;
#[cfg(test)]
mod tests;
mod words;

use doc::{Block, links::searchable};

pub use self::language::Language;
use self::matcher::{Found, find_all};
use self::query::Query;
pub use self::query::unaccented;
pub use self::words::{terms, words};

/// BM25's k1. It is low because in a block, a second occurrence of a term says little more than the first.
const K1: f32 = 0.5;
/// BM25's b: how much a long text is held against its matches.
const B: f32 = 0.5;
/// How much of a term's weight among parts comes from its IDF there, rather than on the whole page.
const LOCAL_IDF_WEIGHT: f32 = 0.7;
/// The best text by words is the answer nine times in ten if it has this coverage.
pub const SURE_COVERAGE: f32 = 0.7;
/// So is one with half of the query, if no other has more than this share of its score.
const MAX_RUNNER_UP_SHARE: f32 = 0.7;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Relevance {
    /// Comparable among the texts that were ranked together. 0 when none of the query's topic is there.
    pub score: f32,
    /// How much of the query is there, from 0 to 1; rare words count for more.
    pub coverage: f32,
    /// That its page answers the query here, and not elsewhere or nowhere. Only a ranking by meaning knows it.
    pub probability: Option<f32>,
}

impl Relevance {
    /// Whether the text has most of the query, or most likely answers it.
    pub fn is_match(&self) -> bool {
        self.coverage >= 0.5 || self.probability >= Some(0.5)
    }
}

/// Whether the words settle a query, so that no model has to be asked.
///
/// They do for identifiers and numbers, which have no synonyms, for one word that is there, and where one text has most
/// of the query and stands well above the others.
pub fn is_clear(query: &str, relevance: &[Relevance]) -> bool {
    if is_literal_query(query) {
        return true;
    }
    let has_it_all = |relevance: &Relevance| relevance.coverage >= SURE_COVERAGE;
    let is_known_word = words(query).len() == 1 && relevance.iter().any(has_it_all);
    relevance.is_empty() || is_known_word || standing_out(relevance).is_some()
}

/// The text that has most of the query and scores well above all others, if there is one.
pub(crate) fn standing_out(relevance: &[Relevance]) -> Option<usize> {
    let best = (0..relevance.len()).max_by(|&a, &b| relevance[a].score.total_cmp(&relevance[b].score))?;
    let contenders = relevance.iter().filter(|other| other.score > MAX_RUNNER_UP_SHARE * relevance[best].score).count();
    (contenders == 1 && relevance[best].is_match()).then_some(best)
}

/// Whether a query has only identifiers and numbers, if anything.
pub fn is_literal_query(query: &str) -> bool {
    words(query).iter().all(|word| words::is_identifier(word))
}

/// The relevance of each text, in the order given: link titles, URL paths, sentences.
pub fn texts(query: &str, texts: &[impl AsRef<str>]) -> Vec<Relevance> {
    Bm25::new(query, texts).1
}

/// The same for texts that were picked from a larger collection, in which each lower-case word has the given `idf`.
pub fn texts_among<E>(
    query: &str,
    texts: &[impl AsRef<str>],
    idf: impl Fn(&str) -> Result<f32, E>,
) -> Result<Vec<Relevance>, E> {
    let query = query_for(query, texts);
    let found = find_all(&query, texts);
    let mut weights = weights(&query, &found);
    for ((weight, term), word) in weights.iter_mut().zip(&query.terms).zip(query.spellings()) {
        *weight = term.weight * idf(&word)?;
    }
    let bm25 = Bm25 { query, weights };
    Ok(bm25.score(texts, &found, &bm25.weights))
}

/// The relevance of each block's visible text, in page order.
pub fn blocks(query: &str, blocks: &[Block]) -> Vec<Relevance> {
    texts(query, &blocks.iter().map(|block| searchable(&block.text)).collect::<Vec<_>>())
}

/// The indexes of what is relevant at all, best first; ties keep their order.
pub fn best_first(relevance: &[Relevance]) -> Vec<usize> {
    let mut order: Vec<_> = (0..relevance.len()).filter(|&index| relevance[index].score > 0.0).collect();
    order.sort_by(|&a, &b| relevance[b].score.total_cmp(&relevance[a].score));
    order
}

/// A query, weighted by how rare each of its terms is in some texts.
pub(crate) struct Bm25 {
    query: Query,
    weights: Vec<f32>,
}

impl Bm25 {
    pub fn new(query: &str, texts: &[impl AsRef<str>]) -> (Self, Vec<Relevance>) {
        let query = query_for(query, texts);
        let found = find_all(&query, texts);
        let ranker = Self { weights: weights(&query, &found), query };
        let relevance = ranker.score(texts, &found, &ranker.weights);
        (ranker, relevance)
    }

    /// The relevance of parts of the best texts, such as their sentences. The words that made those texts the best
    /// are all over them, so it is the others that tell the parts apart.
    pub fn parts(&self, parts: &[impl AsRef<str>]) -> Vec<Relevance> {
        let found = find_all(&self.query, parts);
        let local = weights(&self.query, &found);
        let mixed = local.iter().zip(&self.weights).map(|(local, page)| page + LOCAL_IDF_WEIGHT * (local - page));
        self.score(parts, &found, &mixed.collect::<Vec<_>>())
    }

    fn score(&self, texts: &[impl AsRef<str>], found: &[Vec<Found>], weights: &[f32]) -> Vec<Relevance> {
        let terms = &self.query.terms;
        // IDF counts for less in coverage, or one word that the page lacks would outweigh all that it has.
        let shares: Vec<_> =
            terms.iter().zip(weights).map(|(term, weight)| (term.weight * (term.weight + weight)).sqrt()).collect();
        let all_shares: f32 = shares.iter().sum();
        let mean_length = texts.iter().map(|text| text.as_ref().len()).sum::<usize>() as f32 / texts.len() as f32;

        let relevance = |length: usize, found: &[Found]| {
            let words = found.iter().filter(|found| found.term < terms.len());
            if !words.clone().any(|word| terms[word.term].is_topical) {
                return Relevance::default();
            }
            let length_norm = K1 * (1.0 - B + B * (length as f32 / mean_length));
            let saturated = |frequency: f32| frequency * (K1 + 1.0) / (frequency + length_norm);
            let score = found.iter().map(|found| weights[found.term] * found.best * saturated(found.frequency)).sum();
            let covered: f32 = words.map(|word| shares[word.term] * word.best).sum();
            Relevance { score, coverage: (covered / all_shares).min(1.0), probability: None }
        };
        texts.iter().zip(found).map(|(text, found)| relevance(text.as_ref().len(), found)).collect()
    }
}

/// The query's terms, in the language that it and the texts are mostly in.
fn query_for(query: &str, texts: &[impl AsRef<str>]) -> Query {
    Query::new(query, Language::of([query].into_iter().chain(texts.iter().map(AsRef::as_ref))))
}

/// Each term's weight times its IDF, and then the same for the phrase that each term starts.
fn weights(query: &Query, found: &[Vec<Found>]) -> Vec<f32> {
    let mut document_frequencies = vec![0.0; 2 * query.terms.len()];
    for found in found.iter().flatten() {
        document_frequencies[found.term] += found.best;
    }
    let idf = |frequency: f32| ((found.len() as f32 + 1.0) / (frequency + 0.5)).ln();
    let weights = query.terms.iter().map(|term| term.weight).chain(std::iter::repeat(query.phrase_weight));
    weights.zip(document_frequencies).map(|(weight, frequency)| weight * idf(frequency)).collect()
}
