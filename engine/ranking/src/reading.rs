//! What the models read, and which of them can.

use doc::BlockKind;
use fit::Passage;
use models::Language;

/// The models read no further than this anyway.
const MAX_TEXT_BYTES: usize = 1200;
/// The language is told from this many of the longest passages, and this much of each.
const SAMPLE_PASSAGES: usize = 10;
const SAMPLE_BYTES: usize = 200;

/// A passage as the models read it: under its headings, its entry's signature and its table's header.
pub fn embedded_text(passage: &Passage) -> String {
    let mut text = passage.with_context();
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    text
}

/// Which models can read these passages. Code says nothing of a page's language, and short lines little.
pub fn language_of(passages: &[Passage]) -> Language {
    let prose: Vec<_> = passages.iter().filter(|passage| passage.kind != BlockKind::Code).collect();
    let stretches = prose.chunks(prose.len().div_ceil(SAMPLE_PASSAGES).max(1));
    let longest = stretches.filter_map(|stretch| stretch.iter().max_by_key(|passage| passage.text.len()));
    let sample: Vec<_> =
        longest.map(|passage| &passage.text[..passage.text.floor_char_boundary(SAMPLE_BYTES)]).collect();
    Language::of(&sample.join(" "))
}
