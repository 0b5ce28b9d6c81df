//! Words and terms.

use std::borrow::Cow;

use doc::text::{is_clustered, is_ideograph, is_unspaced};
use unicode_normalization::{UnicodeNormalization, is_nfkc};
use unicode_segmentation::UnicodeSegmentation;

use super::Language;

/// The lower-case words of a text. Scripts without spaces give overlapping runs of characters instead.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    each_word(text, |word| words.push(lower_case(word).into_owned()));
    words
}

/// What a text is about: the stems of its words, in order, without function words. Identifiers stay as they are.
pub fn terms(text: &str, language: Language) -> Vec<String> {
    let topical = words(text).into_iter().filter(|word| !language.is_function_word(word));
    topical.map(|word| if is_literal(&word) { word } else { language.stem(&word).into_owned() }).collect()
}

/// Numbers, identifiers and runs of an unspaced script have no other forms.
pub(super) fn is_literal(word: &str) -> bool {
    is_identifier(word) || word.contains(is_unspaced)
}

pub(super) fn is_identifier(word: &str) -> bool {
    word.contains(|c: char| c.is_numeric() || matches!(c, '_' | '.' | ':'))
}

pub(super) fn lower_case(word: &str) -> Cow<'_, str> {
    if word.chars().any(char::is_uppercase) { word.replace('İ', "i").to_lowercase().into() } else { word.into() }
}

pub(super) fn each_word(text: &str, mut emit: impl FnMut(&str)) {
    // One plain word, as most runs between spaces are, needs no segmenting.
    let bare = text.trim_matches(|c: char| c.is_ascii_punctuation());
    if !bare.is_empty()
        && bare.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, 'à'..='ö' | 'ø'..='ı' | 'ά'..='ώ' | 'Ѐ'..='џ'))
    {
        return emit(bare);
    }
    // Subscripts, ligatures and full-width forms are matched as what people type for them.
    let normal: Cow<str> = if text.is_ascii() || is_nfkc(text) { text.into() } else { text.nfkc().collect() };
    let mut text = &*normal;
    while !text.is_empty() {
        let (spaced, rest) = text.split_at(text.find(is_unspaced).unwrap_or(text.len()));
        for word in spaced.unicode_words().map(|word| word.trim_matches('_')) {
            // An apostrophe joins an article or a suffix to a word, except in a negation.
            if word.ends_with("n't") || word.ends_with("n’t") {
                emit(word);
            } else {
                word.split(['\'', '’']).filter(|part| !part.is_empty()).for_each(&mut emit);
            }
        }
        let (run, after) = rest.split_at(rest.find(|c| !is_unspaced(c)).unwrap_or(rest.len()));
        each_gram(run, &mut emit);
        text = after;
    }
}

/// The n-grams of a run without spaces. The less one character says in its script, the longer they are.
fn each_gram(run: &str, emit: &mut impl FnMut(&str)) {
    for (at, first) in run.char_indices() {
        let lengths = match first {
            _ if is_clustered(first) => 3..=4,
            _ if is_ideograph(first) || run.len() == first.len_utf8() => 1..=2,
            _ => 2..=2,
        };
        let ends = run[at..].char_indices().map(|(offset, last)| at + offset + last.len_utf8());
        ends.take(*lengths.end()).skip(lengths.start() - 1).for_each(|end| emit(&run[at..end]));
    }
}
