//! Masking secrets in a page that repeats them, however it has escaped them.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

const MASK: &[u8] = b"REDACTED";
/// A token in a URL, in JSON, in an HTML attribute has been escaped three times.
const MAX_ESCAPE_LAYERS: usize = 3;
/// `&#x0010FFFF;` and `&DiacriticalGrave;` fit.
const MAX_REFERENCE_BYTES: usize = 20;
/// The names that HTML escapers give to ASCII punctuation, each followed by its character.
const NAMED_REFERENCES: &str = "amp& lt< gt> quot\" apos' sol/ bsol\\ plus+ equals= colon: semi; comma, period. \
    lowbar_ percnt% num# dollar$ commat@ excl! quest? ast* vert| lpar( rpar) lbrack[ rsqb] lbrace{ rcub} grave`";

pub struct Secrets(AhoCorasick);

impl Secrets {
    pub(crate) fn new(values: Vec<String>) -> Option<Self> {
        if values.is_empty() {
            return None;
        }
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values);
        Some(Self(finder.expect("a session is far below the automaton's limits")))
    }

    /// `None` if the text holds no secret.
    pub fn mask_text(&self, text: &str) -> Option<String> {
        let masked = self.mask(text.as_bytes())?;
        Some(String::from_utf8_lossy(&masked).into_owned())
    }

    pub(crate) fn mask(&self, text: &[u8]) -> Option<Vec<u8>> {
        let mut found = self.find(text, MAX_ESCAPE_LAYERS);
        if found.is_empty() {
            return None;
        }
        found.sort_by_key(|range| range.start);
        let mut masked = Vec::with_capacity(text.len());
        let mut copied = 0;
        for range in found {
            if range.start >= copied {
                masked.extend_from_slice(&text[copied..range.start]);
                masked.extend_from_slice(MASK);
            }
            copied = copied.max(range.end);
        }
        masked.extend_from_slice(&text[copied..]);
        Some(masked)
    }

    fn find(&self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let mut found: Vec<_> = self.0.find_iter(text).map(|secret| secret.range()).collect();
        if layers > 0 {
            let plain = Unescaped::of(text);
            if !plain.escape_ends.is_empty() {
                let inner = self.find(&plain.text, layers - 1);
                found.extend(inner.into_iter().map(|range| plain.source_of(range.start)..plain.source_of(range.end)));
            }
        }
        found
    }
}

/// A text with one layer of percent, HTML and backslash escapes undone.
struct Unescaped {
    text: Vec<u8>,
    /// Where each escape ends: in `text`, and in the source.
    escape_ends: Vec<(usize, usize)>,
}

impl Unescaped {
    fn of(source: &[u8]) -> Self {
        let mut text = Vec::with_capacity(source.len());
        let mut escape_ends = Vec::new();
        let mut at = 0;
        while at < source.len() {
            let rest = &source[at..];
            let escape = match rest[0] {
                b'%' => hex_escape(rest, 1..3),
                b'\\' => backslash_escape(rest),
                b'&' => character_reference(rest),
                _ => None,
            };
            let (byte, length) = escape.unwrap_or((rest[0], 1));
            text.push(byte);
            at += length;
            if escape.is_some() {
                escape_ends.push((text.len(), at));
            }
        }
        Self { text, escape_ends }
    }

    /// Where a position in `text` lies in the source.
    fn source_of(&self, position: usize) -> usize {
        let passed = self.escape_ends.partition_point(|&(end, _)| end <= position);
        let (end, source_end) = self.escape_ends[..passed].last().unwrap_or(&(0, 0));
        source_end + position - end
    }
}

/// Like the two below, this gives the byte that an escape stands for, and the escape's length.
fn hex_escape(escape: &[u8], digits: Range<usize>) -> Option<(u8, usize)> {
    let length = digits.end;
    let digits = str::from_utf8(escape.get(digits)?).ok()?;
    let byte = u8::from_str_radix(digits, 16).ok()?;
    Some((byte, length))
}

fn backslash_escape(escape: &[u8]) -> Option<(u8, usize)> {
    match *escape.get(1)? {
        b'u' => hex_escape(escape, 2..6),
        b'x' => hex_escape(escape, 2..4),
        byte if byte.is_ascii_punctuation() => Some((byte, 2)),
        _ => None,
    }
}

fn character_reference(escape: &[u8]) -> Option<(u8, usize)> {
    let end = escape.iter().take(MAX_REFERENCE_BYTES).position(|&byte| byte == b';')?;
    let name = str::from_utf8(&escape[1..end]).ok()?;
    let byte = if let Some(digits) = name.strip_prefix("#x").or(name.strip_prefix("#X")) {
        u8::from_str_radix(digits, 16).ok()?
    } else if let Some(digits) = name.strip_prefix('#') {
        digits.parse().ok()?
    } else {
        let entry = NAMED_REFERENCES.split(' ').find(|entry| entry[..entry.len() - 1] == *name)?;
        entry.bytes().next_back()?
    };
    Some((byte, end + 1))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn escaped(text: &str, style: usize) -> String {
        let escape = |byte: u8| match style {
            _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
            0 => format!("%{byte:02X}"),
            1 => format!("&#x{byte:x};"),
            2 => format!("&#{byte};"),
            3 => format!("\\u{byte:04x}"),
            _ => format!("\\{}", char::from(byte)),
        };
        text.bytes().map(escape).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_secret_is_masked_in_any_escaping_and_nothing_else_changes(
            secret in "[a-z0-9/+=_-]{12}",
            styles in prop::collection::vec(0..5_usize, 0..=MAX_ESCAPE_LAYERS),
        ) {
            let written = styles.iter().fold(secret.clone(), |text, &style| escaped(&text, style));
            let masked = Secrets::new(vec![secret]).unwrap().mask_text(&format!("é &amp; 5%25 {written} \\/ &"));
            prop_assert_eq!(masked.as_deref(), Some("é &amp; 5%25 REDACTED \\/ &"));
        }
    }
}
