//! What the text of a cell or a line is.

use crate::pdf::words::{BULLETS, Run, SUPERSCRIPTS};

/// How the captions of tables and figures begin, in lower case.
const CAPTION_WORDS: [&str; 12] = [
    "table",
    "tab.",
    "tabelle",
    "tableau",
    "tabla",
    "tabella",
    "tabela",
    "таблица",
    "exhibit",
    "figure",
    "fig.",
    "chart",
];

/// An amount, a range or a date, perhaps with a unit or a mark.
pub fn is_number(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    digits > 0 && 2 * text.chars().filter(|c| c.is_alphabetic()).count() <= digits
}

/// What opens an item of a list or a footnote: `•`, `3.`, `(b)`.
pub fn is_marker(text: &str) -> bool {
    let label = text.trim_start_matches(['(', '[']).strip_suffix(['.', ')', ']']);
    let is_label = |label: &str| {
        let is_ordinal = label.len() <= 2 && label.bytes().all(|byte| byte.is_ascii_digit());
        is_ordinal || label.len() == 1 || label.bytes().all(|byte| b"ivx".contains(&byte))
    };
    label.is_some_and(is_label) || is_bullet(text) || text.chars().all(|c| SUPERSCRIPTS.contains(&c))
}

/// Also any glyph of a symbol font, which has no character of its own.
pub fn is_bullet(text: &str) -> bool {
    text.chars().count() == 1 && text.starts_with(|c| BULLETS.contains(&c) || matches!(c, '\u{e000}'..='\u{f8ff}'))
}

/// `Table 3`, `Exhibit B.4`.
pub fn is_caption(text: &str) -> bool {
    let mut words = text.split(' ');
    words.next().is_some_and(|word| CAPTION_WORDS.contains(&&*word.to_lowercase()))
        && words.next().is_some_and(|label| label.contains(|c: char| c.is_ascii_digit()))
}

pub fn opens_caption(line: &Run) -> bool {
    line.words[0].text.starts_with(char::is_uppercase) && line.words.len() > 1 && {
        is_caption(&Run::new(line.words.iter().take(4).copied().collect()).text())
    }
}

/// A line of dashes, as a typewriter draws a rule.
pub fn is_typed_rule(line: &Run) -> bool {
    line.length() >= 12
        && line.words.iter().all(|word| word.text.len() > 2 && word.text.chars().all(|c| "-_=".contains(c)))
}
