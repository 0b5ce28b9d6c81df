//! A draft is running text whose markup is still written as control characters.
//!
//! Those never come from a page (see [`is_invisible`]), so a draft always tells page text from markup. Whether a
//! character needs a backslash, and whether emphasis will parse, both depend on what follows: they are decided once
//! the draft is whole.

use crate::text::is_ideograph;

pub const STRONG_OPEN: u8 = 0x01;
pub const STRONG_CLOSE: u8 = 0x02;
pub const EM_OPEN: u8 = 0x03;
pub const EM_CLOSE: u8 = 0x04;
pub const STRIKE_OPEN: u8 = 0x05;
pub const STRIKE_CLOSE: u8 = 0x06;
pub const BREAK: u8 = b'\n';
/// Finished Markdown stands between these two. It begins and ends with punctuation.
pub const RAW_OPEN: u8 = 0x0e;
pub const RAW_CLOSE: u8 = 0x0f;
pub const LINK_OPEN: u8 = 0x10;
pub const LINK_CLOSE: u8 = 0x11;
pub const CODE_OPEN: u8 = 0x12;
pub const CODE_CLOSE: u8 = 0x13;

/// Characters that show nothing, or that could steer a terminal or hide words from the person beside the model:
/// controls, private use, and Unicode's default-ignorable code points.
pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !c.is_whitespace())
        || matches!(c,
            '\u{ad}' | '\u{34f}' | '\u{200b}' | '\u{feff}' // hints for line breaking and sorting
            | '\u{200c}' | '\u{200d}' // joiners
            | '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' // bidirectional marks and overrides
            | '\u{2060}'..='\u{206f}' // invisible operators, bidirectional isolates
            | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' | '\u{17b4}' | '\u{17b5}' // fillers
            | '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0f}' // variation selectors
            | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' // format controls
            | '\u{e000}'..='\u{f8ff}' | '\u{f0000}'.. // private use: icon fonts
            | '\u{e0000}'..='\u{e0fff}' // tags, and more variation selectors
        )
}

/// Whether `c` is kept after the text `before`: it is visible, or it shapes the letter or emoji that it follows.
/// Only one such mark is kept in a row, as a run of them can spell a message.
pub fn is_kept(before: &str, c: char) -> bool {
    if !is_invisible(c) {
        return true;
    }
    let Some(base) = before.chars().next_back() else { return false };
    let is_symbol =
        matches!(base, '©' | '®' | '\u{203c}' | '\u{2049}' | '\u{2100}'..='\u{3299}' | '\u{1f000}'..='\u{1faff}');
    // Arabic, the scripts of India and their neighbours, Myanmar, Khmer and Mongolian.
    let is_joining = matches!(base, '\u{600}'..='\u{109f}' | '\u{1780}'..='\u{18af}' | '\u{fb50}'..='\u{fdff}');
    match c {
        '\u{200d}' if base == '\u{fe0f}' => true,
        _ if is_invisible(base) => false,
        '\u{200d}' => is_joining || is_symbol,
        '\u{200c}' | '\u{180b}'..='\u{180f}' => is_joining,
        '\u{fe0e}' | '\u{fe0f}' => is_symbol || matches!(base, '0'..='9' | '#' | '*'),
        '\u{fe00}'..='\u{fe02}' | '\u{e0100}'..='\u{e011f}' => is_ideograph(base),
        _ => false,
    }
}

/// Appends the characters of `text` that are kept.
pub fn push_visible(out: &mut String, text: &str) {
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return out.push_str(text);
    }
    for c in text.chars() {
        if is_kept(out, c) {
            out.push(c);
        }
    }
}

/// Text whose layout matters, with `\n` for every kind of line ending and nothing invisible.
pub fn push_verbatim(out: &mut String, text: &str) {
    let mut rest = text;
    while let Some(at) = rest.bytes().position(|byte| !matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
        out.push_str(&rest[..at]);
        let mut chars = rest[at..].chars();
        match chars.next() {
            Some('\r') if chars.as_str().starts_with('\n') => {}
            Some('\r' | '\x0b' | '\x0c' | '\u{85}') => out.push('\n'),
            Some('\u{a0}') => out.push(' '),
            Some(c) if is_kept(out, c) => out.push(c),
            _ => {}
        }
        rest = chars.as_str();
    }
    out.push_str(rest);
}

/// Text on one line, as a browser would show it.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        push_visible(&mut line, word);
        if !line.is_empty() && !line.ends_with(' ') {
            line.push(' ');
        }
    }
    line.pop();
    line
}
