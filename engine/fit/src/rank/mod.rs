//! The one ranker: BM25 over words that match exactly, by stem, or as parts of compounds, in any script.

mod language;
mod query;
mod sieve;
#[cfg(test)]
mod tests;
mod words;

use std::{borrow::Cow, ops::Range};

use rustc_hash::FxHashMap;

use doc::Block;
pub use language::Language;
pub use query::unaccented;
use query::{Match, Query};
use sieve::Sieve;
pub(crate) use words::each_sentence;
pub use words::{sentences, terms, words};

/// BM25's k1 and b.
const SATURATION: f32 = 0.5;
const LENGTH_PENALTY: f32 = 0.5;
/// How much of a term's weight among parts comes from its rarity there, rather than on the whole page.
const LOCAL_RARITY: f32 = 0.7;
const MAX_TARGET_BYTES: usize = 2048;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Relevance {
    /// Comparable among the texts that were ranked together. 0 when none of the query's topic is there.
    pub score: f32,
    /// How much of the query is there, from 0 to 1; rare words count for more.
    pub coverage: f32,
}

/// The relevance of each text, in the order given: link titles, URL paths, sentences.
pub fn texts(query: &str, texts: &[impl AsRef<str>]) -> Vec<Relevance> {
    Ranker::new(query, texts).1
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

/// Markdown without its link targets and escapes. Other markup is punctuation, which ranking ignores.
pub(crate) fn searchable(markdown: &str) -> Cow<'_, str> {
    if !markdown.contains("](") && !markdown.contains('\\') {
        return markdown.into();
    }
    let (mut text, mut rest) = (String::with_capacity(markdown.len()), markdown);
    while let Some(at) = memchr::memchr2(b']', b'\\', rest.as_bytes()) {
        text.push_str(&rest[..at]);
        // A target has no spaces, and its own parentheses come in pairs.
        let mut depth = 0;
        let target = rest[at..].strip_prefix(']').filter(|after| after.starts_with('(')).and_then(|after| {
            after.bytes().take(MAX_TARGET_BYTES).position(|byte| {
                depth += i32::from(byte == b'(') - i32::from(byte == b')');
                depth == 0 || byte.is_ascii_whitespace()
            })
        });
        text.extend(rest[at..].starts_with(']').then_some(' '));
        rest = &rest[at + 1 + target.map_or(0, |end| end + 1)..];
    }
    (text + rest).into()
}

/// A query, weighted by how rare each of its terms is in some texts.
pub(crate) struct Ranker {
    query: Query,
    weights: Vec<f32>,
}

impl Ranker {
    pub fn new(query: &str, texts: &[impl AsRef<str>]) -> (Self, Vec<Relevance>) {
        let query = Query::new(query, Language::of([query].into_iter().chain(texts.iter().map(AsRef::as_ref))));
        let found = find_all(&query, texts);
        let ranker = Self { weights: weights(&query, &found), query };
        let relevance = ranker.score(texts, &found, &ranker.weights);
        (ranker, relevance)
    }

    /// The relevance of parts of the best texts, such as their sentences. The words that made those texts the best
    /// are all over them, so it is the others that tell the parts apart.
    pub fn parts(&self, parts: &[impl AsRef<str>]) -> Vec<Relevance> {
        let found = find_all(&self.query, parts);
        let mixed = weights(&self.query, &found).into_iter().zip(&self.weights);
        self.score(parts, &found, &mixed.map(|(local, page)| page + LOCAL_RARITY * (local - page)).collect::<Vec<_>>())
    }

    fn score(&self, texts: &[impl AsRef<str>], found: &[Vec<Found>], weights: &[f32]) -> Vec<Relevance> {
        // Rarity counts for less in coverage, or one word that the page lacks would outweigh all that it has.
        let shares =
            self.query.terms.iter().zip(weights).map(|(term, weight)| (term.weight * (term.weight + weight)).sqrt());
        let shares: Vec<_> = shares.collect();
        let (share, whole) = (|term: usize| shares.get(term).unwrap_or(&0.0), shares.iter().sum::<f32>());
        let mean_length = texts.iter().map(|text| text.as_ref().len()).sum::<usize>() as f32 / texts.len() as f32;
        let relevance = texts.iter().zip(found).map(|(text, found)| {
            if !found.iter().any(|found| self.query.terms.get(found.term).is_some_and(|term| term.is_topical)) {
                return Relevance::default();
            }
            let length = text.as_ref().len() as f32 / mean_length;
            let damping = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length);
            let saturated = |count: f32| count * (SATURATION + 1.0) / (count + damping);
            Relevance {
                score: found.iter().map(|found| weights[found.term] * found.best * saturated(found.count)).sum(),
                coverage: (found.iter().map(|found| share(found.term) * found.best).sum::<f32>() / whole).min(1.0),
            }
        });
        relevance.collect()
    }
}

/// Each term's weight times its rarity, and then the same for the phrase that each term starts.
fn weights(query: &Query, found: &[Vec<Found>]) -> Vec<f32> {
    let mut frequencies = vec![0.0; 2 * query.terms.len()];
    found.iter().flatten().for_each(|found| frequencies[found.term] += found.best);
    let weights = query.terms.iter().map(|term| term.weight).chain(std::iter::repeat(query.phrase_weight));
    let rarity = |frequency: f32| ((found.len() as f32 + 1.0) / (frequency + 0.5)).ln();
    weights.zip(frequencies).map(|(weight, frequency)| weight * rarity(frequency)).collect()
}

fn find_all(query: &Query, texts: &[impl AsRef<str>]) -> Vec<Vec<Found>> {
    let mut matcher =
        Matcher { query, sieve: Sieve::new(query.spellings()), known: FxHashMap::default(), matches: Vec::new() };
    texts.iter().map(|text| matcher.find(text.as_ref())).collect()
}

/// One term's matches in one text.
struct Found {
    term: usize,
    best: f32,
    /// In units of the best match.
    count: f32,
}

/// Matches each distinct run of characters between spaces only once.
struct Matcher<'a> {
    query: &'a Query,
    sieve: Sieve,
    known: FxHashMap<&'a str, Range<usize>>,
    matches: Vec<Match>,
}

impl<'a> Matcher<'a> {
    fn find(&mut self, text: &'a str) -> Vec<Found> {
        let (terms, mut all, mut previous) = (&self.query.terms, Vec::new(), 0..0);
        for run in text.split_ascii_whitespace() {
            if !self.sieve.passes(run) {
                previous = 0..0;
                continue;
            }
            let range = self.known.entry(run).or_insert_with(|| {
                let start = self.matches.len();
                words::each_word(run, |word| self.query.match_word(word, &mut self.matches));
                start..self.matches.len()
            });
            let here = &self.matches[range.clone()];
            all.extend_from_slice(here);
            let before = &self.matches[std::mem::replace(&mut previous, range.clone())];
            for (first, second) in
                before.iter().rev().take(4).flat_map(|first| here.iter().take(4).map(move |second| (first, second)))
            {
                if first.term + 1 == second.term && terms[first.term].is_topical && terms[second.term].is_topical {
                    all.push(Match { term: terms.len() + first.term, strength: first.strength * second.strength });
                }
            }
        }
        all.sort_by_key(|found| found.term);
        let by_term = all.chunk_by(|a, b| a.term == b.term).map(|matches| {
            let best = matches.iter().map(|found| found.strength).fold(0.0, f32::max);
            Found { term: matches[0].term, best, count: matches.iter().map(|found| found.strength / best).sum() }
        });
        by_term.collect()
    }
}
