//! Splits text as o200k_base's pattern does. Tokens never span two pieces.

use super::layout::*;

static CLASS_INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/class_index"));
static CLASS_PAGES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/class_pages"));

pub fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        (!text.is_empty()).then(|| {
            let piece;
            (piece, text) = text.split_at(piece_end(text));
            piece
        })
    })
}

/// Tries the pattern's alternatives in order: a word, up to three digits, symbols, white space.
fn piece_end(text: &str) -> usize {
    let (first, second_at) = class_at(text, 0);
    let leads = first & LEADS_WORD != 0;
    let word = word_end(text, if leads { second_at } else { 0 });
    match word {
        Some(Word::Capitals(_)) | None if leads && first & CLOSES_WORD != 0 => contraction_end(text, second_at),
        Some(Word::Closed(end) | Word::Capitals(end)) => contraction_end(text, end),
        None if first & NUMBER != 0 => (0..2).fold(second_at, |at, _| step(text, at, NUMBER).unwrap_or(at)),
        None => {
            let start = usize::from(text.starts_with(' '));
            match run_end(text, start, SYMBOL) {
                end if end > start => text.len() - text[end..].trim_start_matches(['\r', '\n', '/']).len(),
                _ => space_end(text),
            }
        }
    }
}

enum Word {
    /// Ends in a small or caseless letter, or a mark.
    Closed(usize),
    /// Capitals only. A mark that leads them is a word by itself.
    Capitals(usize),
}

fn word_end(text: &str, start: usize) -> Option<Word> {
    let mut at = start;
    let mut last_caseless = None;
    loop {
        let (class, next) = class_at(text, at);
        match (class & OPENS_WORD != 0, class & CLOSES_WORD != 0) {
            (true, true) => last_caseless = Some(Word::Closed(next)),
            (true, false) => {}
            (false, true) => return Some(Word::Closed(run_end(text, next, CLOSES_WORD))),
            (false, false) => return last_caseless.or((at > start).then_some(Word::Capitals(at))),
        }
        at = next;
    }
}

fn contraction_end(text: &str, at: usize) -> usize {
    let [b'\'', rest @ ..] = &text.as_bytes()[at..] else { return at };
    // The pattern ignores case by Unicode's rules, in which the long s is an s.
    ["s", "t", "re", "ve", "m", "ll", "d", "ſ"]
        .iter()
        .find(|ending| rest.get(..ending.len()).is_some_and(|start| start.eq_ignore_ascii_case(ending.as_bytes())))
        .map_or(at, |ending| at + 1 + ending.len())
}

/// White space runs to its last line break, or else leaves its last character to lead what follows.
fn space_end(text: &str) -> usize {
    let run = &text[..run_end(text, 0, SPACE)];
    match (run.rfind(['\r', '\n']), run.char_indices().next_back()) {
        (Some(line_break), _) => line_break + 1,
        (None, Some((last, _))) if last > 0 && run.len() < text.len() => last,
        _ => run.len(),
    }
}

#[inline]
fn run_end(text: &str, mut at: usize, flag: u8) -> usize {
    while let Some(next) = step(text, at, flag) {
        at = next;
    }
    at
}

#[inline]
fn step(text: &str, at: usize, flag: u8) -> Option<usize> {
    let (class, next) = class_at(text, at);
    (class & flag != 0).then_some(next)
}

/// The class of the character at `at`, and where the next one starts. The end of the text has no class.
#[inline(always)]
fn class_at(text: &str, at: usize) -> (u8, usize) {
    match text.as_bytes().get(at) {
        Some(&byte) if byte.is_ascii() => (CLASS_PAGES[usize::from(byte)], at + 1),
        _ => text[at..].chars().next().map_or((0, at), |character| {
            let code = character as usize;
            let page = usize::from(CLASS_INDEX[code / CLASS_PAGE]);
            (CLASS_PAGES[page * CLASS_PAGE + code % CLASS_PAGE], at + character.len_utf8())
        }),
    }
}
