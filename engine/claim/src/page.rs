//! Retrieval: the passages of a page that bear on a claim.

use doc::Block;
use models::Language;
use rustc_hash::FxHashMap;

use crate::{
    passages::{Kind, Passage, passages},
    stance::{Stance, disowns_itself},
    terms::{Analyser, terms},
};

/// Of a claim's terms, only this many are looked for.
const MAX_TERMS: usize = Terms::BITS as usize;
const MAX_CANDIDATES: usize = 500;
/// More passages give the model more ways to join what does not belong together.
const MAX_COVERING: usize = 5;
const MAX_NEAREST: usize = 4;
/// With a title and a claim, this stays within the model's 512 tokens.
const MAX_EVIDENCE_BYTES: usize = 1_500;
/// What a term still counts for once a chosen passage has it.
const REPEAT_WEIGHT: f32 = 0.2;
/// What a term of the title counts for. It is true of the whole page, so it tells passages apart less.
const TITLE_WEIGHT: f32 = 0.6;
const MAX_TITLE_CHARS: usize = 200;
/// How many sentences tell a page's language.
const LANGUAGE_SAMPLE: usize = 20;

/// A bit for each of a claim's terms.
type Terms = u128;

/// A page, read once for any number of claims.
pub struct Page {
    /// Empty if it asserts nothing.
    pub(crate) title: String,
    pub(crate) passages: Vec<Passage>,
    pub(crate) language: Language,
    title_terms: Vec<String>,
    /// The passages that hold each term.
    holders: FxHashMap<String, Vec<usize>>,
}

impl Page {
    pub fn new(title: &str, blocks: &[Block]) -> Self {
        let passages = passages(blocks);
        let mut holders: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        let mut analyser = Analyser::default();
        for (index, passage) in passages.iter().enumerate() {
            for term in analyser.terms(&passage.text) {
                holders.entry(term).or_default().push(index);
            }
        }
        let prose = passages.iter().filter(|passage| passage.kind == Kind::Sentence);
        let step = prose.clone().count() / LANGUAGE_SAMPLE + 1;
        let sample: String = prose.step_by(step).flat_map(|passage| [passage.text.as_str(), " "]).collect();
        let title = if disowns_itself(title) { String::new() } else { doc::text::shortened(title, MAX_TITLE_CHARS) };
        Self { title_terms: terms(&title), title, passages, language: Language::of(&sample), holders }
    }

    pub(crate) fn has(&self, term: &str) -> bool {
        self.holders.contains_key(term) || self.title_terms.iter().any(|own| own == term)
    }

    pub(crate) fn holding(&self, term: &str) -> impl Iterator<Item = &Passage> {
        self.holders.get(term).into_iter().flatten().map(|index| &self.passages[*index])
    }

    pub(crate) fn search(&self, claim: &str) -> Search<'_> {
        let mut terms = terms(claim);
        terms.truncate(MAX_TERMS);
        let mut search =
            Search { page: self, weights: Vec::new(), in_title: 0, specific: 0, words: 0, candidates: Vec::new() };
        let specific = specific_terms(claim);
        let mut found: FxHashMap<usize, Terms> = FxHashMap::default();
        for (place, term) in terms.iter().enumerate() {
            let holders = self.holders.get(term).map_or(&[][..], Vec::as_slice);
            for holder in holders {
                *found.entry(*holder).or_default() |= 1 << place;
            }
            search.weights.push((1.0 + self.passages.len() as f32 / holders.len().max(1) as f32).ln());
            search.in_title |= Terms::from(self.title_terms.contains(term)) << place;
            search.specific |= Terms::from(specific.contains(term)) << place;
            search.words |= Terms::from(term.starts_with(char::is_alphabetic)) << place;
        }

