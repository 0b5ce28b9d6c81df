//! What a claim and a passage are compared by.

use fit::rank::{self, Language, unaccented};
use rustc_hash::FxHashMap;
use unicode_segmentation::UnicodeSegmentation;

use crate::{
    dates::{month, spell_dates},
    numbers::numbers,
};

/// Finds the terms of many texts, and stems each distinct word once.
#[derive(Default)]
pub struct Analyser {
    known: FxHashMap<String, Option<String>>,
}

impl Analyser {
    fn stems(&mut self, text: &str) -> Vec<String> {
        let words = rank::words(&spell_dates(text)).into_iter();
        words.filter_map(|word| self.known.entry(word).or_insert_with_key(|word| stem(word)).clone()).collect()
    }

    pub fn terms(&mut self, text: &str) -> Vec<String> {
        let mut terms = self.stems(text);
        terms.extend(numbers(text).into_iter().map(|number| number.digits));
        terms.sort_unstable();
        terms.dedup();
        terms
    }
}

/// The stems of a text's content words, in order. Numbers are left out.
pub fn stems(text: &str) -> Vec<String> {
    Analyser::default().stems(text)
}

/// Its stems and numbers, each once.
pub fn terms(text: &str) -> Vec<String> {
    Analyser::default().terms(text)
}

fn stem(word: &str) -> Option<String> {
    let english = Language::default();
    if english.is_function_word(word) || word.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    Some(month(word).map_or_else(|| english.stem(&unaccented(word).collect::<String>()).into(), str::to_owned))
}

/// A text without what copying may change: spaces, stops, quotation marks and letter case. Signs and units stay.
pub fn wording(text: &str) -> Vec<String> {
    let is_kept = |letter: char| !letter.is_whitespace() && !".,;:!\"'“”„‘’«»「」`*()。，、；：！".contains(letter);
    let mut wording: Vec<String> = Vec::new();
    for word in text.split_word_bounds().filter(|word| word.contains(is_kept)) {
        // 512 Mb is not 512 MB.
        let is_unit =
            word.len() <= 3 && wording.last().is_some_and(|last| last.ends_with(|end: char| end.is_ascii_digit()));
        wording.push(if is_unit { word.to_owned() } else { word.to_lowercase().replace('’', "'") });
    }
    wording
}
