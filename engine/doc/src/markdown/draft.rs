//! A draft is running text whose markup is still written as control characters.
//!
//! Those never come from a page (see [`is_invisible`]), so a draft always tells page text from markup. Whether a
//! character needs a backslash, and whether emphasis will parse, both depend on what follows: they are decided once
//! the draft is whole.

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

/// Characters that show nothing, or that could steer a terminal or hide words from the person beside the model.
pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !c.is_whitespace())
        || matches!(c,
            '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' // hints for line breaking
            | '\u{202a}'..='\u{202e}' // bidirectional embeddings and overrides
            | '\u{e000}'..='\u{f8ff}' // private use: icon fonts
            | '\u{e0000}'..='\u{e007f}' // tags
        )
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
            Some(c) if !is_invisible(c) => out.push(c),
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
        line.extend(word.chars().filter(|&c| !is_invisible(c)));
        if !line.is_empty() && !line.ends_with(' ') {
            line.push(' ');
        }
    }
    line.pop();
    line
}
