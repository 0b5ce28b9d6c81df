//! A query's terms, and how closely a word matches each of them.

use doc::text::is_unspaced;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::Language;
use super::words::{is_literal, lower_case, words};

/// Terms past this many are ignored, which bounds the work for each word of a page.
const MAX_TERMS: usize = 256;
/// Longer runs of letters are data, not words with other forms.
const MAX_WORD_BYTES: usize = 80;
/// Words such as "how" and "the" only break ties.
const FUNCTION_WORD_WEIGHT: f32 = 0.2;
/// Each character of an unspaced script is in several terms.
const UNSPACED_WEIGHT: f32 = 0.6;
/// What two terms add when they stand side by side in a text too: much, where words are written as syllables.
const PHRASE_WEIGHT: f32 = 0.1;
const SYLLABLES_WEIGHT: f32 = 0.7;
/// The strength of a match by stem: just under that of the same word.
const SAME_STEM: f32 = 0.95;
/// The strength of a match to a name that is written with what it belongs to, as in `config.max_tokens`.
const QUALIFIED_NAME: f32 = 0.9;
/// The strength of a match to an identifier that is any other part of a longer one.
const INSIDE_IDENTIFIER: f32 = 0.5;
/// The similarity of a word to a term: the shares of the term's trigrams and of the word's that both have, so weighted.
const TERM_SHARE_WEIGHT: f32 = 0.5;
const WORD_SHARE_WEIGHT: f32 = 0.4;
/// Below this, shared trigrams are a coincidence.
const MIN_SIMILARITY: f32 = 0.3;

pub struct Term {
    text: String,
    /// None for a term that must match as it is.
    stem: Option<String>,
    trigrams: usize,
    pub weight: f32,
    /// Not a function word.
    pub is_topical: bool,
}

/// A word's match to a term: 1 for the same word, less for another form or a part of a compound.
#[derive(Clone, Copy)]
pub struct Match {
    pub term: usize,
    pub strength: f32,
}

pub struct Query {
    pub terms: Vec<Term>,
    pub phrase_weight: f32,
    language: Language,
    /// Accents tell syllables apart, and the query has them.
    is_exact: bool,
    by_text: FxHashMap<String, usize>,
    by_trigram: FxHashMap<[char; 3], Vec<usize>>,
    identifiers: Vec<usize>,
}

impl Query {
    pub fn new(query: &str, language: Language) -> Self {
        let phrase_weight = if language.writes_syllables() { SYLLABLES_WEIGHT } else { PHRASE_WEIGHT };
        let is_exact = language.writes_syllables() && !query.is_ascii();
        let mut this = Self {
            terms: Vec::new(),
            phrase_weight,
            language,
            is_exact,
            by_text: FxHashMap::default(),
            by_trigram: FxHashMap::default(),
            identifiers: Vec::new(),
        };
        let words = words(query);
        let has_topic = words.iter().any(|word| !language.is_function_word(word));
        for word in words {
            if this.terms.len() < MAX_TERMS && !this.by_text.contains_key(&word) {
                this.add(!has_topic || !language.is_function_word(&word), word);
            }
        }
        this
    }

    fn add(&mut self, is_topical: bool, text: String) {
        let index = self.terms.len();
        let mut term = Term { text, stem: None, trigrams: 0, weight: 1.0, is_topical };
        if !is_topical {
            term.weight = FUNCTION_WORD_WEIGHT;
        } else if term.text.starts_with(is_unspaced) {
            term.weight = UNSPACED_WEIGHT;
        } else if is_literal(&term.text) || term.text.len() > MAX_WORD_BYTES {
            self.identifiers.push(index);
        } else if !self.is_exact {
            term.stem = Some(unaccented(&self.language.stem(&term.text)).collect());
            for trigram in trigrams(&term.text) {
                self.by_trigram.entry(trigram).or_default().push(index);
                term.trigrams += 1;
            }
        }
        self.by_text.insert(term.text.clone(), index);
        self.terms.push(term);
    }

    pub fn spellings(&self) -> impl Iterator<Item = String> {
        self.terms.iter().map(|term| unaccented(&term.text).collect())
    }

