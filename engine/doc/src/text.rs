//! Sentences of plain text, in any script.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

/// After a full stop, this many characters without a letter or digit end the sentence.
const MAX_TRAILING_CHARS: usize = 16;
/// In a script without full stops, a sentence takes phrases until it is this long.
const MIN_CLUSTERED_BYTES: usize = 240;
/// How much of a sentence is read to tell whether it is in such a script.
const SCRIPT_SAMPLE_CHARS: usize = 200;

/// The sentences of a text, each with the space after it, so that they concatenate to the text.
pub fn sentences(text: &str) -> Vec<&str> {
    between(0, sentence_ends(text)).map(|range| &text[range]).collect()
}

/// The text itself, or its first `max_chars` characters and `…`.
pub fn shortened(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Where each sentence ends, after the space that follows it.
pub(crate) fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    let ends = stretches(text).flat_map(|stretch| {
        let start = stretch.start;
        unicode_ends(&text[stretch]).map(move |end| start + end)
    });
    let ends = ends.filter(|&end| end == text.len() || !ends_in_abbreviation(&text[..end]));
    between(0, ends).flat_map(|sentence| pauses(text, sentence))
}

/// Where sentences end by Unicode's rules. None of those looks past a letter, so the segmenter, which is slow, only has
/// to read from the letter before each possible end to the letter after it.
fn unicode_ends(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let may_end = |byte: &u8| !byte.is_ascii() || matches!(byte, b'.' | b'!' | b'?' | b'\n' | b'\r');
    let mut from = 0;
    let windows = std::iter::from_fn(move || {
        let mark = from + bytes[from..].iter().position(may_end)?;
        let start = from + bytes[from..mark].iter().rposition(u8::is_ascii_alphabetic).unwrap_or(0);
        from = bytes[mark..].iter().position(u8::is_ascii_alphabetic).map_or(bytes.len(), |offset| mark + offset);
        Some(start..bytes.len().min(from + 1))
    });
    let inner_ends = windows.flat_map(|window| {
        let start = window.start;
        text[window].split_sentence_bound_indices().skip(1).map(move |(at, _)| start + at)
    });
    inner_ends.chain(if text.is_empty() { None } else { Some(text.len()) })
}

/// The ranges from `start` to the first of `ends`, and from each of those to the next.
pub(crate) fn between(start: usize, ends: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Range<usize>> {
    ends.into_iter().scan(start, |start, end| Some(std::mem::replace(start, end)..end))
}

/// The segmenter looks ahead anew from each bracket or space after a full stop, which is quadratic in a long run of
/// them. So it gets the text in stretches that end before such runs.
fn stretches(text: &str) -> impl Iterator<Item = Range<usize>> {
    let stops = text.match_indices(['.', '\u{2024}', '\u{fe52}', '．']).map(|(at, stop)| at + stop.len());
    let is_before_run = |&end: &usize| {
        let run = text[end..].chars().take_while(|&c| !c.is_alphanumeric() && c != '.');
        run.take(MAX_TRAILING_CHARS).count() == MAX_TRAILING_CHARS
    };
    between(0, stops.filter(is_before_run).chain([text.len()]))
}

/// Thai and its neighbours have no full stop: a space ends a phrase, and a few phrases make a sentence. Gives the
/// ends of those, or in other scripts only the end of `rest`.
fn pauses(text: &str, mut rest: Range<usize>) -> impl Iterator<Item = usize> {
    let has_pauses = text[rest.clone()].chars().take(SCRIPT_SAMPLE_CHARS).any(is_clustered);
    let is_pause = move |&at: &usize| {
        text.as_bytes()[at - 1] == b' '
            && text[..at - 1].ends_with(is_clustered)
            && text[at..].starts_with(is_clustered)
    };
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let mut far_from_both_ends = rest.start + MIN_CLUSTERED_BYTES..rest.end.saturating_sub(MIN_CLUSTERED_BYTES / 3);
        let pause = if has_pauses { far_from_both_ends.find(is_pause) } else { None };
        rest.start = pause.unwrap_or(rest.end);
        Some(rest.start)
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

/// Whether spaces fail to mark the words of this character's script. Korean has spaces, but glues particles to words.
pub fn is_unspaced(character: char) -> bool {
    is_ideograph(character)
        || is_clustered(character)
        || matches!(character, '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{ac00}'..='\u{d7a3}')
}

pub fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Thai, Lao, Tibetan, Myanmar and Khmer, where a syllable is a cluster of characters and one alone says little.
pub fn is_clustered(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(2048))]

        #[test]
        fn skipping_plain_words_changes_no_end(text in "[aaaB1....!?,:   \n\r\t\")(éÉ。好\u{301}\u{ad}\u{2029}]{0,24}") {
            let expected = text.split_sentence_bound_indices().map(|(at, sentence)| at + sentence.len());
            prop_assert_eq!(unicode_ends(&text).collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        }
    }

    #[test]
    fn sentences_end_neither_at_initials_nor_at_titles() {
        assert_eq!(
            sentences("Dr. J. Smith left. It rained. 下雨了。好。"),
            ["Dr. J. Smith left. ", "It rained. ", "下雨了。", "好。"]
        );
        assert_eq!(sentences(&format!("End.{} next", ")".repeat(200_000)))[0], "End.");
        let thai = "ใต้บันไดมีเครื่องสูบน้ำหนึ่งตัว ".repeat(12);
        assert!(sentences(&thai).len() > 2 && sentences(&thai).concat() == thai);
    }
}
