//! The language of a text, as far as ranking needs it: a stemmer, and the words that carry no topic.

use std::{borrow::Cow, sync::LazyLock};

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

/// A line per language: its tag, then its commonest function and question words. English is first.
const FUNCTION_WORDS: &str = include_str!("function_words.txt");

/// How much of a text is read to guess its language.
const SAMPLE_WORDS: usize = 300;

/// For each function word, a bit per language that has it.
static LANGUAGES_OF: LazyLock<FxHashMap<&str, u32>> = LazyLock::new(|| {
    let mut languages = FxHashMap::default();
    for (index, line) in FUNCTION_WORDS.lines().enumerate() {
        for word in line.split(' ').skip(1) {
            *languages.entry(word).or_default() |= 1 << index;
        }
    }
    languages
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Language(usize);

impl Language {
    /// Guesses from the words themselves, since pages often declare no language or their template's.
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut votes = [0_usize; u32::BITS as usize];
        for word in texts.into_iter().flat_map(str::split_whitespace).take(SAMPLE_WORDS) {
            let languages = LANGUAGES_OF.get(word).copied().unwrap_or(0);
            for (index, votes) in votes.iter_mut().enumerate() {
                *votes += ((languages >> index) & 1) as usize;
            }
        }
        Self((0..votes.len()).rev().max_by_key(|&index| votes[index]).unwrap_or(0))
    }

    /// Whether a lower-case word carries no topic. Questions are often asked in English, whatever the page.
    pub fn is_function_word(self, word: &str) -> bool {
        const ENGLISH: u32 = 1;
        // Outside the Latin script, a word cannot be mistaken for one of the page's language.
        let is_latin = !word.starts_with(|first| first > '\u{36f}');
        let counted = if is_latin { (1 << self.0) | ENGLISH } else { u32::MAX };
        LANGUAGES_OF.get(word).is_some_and(|languages| languages & counted != 0)
    }

    /// The Snowball stem of a lower-case word. Its script chooses the stemmer where that is enough.
    pub fn stem(self, word: &str) -> Cow<'_, str> {
        let algorithm = match word.chars().next() {
            Some('\u{370}'..='\u{3ff}') => Some(Algorithm::Greek),
            Some('\u{400}'..='\u{4ff}') => Some(Algorithm::Russian),
            Some('\u{600}'..='\u{6ff}') => Some(Algorithm::Arabic),
            Some('\u{b80}'..='\u{bff}') => Some(Algorithm::Tamil),
            _ => self.latin_stemmer(),
        };
        algorithm.map_or(Cow::Borrowed(word), |algorithm| Stemmer::create(algorithm).stem(word))
    }

    /// Vietnamese has a space after each syllable, not each word.
    pub(super) fn writes_syllables(self) -> bool {
        self.tag() == "vi"
    }

    /// The language with this [tag](Self::tag), or else English.
    pub fn tagged(tag: &str) -> Self {
        Self(FUNCTION_WORDS.lines().position(|line| line.split(' ').next() == Some(tag)).unwrap_or(0))
    }

    /// Its two letters, such as `en`.
    pub fn tag(self) -> &'static str {
        FUNCTION_WORDS.lines().nth(self.0).map_or("en", |line| &line[..2])
    }

    fn latin_stemmer(self) -> Option<Algorithm> {
        Some(match self.tag() {
            "da" => Algorithm::Danish,
            "de" => Algorithm::German,
            "es" => Algorithm::Spanish,
            "fi" => Algorithm::Finnish,
            "fr" => Algorithm::French,
            "hu" => Algorithm::Hungarian,
            "it" => Algorithm::Italian,
            "nl" => Algorithm::Dutch,
            "no" => Algorithm::Norwegian,
            "pt" => Algorithm::Portuguese,
            "ro" => Algorithm::Romanian,
            "sv" => Algorithm::Swedish,
            "tr" => Algorithm::Turkish,
            "cs" | "id" | "pl" | "vi" => return None,
            _ => Algorithm::English,
        })
    }
}