        let scored = found.into_iter().map(|(passage, terms)| Candidate { passage, terms, score: search.score(terms) });
        let mut candidates: Vec<_> = scored.collect();
        let tie_breaker = |candidate: &Candidate| (self.passages[candidate.passage].text.len(), candidate.passage);
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| tie_breaker(a).cmp(&tie_breaker(b))));
        candidates.truncate(MAX_CANDIDATES);
        search.candidates = self.without_other_rows(candidates, &terms);
        search
    }

    /// A model takes a value from the next row as readily as from the right one. So of each table it gets the rows that
    /// the claim names (`Pro Max`, and then not `Pro`), or else the best one.
    fn without_other_rows(&self, mut candidates: Vec<Candidate>, claimed: &[String]) -> Vec<Candidate> {
        let mut named: FxHashMap<usize, Vec<(usize, Vec<String>)>> = FxHashMap::default();
        let mut best = FxHashMap::default();
        for candidate in &candidates {
            let Passage { kind: Kind::Row { label }, block, .. } = &self.passages[candidate.passage] else { continue };
            best.entry(*block).or_insert(candidate.passage);
            let label = terms(label);
            if !label.is_empty() && label.iter().all(|term| claimed.contains(term)) {
                named.entry(*block).or_default().push((candidate.passage, label));
            }
        }
        candidates.retain(|candidate| {
            let Passage { kind: Kind::Row { .. }, block, .. } = &self.passages[candidate.passage] else { return true };
            let Some(rows) = named.get(block) else { return best[block] == candidate.passage };
            let Some((_, label)) = rows.iter().find(|(row, _)| *row == candidate.passage) else { return false };
            !rows.iter().any(|(_, other)| other.len() > label.len() && label.iter().all(|term| other.contains(term)))
        });
        candidates
    }
}

/// The terms of a claim's names and numbers.
fn specific_terms(claim: &str) -> Vec<String> {
    let is_specific = |word: &&str| word.contains(|letter: char| letter.is_uppercase() || letter.is_ascii_digit());
    claim.split_whitespace().skip(1).filter(is_specific).flat_map(terms).collect()
}

/// One claim's matches on a page.
pub struct Search<'a> {
    page: &'a Page,
    /// Each term's inverse document frequency.
    weights: Vec<f32>,
    in_title: Terms,
    specific: Terms,
    /// All but the numbers.
    words: Terms,
    /// Best first.
    candidates: Vec<Candidate>,
}

#[derive(Clone, Copy)]
struct Candidate {
    passage: usize,
    terms: Terms,
    score: f32,
}

impl Search<'_> {
    fn weight(&self, terms: Terms) -> f32 {
        self.weights.iter().enumerate().filter(|(place, _)| terms >> place & 1 == 1).map(|(_, weight)| weight).sum()
    }

    fn score(&self, terms: Terms) -> f32 {
        self.weight(terms & !self.in_title) + TITLE_WEIGHT * self.weight(terms & self.in_title)
    }

    /// Every passage that shares a term with the claim, best first.
    pub fn ranked(&self) -> impl Iterator<Item = usize> {
        self.candidates.iter().map(|candidate| candidate.passage)
    }

    /// How much of the claim's words these passages and the title hold, from 0 to 1. Rare words count for more. Numbers
    /// do not count, since a passage with another number is still about the claim.
    pub fn coverage(&self, passages: &[usize]) -> f32 {
        let chosen = self.candidates.iter().filter(|candidate| passages.contains(&candidate.passage));
        let held = chosen.fold(self.in_title, |terms, candidate| terms | candidate.terms);
        if self.words == 0 { 1.0 } else { self.weight(held & self.words) / self.weight(self.words) }
    }

    fn usable(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|candidate| self.page.passages[candidate.passage].stance != Stance::Disowned)
    }

    fn has_room(&self, chosen: &[usize], next: usize) -> bool {
        let bytes: usize = chosen.iter().chain([&next]).map(|passage| self.page.passages[*passage].text.len()).sum();
        chosen.is_empty() || bytes <= MAX_EVIDENCE_BYTES
    }

    /// The best passage, and then greedily those that add most of what is still missing.
    pub fn covering(&self) -> Vec<usize> {
        let mut chosen: Vec<usize> = Vec::new();
        let mut covered: Terms = 0;
        while chosen.len() < MAX_COVERING {
            let adds = |candidate: &&Candidate| {
                let new = candidate.terms & !covered;
                // One common word in a sentence far away is chance.
                let is_related = candidate.terms.count_ones() > 1
                    || new & self.specific != 0
                    || chosen.iter().any(|passage| passage.abs_diff(candidate.passage) == 1);
                new != 0 && (chosen.is_empty() || is_related) && self.has_room(&chosen, candidate.passage)
            };
            let gain = |candidate: &Candidate| {
                self.score(candidate.terms & !covered) + REPEAT_WEIGHT * self.score(candidate.terms & covered)
            };
            let Some(next) = self.usable().filter(adds).min_by(|a, b| gain(b).total_cmp(&gain(a))) else { break };
            covered |= next.terms;
            chosen.push(next.passage);
        }
        chosen
    }

    /// The best passages, however much they repeat each other.
    pub fn nearest(&self) -> Vec<usize> {
        let mut chosen = Vec::new();
        for candidate in self.usable().take(MAX_NEAREST) {
            if self.has_room(&chosen, candidate.passage) {
                chosen.push(candidate.passage);
            }
        }
        chosen
    }
}
