//! Finds a query's terms and phrases in texts.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::query::{Match, Query};
use super::sieve::Sieve;
use super::words::each_word;

/// A phrase is looked for among this many matches on each side of a space. A run of an unspaced script has thousands.
const MAX_PHRASE_MATCHES: usize = 4;

/// One term's matches in one text.
pub struct Found {
    /// An index into the query's terms. The phrase that term `n` starts has the index `terms.len() + n`.
    pub term: usize,
    /// The strength of the best match.
    pub best: f32,
    /// The term frequency, in which a weaker match counts for less than the best.
    pub frequency: f32,
}

/// For each text, what is found in it, in the order of the terms.
pub fn find_all(query: &Query, texts: &[impl AsRef<str>]) -> Vec<Vec<Found>> {
    let mut matcher =
        Matcher { query, sieve: Sieve::new(query.spellings()), known: FxHashMap::default(), matches: Vec::new() };
    texts.iter().map(|text| matcher.find(text.as_ref())).collect()
}

/// Matches each distinct run of characters between spaces only once.
struct Matcher<'a> {
    query: &'a Query,
    sieve: Sieve,
    /// For each run met so far, its range of `matches`.
    known: FxHashMap<&'a str, Range<usize>>,
    matches: Vec<Match>,
}

impl<'a> Matcher<'a> {
    fn find(&mut self, text: &'a str) -> Vec<Found> {
        let mut all = Vec::new();
        let mut previous = 0..0;
        for run in text.split_ascii_whitespace() {
            if !self.sieve.passes(run) {
                previous = 0..0;
                continue;
            }
            let current = self.match_run(run);
            all.extend_from_slice(&self.matches[current.clone()]);
            self.add_phrases(&self.matches[previous], &self.matches[current.clone()], &mut all);
            previous = current;
        }
        all.sort_by_key(|found| found.term);
        let by_term = all.chunk_by(|a, b| a.term == b.term).map(|matches| {
            let best = matches.iter().map(|found| found.strength).fold(0.0, f32::max);
            Found { term: matches[0].term, best, frequency: matches.iter().map(|found| found.strength / best).sum() }
        });
        by_term.collect()
    }

    fn match_run(&mut self, run: &'a str) -> Range<usize> {
        let range = self.known.entry(run).or_insert_with(|| {
            let start = self.matches.len();
            each_word(run, |word| self.query.match_word(word, &mut self.matches));
            start..self.matches.len()
        });
        range.clone()
    }

    /// A phrase is two topical terms that follow each other both in the query and in the text.
    fn add_phrases(&self, before: &[Match], after: &[Match], all: &mut Vec<Match>) {
        let terms = &self.query.terms;
        for first in before.iter().rev().take(MAX_PHRASE_MATCHES) {
            for second in after.iter().take(MAX_PHRASE_MATCHES) {
                if first.term + 1 == second.term && terms[first.term].is_topical && terms[second.term].is_topical {
                    all.push(Match { term: terms.len() + first.term, strength: first.strength * second.strength });
                }
            }
        }
    }
}
