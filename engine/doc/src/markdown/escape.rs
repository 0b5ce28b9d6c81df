//! Turns a draft into Markdown, with a backslash wherever page text would be read as markup and nowhere else.

use std::cell::LazyCell;

use memchr::{memchr, memchr_iter, memrchr};

use super::draft::*;

/// Where running text stands, which decides what a line break is and what else needs escaping.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Paragraph,
    Heading,
    Cell,
}

const NEEDS_A_LOOK: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = byte < 0x20
            || matches!(byte as u8, b'\\' | b'`' | b'*' | b'_' | b'~' | b'$' | b'[' | b']' | b'(' | b'<' | b'&' | b'!');
        byte += 1;
    }
    table
};

pub fn to_markdown(draft: &str, place: Place) -> String {
    let bytes = draft.as_bytes();
    let whole = LazyCell::new(|| Whole::of(bytes));
    let mut out = String::with_capacity(draft.len() + 8);
    let mut at = 0;
    let mut open_links = 0;
    let mut line_start = true;
    while at < bytes.len() {
        if std::mem::take(&mut line_start)
            && place == Place::Paragraph
            && let Some(offset) = block_marker(&draft[at..])
        {
            out.extend([&draft[at..at + offset], "\\", &draft[at + offset..=at + offset]]);
            at += offset + 1;
        }
        let plain = bytes[at..].iter().position(|&byte| NEEDS_A_LOOK[usize::from(byte)]).unwrap_or(bytes.len() - at);
        out.push_str(&draft[at..at + plain]);
        at += plain;
        let Some(&byte) = bytes.get(at) else { break };
        let mut end = at + 1;
        match byte {
            STRONG_OPEN | STRONG_CLOSE => out.push_str("**"),
            EM_OPEN | EM_CLOSE => out.push('*'),
            STRIKE_OPEN | STRIKE_CLOSE => out.push_str("~~"),
            BREAK => {
                out.push_str(if place == Place::Cell { "<br>" } else { "  \n" });
                line_start = true;
            }
            LINK_OPEN => {
                out.push('[');
                open_links += 1;
            }
            LINK_CLOSE => open_links -= 1,
            RAW_OPEN => {
                end += memchr(RAW_CLOSE, &bytes[at..]).unwrap_or(1);
                out.push_str(&draft[at + 1..end - 1]);
                // After a footnote's mark, these would make a link or a definition of it.
                let next = bytes.get(end);
                if out.ends_with(']') && (next == Some(&b'(') || (next == Some(&b':') && starts_line(bytes, at))) {
                    out.push('\\');
                }
            }
            CODE_OPEN => {
                // Two spans that touch would fuse their backticks, so they become one.
                let mut closes = memchr_iter(CODE_CLOSE, &bytes[at..]);
                end += closes.find(|&close| bytes.get(at + close + 1) != Some(&CODE_OPEN)).unwrap_or(1);
                push_code_span(&mut out, &draft[at + 1..end - 1]);
            }
            _ => {
                if matches!(byte, b'_' | b'*' | b'~') {
                    end += bytes[end..].iter().take_while(|&&next| next == byte).count();
                }
                let escaped = (open_links > 0 && matches!(byte, b'[' | b']')) || is_markup(draft, at, end, &whole);
                for _ in at..end {
                    out.extend(escaped.then_some('\\'));
                    out.push(char::from(byte));
                }
            }
        }
        at = end;
    }
    match place {
        Place::Cell if out.contains('|') => out.replace('|', "\\|"),
        Place::Heading => {
            let text = out.trim_end_matches('#');
            if text.len() < out.len() && (text.is_empty() || text.ends_with(' ')) {
                out.insert(text.len(), '\\');
            }
            out
        }
        _ => out,
    }
}

/// A delimiter is harmless without a partner, which may be anywhere in the draft.
struct Whole {
    stars: usize,
    tildes: usize,
    last_underscore: Option<usize>,
    last_angle: Option<usize>,
    first_dollar: Option<usize>,
    /// Whether a formula, code or address holds a dollar, which cannot be escaped there.
    has_fixed_dollar: bool,
}

impl Whole {
    fn of(bytes: &[u8]) -> Self {
        let count = |wanted: &[u8]| wanted.iter().map(|&byte| memchr_iter(byte, bytes).count()).sum();
        Self {
            stars: count(&[b'*', STRONG_OPEN, EM_OPEN]),
            tildes: count(&[b'~', STRIKE_OPEN]),
            last_underscore: memrchr(b'_', bytes),
            last_angle: memchr::memrchr2(b'>', BREAK, bytes),
            first_dollar: memchr(b'$', bytes),
            has_fixed_dollar: memchr::memchr2_iter(RAW_OPEN, CODE_OPEN, bytes).any(|at| {
                memchr::memchr3(b'$', RAW_CLOSE, CODE_CLOSE, &bytes[at..]).is_some_and(|next| bytes[at + next] == b'$')
            }),
        }
    }
}

