//! Words, terms and sentences.

use std::{borrow::Cow, ops::Range};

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

/// The sentences of a text, each with the space after it, so that they concatenate to the text.
pub fn sentences(text: &str) -> Vec<&str> {
    each_sentence(text).map(|range| &text[range]).collect()
}

pub(crate) fn each_sentence(text: &str) -> impl Iterator<Item = Range<usize>> {
    // The segmenter looks ahead anew from each bracket or space after a full stop, so a long run of them is cut off.
    let stops = text.match_indices(['.', '\u{2024}', '\u{fe52}', '．']).map(|(at, stop)| at + stop.len());
    let before_runs = stops
        .filter(|&end| text[end..].chars().take(16).take_while(|&c| !c.is_alphanumeric() && c != '.').count() == 16);
    let stretches = before_runs.chain([text.len()]).scan(0, |start, end| Some(std::mem::replace(start, end)..end));
    let parts = stretches.flat_map(|stretch| text[stretch].split_sentence_bounds());
    let ends = parts.scan(0, |end, part| Some(*end + part.len()).inspect(|&next| *end = next));
    let ends = ends.filter(|&end| end == text.len() || !ends_in_abbreviation(&text[..end]));
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).flat_map(|range| at_pauses(text, range))
}

/// Thai and its neighbours have no full stop. A space ends a phrase, and a few phrases make a sentence.
fn at_pauses(text: &str, mut rest: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    const MIN_BYTES: usize = 240;
    let is_clustered_text = text[rest.clone()].chars().take(200).any(is_clustered);
    std::iter::from_fn(move || {
        let is_pause = |&at: &usize| {
            text.as_bytes()[at - 1] == b' '
                && text[..at - 1].ends_with(is_clustered)
                && text[at..].starts_with(is_clustered)
        };
        let mut places = rest.start + MIN_BYTES..rest.end.saturating_sub(MIN_BYTES / 3);
        let end = is_clustered_text.then(|| places.find(is_pause)).flatten().unwrap_or(rest.end);
        (!rest.is_empty()).then(|| std::mem::replace(&mut rest.start, end)..end)
    })
}

/// Unicode's rules break after an initial, a title or an ordinal when a capital follows.
fn ends_in_abbreviation(text: &str) -> bool {
    const TITLES: [&str; 14] = ["Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Jr", "Sr", "No", "Nr", "Fig", "vs", "ca"];
    let Some(before) = text.trim_end_matches(' ').strip_suffix('.') else { return false };
    let word = before.rsplit([' ', '.', '(', '\n']).next().unwrap_or(before);
    let is_initial = word.chars().count() == 1 && word.chars().all(|c| c.is_alphabetic() && !is_unspaced(c));
    is_initial || TITLES.contains(&word)
}

/// Numbers, identifiers and runs of an unspaced script have no other forms.
pub(super) fn is_literal(word: &str) -> bool {
    word.contains(|c: char| c.is_numeric() || matches!(c, '_' | '.' | ':') || is_unspaced(c))
}

/// Korean has spaces, but glues particles to its words, so it too is best matched by syllables.
pub(super) fn is_unspaced(character: char) -> bool {
    is_ideograph(character)
        || is_clustered(character)
        || matches!(character, '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{ac00}'..='\u{d7a3}')
}

fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Thai, Lao, Tibetan, Myanmar and Khmer: one character says little.
fn is_clustered(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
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
        let run;
        (run, text) = rest.split_at(rest.find(|c| !is_unspaced(c)).unwrap_or(rest.len()));
        each_gram(run, &mut emit);
    }
}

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
