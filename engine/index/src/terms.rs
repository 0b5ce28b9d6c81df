//! The terms that passages are looked up by.

use std::fmt::Write;

use doc::outline::short_hash;
use fit::rank::{self, Language, unaccented};
use rustc_hash::FxHashMap;

/// The hash of a stem or an identifier. Two that collide only bring a few more passages before the ranker.
pub(crate) type Term = u32;

/// Where a term stands. Each has its own list of passages, so that a search can tell the likely ones without reading any.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    /// Anywhere in an entry's passage, or in the headings above it.
    Entry,
    /// In the heading or signature right above it.
    Heading,
    /// In a passage that is not an entry's.
    Aside,
}

impl Field {
    /// For each term, the field's letter and the term in hexadecimal, with a space after it.
    pub fn push_tokens(self, terms: &[Term], tokens: &mut String) {
        for term in terms {
            tokens.push(['e', 'h', 'a'][self as usize]);
            write!(tokens, "{term:x} ").expect("a string takes any text");
        }
    }
}

/// Finds the terms of many texts in one language, and works on each distinct word once.
pub(crate) struct Analyser {
    language: Language,
    known: FxHashMap<String, Vec<Term>>,
}

impl Analyser {
    pub fn new(language: Language) -> Self {
        Self { language, known: FxHashMap::default() }
    }

    /// Each once, in order.
    pub fn terms<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) -> Vec<Term> {
        let mut terms = Vec::new();
        for run in texts.into_iter().flat_map(str::split_ascii_whitespace) {
            match self.known.get(run) {
                Some(known) => terms.extend(known),
                None => {
                    let new = terms_of_run(run, self.language);
                    terms.extend(&new);
                    self.known.insert(run.to_owned(), new);
                }
            }
        }
        terms.sort_unstable();
        terms.dedup();
        terms
    }
}

/// An identifier such as `os.path.join` is a term, and so is each of its parts.
fn terms_of_run(run: &str, language: Language) -> Vec<Term> {
    const JOINTS: [char; 3] = ['_', '.', ':'];
    let mut terms = Vec::new();
    for stem in rank::terms(run, language) {
        terms.push(term_of(&stem));
        if stem.contains(JOINTS) {
            let names = stem.split(['.', ':']).filter(|name| name.contains('_'));
            terms.extend(names.map(|name| term_of(name.trim_matches('_'))));
            terms.extend(rank::terms(&stem.replace(JOINTS, " "), language).iter().map(|part| term_of(part)));
        }
    }
    terms
}

pub(crate) fn term_of(stem: &str) -> Term {
    short_hash(unaccented(stem).collect::<String>().as_bytes())
}

pub(crate) fn to_bytes(terms: &[Term]) -> Vec<u8> {
    terms.iter().flat_map(|term| term.to_le_bytes()).collect()
}

pub(crate) fn from_bytes(bytes: &[u8]) -> Vec<Term> {
    bytes.as_chunks().0.iter().map(|&term| Term::from_le_bytes(term)).collect()
}