    /// Appends the terms that one word of a text matches.
    pub fn match_word(&self, word: &str, matches: &mut Vec<Match>) {
        if word.starts_with(is_unspaced) {
            return matches.extend(self.by_text.get(word).map(|&term| Match { term, strength: 1.0 }));
        }
        let word = lower_case(word);
        let same = self.by_text.get(&*word).copied();
        matches.extend(same.map(|term| Match { term, strength: 1.0 }));
        for &term in self.identifiers.iter().filter(|&&term| holds_identifier(&word, &self.terms[term].text)) {
            let strength = if is_qualified(&word, &self.terms[term].text) { QUALIFIED_NAME } else { INSIDE_IDENTIFIER };
            matches.push(Match { term, strength });
        }
        for part in word.split(['_', '.', ':']).filter(|part| (2..=MAX_WORD_BYTES).contains(&part.len())) {
            self.match_forms(part, same, matches);
        }
    }

    /// Shared trigrams find compounds, misspellings and inflections in any language, and spare most words the stemmer.
    fn match_forms(&self, word: &str, same: Option<usize>, matches: &mut Vec<Match>) {
        // A term is listed once for each trigram that it shares with the word.
        let mut shared = Vec::new();
        let mut length = 0;
        for trigram in trigrams(word) {
            shared.extend(self.by_trigram.get(&trigram).into_iter().flatten().filter(|&&term| Some(term) != same));
            length += 1;
        }
        if shared.is_empty() || self.language.is_function_word(word) {
            return;
        }
        shared.sort_unstable();
        let mut stem = None;
        for group in shared.chunk_by(|a: &usize, b| a == b) {
            let term = &self.terms[group[0]];
            let shared = group.len();
            if shared < 2 && term.trigrams.min(length) > 3 {
                continue;
            }
            let of = |trigrams: usize| (shared as f32 / trigrams as f32).min(1.0);
            let similarity = TERM_SHARE_WEIGHT * of(term.trigrams) + WORD_SHARE_WEIGHT * of(length);
            // Two words with one stem share all of its trigrams, but for those that the stemmer rewrote.
            let could_share_stem = term.stem.as_ref().is_some_and(|stem| shared + 3 >= stem.chars().count());
            let stem_of_word = || unaccented(&self.language.stem(word)).collect::<String>();
            if could_share_stem && term.stem.as_ref() == Some(stem.get_or_insert_with(stem_of_word)) {
                matches.push(Match { term: group[0], strength: SAME_STEM });
            } else if shared >= 3 && similarity >= MIN_SIMILARITY {
                matches.push(Match { term: group[0], strength: similarity });
            }
        }
    }
}

/// `max_tokens` is in `config.max_tokens`, and `1.2` in `v1.2`, but not in `1.20`.
fn holds_identifier(word: &str, identifier: &str) -> bool {
    let continues = |a: Option<char>, b: Option<char>| {
        a.zip(b).is_some_and(|(a, b)| (a.is_numeric() && b.is_numeric()) || (a.is_alphabetic() && b.is_alphabetic()))
    };
    word.len() > identifier.len()
        && word.match_indices(identifier).any(|(at, _)| {
            !continues(word[..at].chars().next_back(), identifier.chars().next())
                && !continues(identifier.chars().next_back(), word[at + identifier.len()..].chars().next())
        })
}

/// `functools.lru_cache` qualifies `lru_cache`, but `3.11` does not qualify `11`.
fn is_qualified(word: &str, name: &str) -> bool {
    !name.starts_with(char::is_numeric) && word.strip_suffix(name).is_some_and(|owner| owner.ends_with(['.', ':']))
}

/// The word's start counts as a character, since its end is what inflection changes.
fn trigrams(word: &str) -> impl Iterator<Item = [char; 3]> {
    // Arabic writes its article as part of the word.
    let bare =
        ["ال", "وال", "بال", "لل"].iter().find_map(|article| word.strip_prefix(article).filter(|bare| bare.len() > 4));
    let windows = unaccented(bare.unwrap_or(word)).scan([' '; 3], |window, next| {
        *window = [window[1], window[2], next];
        Some(*window)
    });
    windows.skip(1)
}

/// Without the accents and vowel points that people leave out when they type.
pub fn unaccented(word: &str) -> impl Iterator<Item = char> {
    let (ascii, other) = if word.is_ascii() { (word, "") } else { ("", word) };
    let is_accent = |c: &char| matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}');
    ascii.chars().chain(other.nfkd().filter(move |c| !is_accent(c)).map(|c| if c == 'ı' { 'i' } else { c }))
}