/// Whether the character at `at`, or the run of it up to `end`, could be read as inline markup.
fn is_markup(draft: &str, at: usize, end: usize, whole: &LazyCell<Whole, impl FnOnce() -> Whole>) -> bool {
    let head = &draft[..at];
    let tail = &draft[end..];
    let before = head.chars().next_back().unwrap_or(' ');
    let after = tail.chars().next().unwrap_or(' ');
    let alone = before == ' ' && after == ' ';
    match draft.as_bytes()[at] {
        b'\\' => tail.is_empty() || after.is_ascii_punctuation() || after.is_ascii_control(),
        b'*' => !alone && whole.stars > 1,
        b'~' => !alone && whole.tildes > 1,
        b'_' => !before.is_alphanumeric() && after != ' ' && whole.last_underscore >= Some(end),
        b'$' => whole.has_fixed_dollar || (before != ' ' && whole.first_dollar < Some(at)),
        b'[' => after == '^',
        b']' => false,
        b'(' => before == ']',
        // `<\!--` rather than `\<!--`: not even a search for the bytes of a comment finds one.
        b'!' => before == '<' || matches!(tail.as_bytes(), [LINK_OPEN, ..] | [RAW_OPEN, b'[', ..]),
        b'<' => {
            after.is_ascii_alphabetic()
                || matches!(after, '/' | '?')
                || (!matches!(after, ' ' | '!') && whole.last_angle > Some(at) && is_address(tail))
        }
        b'&' => {
            let name = tail.strip_prefix('#').unwrap_or(tail);
            let length = name.bytes().take(32).take_while(u8::is_ascii_alphanumeric).count();
            length > 0 && name[length..].starts_with(';')
        }
        _ => true,
    }
}

fn starts_line(bytes: &[u8], at: usize) -> bool {
    at == 0 || bytes[at - 1] == BREAK
}

/// Whether text after `<` could be the start of a mail address.
fn is_address(tail: &str) -> bool {
    tail.bytes().take_while(|byte| !matches!(byte, b' ' | b'<' | b'>')).any(|byte| byte == b'@')
}

/// The offset of the character that would make this line something other than a paragraph's.
pub fn block_marker(rest: &str) -> Option<usize> {
    let line = &rest.as_bytes()[..memchr(BREAK, rest.as_bytes()).unwrap_or(rest.len())];
    let run = |test: fn(&u8) -> bool| line.iter().take_while(|byte| test(byte)).count();
    let ends_word = |at: usize| matches!(line.get(at), None | Some(b' '));
    let is_rule = || run(|byte| b"-=_|: ".contains(byte)) == line.len();
    match *line.first()? {
        b'>' => Some(0),
        b'#' => ends_word(run(|&byte| byte == b'#')).then_some(0),
        b'+' => ends_word(1).then_some(0),
        b'-' => (ends_word(1) || is_rule()).then_some(0),
        b'=' | b'_' | b'|' | b':' if is_rule() => Some(0),
        b'*' => (ends_word(1) || run(|byte| b"* ".contains(byte)) == line.len()).then_some(0),
        b'~' => line.starts_with(b"~~~").then_some(0),
        // A task's box, or a link definition.
        b'[' => (matches!(line, [_, b' ' | b'x' | b'X', b']', ..]) || defines_link(rest)).then_some(0),
        b'0'..=b'9' => {
            let digits = run(u8::is_ascii_digit);
            (digits < 10 && matches!(line.get(digits), Some(b'.' | b')')) && ends_word(digits + 1)).then_some(digits)
        }
        _ => None,
    }
}

/// A label has at most 999 characters, of at most four bytes.
fn defines_link(rest: &str) -> bool {
    let bytes = rest.as_bytes();
    memchr(b']', &bytes[..bytes.len().min(4000)]).is_some_and(|end| bytes.get(end + 1) == Some(&b':'))
}

fn push_code_span(out: &mut String, code: &str) {
    let code = code.replace([char::from(CODE_OPEN), char::from(CODE_CLOSE)], "");
    let ticks = "`".repeat(longest_backtick_run(&code) + 1);
    let pad = if code.starts_with('`') || code.ends_with('`') { " " } else { "" };
    out.extend([&ticks, pad, &code, pad, &ticks]);
}

pub fn longest_backtick_run(code: &str) -> usize {
    let mut longest = 0;
    let mut run = 0;
    let mut next = 0;
    for at in memchr_iter(b'`', code.as_bytes()) {
        run = if at == next { run + 1 } else { 1 };
        longest = longest.max(run);
        next = at + 1;
    }
    longest
}
