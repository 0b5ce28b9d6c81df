//! Plain text, source code and JSON.

use doc::markdown::compose;
use doc::markdown::draft::{is_invisible, push_verbatim};
use doc::markdown::escape::Place;
use doc::markdown::inline::Inline;
use doc::{Block, BlockKind, Content};

pub fn source(text: &str, language: &str) -> Content {
    Content { blocks: compose::code(language, &verbatim(text)).into_iter().collect(), ..Content::default() }
}

/// A block for each run of lines: fenced where spacing carries meaning, prose otherwise.
pub fn plain_text(text: &str) -> Content {
    let text = verbatim(text);
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    let block = |lines: &[&str]| {
        if lines.iter().any(|line| line.starts_with("  ") || line.contains('\t') || line.contains("   ")) {
            return compose::code("", &lines.join("\n"));
        }
        let mut inline = Inline::default();
        for (index, line) in lines.iter().enumerate() {
            if index > 0 && was_wrapped(lines[index - 1], line) {
                inline.space()
            } else {
                inline.line_break()
            }
            inline.text(line);
        }
        (!inline.is_empty()).then(|| Block::new(BlockKind::Paragraph, inline.finish(Place::Paragraph)))
    };
    Content { blocks: lines.split(|line| line.is_empty()).filter_map(block).collect(), ..Content::default() }
}

/// Whether a sentence runs on from one line to the next.
fn was_wrapped(line: &str, next: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(char::is_lowercase) && word.trim_end_matches([',', '.', ';']).chars().all(char::is_alphabetic)
    };
    (50..=100).contains(&line.chars().count()) && next.split(' ').next().is_some_and(is_word)
}

/// Without the colour codes that a terminal's log is full of.
pub fn verbatim(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for (index, part) in text.split("\x1b[").enumerate() {
        let after_code = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix(['m', 'K']);
        push_verbatim(&mut clean, after_code.filter(|_| index > 0).unwrap_or(part));
    }
    clean
}

/// The same JSON, token for token, with long lines broken between values so that it can be paged.
pub fn json_lines(json: &str) -> String {
    let mut out = String::with_capacity(json.len() + json.len() / 64);
    let (mut line_start, mut in_string, mut is_escaped) = (0, false, false);
    for c in json.chars() {
        match c {
            '\u{7f}'.. if in_string && (is_invisible(c) || c.is_whitespace()) => {
                out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
            }
            ',' if !in_string && out.len() - line_start > if out.ends_with(['}', ']']) { 200 } else { 400 } => {
                out.push_str(",\n")
            }
            _ => out.push(c),
        }
        if out.ends_with('\n') {
            line_start = out.len();
        }
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    out
}
