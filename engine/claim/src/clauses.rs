//! The parts of a sentence that can be true or false apart. One unbacked detail hardly moves the model's view of a whole.

use std::sync::LazyLock;

use regex::Regex;

use crate::{dates::spell_dates, stance::quotations};

/// A shorter stretch is an item of a list or a date's year, and stays with its neighbour.
const MIN_WORDS: usize = 4;

static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    let marks = r"(?:[,;:)] | [–—-] |—| \()(?:(?:and|but|while|whereas|though|although|because) )?";
    Regex::new(&format!("{marks}| (?:but|while|whereas|because) ")).expect("the pattern is valid")
});

/// Empty if the sentence has only one.
pub fn clauses(sentence: &str) -> Vec<String> {
    let quotations = quotations(sentence);
    let is_long = |text: &str| text.split_whitespace().count() >= MIN_WORDS;
    let mut clauses = Vec::new();
    let mut start = 0;
    for joint in JOINT.find_iter(sentence) {
        let is_quoted = quotations.iter().any(|quotation| quotation.contains(&joint.start()));
        if !is_quoted && is_long(&sentence[start..joint.start()]) && is_long(&sentence[joint.end()..]) {
            clauses.push(&sentence[start..joint.start()]);
            start = joint.end();
        }
    }
    if !clauses.is_empty() {
        clauses.push(&sentence[start..]);
    }
    clauses.into_iter().map(as_sentence).collect()
}

/// With the capital, the full stop and the dates that the model is used to.
pub fn as_sentence(text: &str) -> String {
    let text = spell_dates(text.trim());
    let mut letters = text.chars();
    let stop = if text.ends_with(['.', '!', '?', ':', '"', '”']) { "" } else { "." };
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(stop.chars()).collect()
}
