//! Which models can read a text.

use whatlang::{Lang, Script};

/// Enough to tell a language by.
const MAX_SAMPLE_BYTES: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    /// Only the multilingual models read it.
    Other,
}

impl Language {
    /// Judges by the start of `text`, which should be prose. A few Latin words that show no language count as English.
    pub fn of(text: &str) -> Self {
        let sample = &text[..text.floor_char_boundary(MAX_SAMPLE_BYTES)];
        if whatlang::detect_script(sample).is_some_and(|script| script != Script::Latin) {
            return Self::Other;
        }
        // Names are from everywhere.
        let words = sample.split_inclusive(char::is_whitespace).filter(|word| !word.starts_with(char::is_uppercase));
        let sample = &words.collect::<String>();
        let Some(found) = whatlang::detect(sample) else { return Self::English };
        // It may be unsure whether this is Spanish or Portuguese, and yet sure that it is not English.
        let duel = whatlang::Detector::with_allowlist(vec![Lang::Eng, found.lang()]).detect(sample);
        match duel {
            Some(winner) if winner.lang() != Lang::Eng && winner.is_reliable() => Self::Other,
            _ => Self::English,
        }
    }
}
