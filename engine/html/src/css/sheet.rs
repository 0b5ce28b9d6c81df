//! Cuts a style sheet into the rules that hold on a desktop's screen, without reading their selectors or declarations.
//!
//! Pages carry hundreds of kilobytes of CSS, of which a few rules matter. Tokenizing all of it would cost more than
//! parsing the HTML, so this looks only for braces, and for the strings and comments that may hold them.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3, memmem};

use super::media::is_for_screen;

/// Blocks that are nested deeper are not read.
const MAX_DEPTH: usize = 16;
/// A nested rule repeats the selectors around it. A sheet is given up once they add up to this many times its size.
const MAX_EXPANSION: usize = 16;

/// What the declarations in a block apply to.
#[derive(Clone, Default)]
pub struct Scope<'a> {
    /// With those of the rules around it. Empty outside any rule.
    pub selectors: Cow<'a, str>,
    /// Whether it is in a `@layer`, and so yields to every rule that is not.
    pub is_layered: bool,
    /// Whether it is in a `@container` query, which only a layout can settle.
    pub is_uncertain: bool,
}

/// Calls `each` with each run of declarations, in order.
pub fn rules(sheet: &str, mut each: impl FnMut(&Scope, &str)) {
    let mut scopes = vec![Scope::default()];
    let mut skipped_depth = 0;
    let mut room = MAX_EXPANSION * sheet.len();
    let mut start = 0;
    for end in Braces::new(sheet).chain([sheet.len()]) {
        let text = &sheet[start..end];
        start = end + 1;
        let opens = sheet.as_bytes().get(end) == Some(&b'{');
        if skipped_depth > 0 {
            skipped_depth += if opens { 1 } else { -1 };
            continue;
        }
        let scope = &scopes[scopes.len() - 1];
        let (declarations, opening) = match (scope.selectors.is_empty(), opens) {
            (true, _) => ("", text),
            (false, true) => text.rsplit_once(';').unwrap_or(("", text)),
            (false, false) => (text, ""),
        };
        let Some(room_left) = room.checked_sub(scope.repeated_bytes(opening)) else { return };
        room = room_left;
        if !declarations.is_empty() {
            each(scope, declarations);
        }
        if opens {
            match scope.enter(prelude(opening)) {
                Some(inner) if scopes.len() <= MAX_DEPTH => scopes.push(inner),
                _ => skipped_depth = 1,
            }
        } else if scopes.len() > 1 {
            scopes.pop();
        }
    }
}

impl<'a> Scope<'a> {
    /// The scope of the block that `prelude` opens, if that is in force.
    fn enter(&self, prelude: &'a str) -> Option<Self> {
        if let Some(at_rule) = prelude.strip_prefix('@') {
            return self.enter_group(at_rule);
        }
        if prelude.is_empty() {
            return None;
        }
        let selectors = if self.selectors.is_empty() { prelude.into() } else { self.resolve(prelude).into() };
        Some(Self { selectors, ..*self })
    }

    fn enter_group(&self, at_rule: &str) -> Option<Self> {
        let name_end = at_rule.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(at_rule.len());
        let (name, condition) = at_rule.split_at(name_end);
        match &*name.to_ascii_lowercase() {
            "media" if is_for_screen(condition) => Some(self.clone()),
            "supports" if !condition.contains("not") => Some(self.clone()),
            "layer" => Some(Self { is_layered: true, ..self.clone() }),
            "container" => Some(Self { is_uncertain: true, ..self.clone() }),
            _ => None,
        }
    }

    /// In `.menu`, the list `&.open, li` is `.menu.open,.menu li`.
    fn resolve(&self, nested: &str) -> String {
        let outer = &*self.selectors;
        let outer = if outer.contains(',') { format!(":is({outer})") } else { outer.to_owned() };
        let resolve =
            |inner: &str| if inner.contains('&') { inner.replace('&', &outer) } else { format!("{outer} {inner}") };
        selectors(nested).map(resolve).collect::<Vec<_>>().join(",")
    }

    /// About the most that [`Self::resolve`] adds to `nested`.
    fn repeated_bytes(&self, nested: &str) -> usize {
        match self.selectors.len() {
            0 => 0,
            bytes => bytes * (1 + nested.matches(['&', ',']).count()),
        }
    }
}

/// What stands before a brace, less the comments and statements such as `@import` that precede it.
fn prelude(text: &str) -> &str {
    let mut rest = text.trim_ascii();
    loop {
        let skipped = match rest.as_bytes() {
            [b'/', b'*', ..] => rest[2..].split_once("*/").map(|(_, after)| after),
            [b'@', ..] => rest.rsplit_once(';').map(|(_, after)| after),
            _ => rest.strip_prefix("<!--"),
        };
        match skipped {
            Some(after) => rest = after.trim_ascii_start(),
            None => return rest,
        }
    }
}

/// The places of the braces that are outside strings and comments.
struct Braces<'a> {
    css: &'a [u8],
    from: usize,
    /// The next quote, or the star that may open a comment.
    aside: usize,
}

impl<'a> Braces<'a> {
    fn new(css: &'a str) -> Self {
        let mut braces = Self { css: css.as_bytes(), from: 0, aside: 0 };
        braces.skip_to(0);
        braces
    }

    fn skip_to(&mut self, place: usize) {
        self.from = place.min(self.css.len());
        let found = memchr3(b'"', b'\'', b'*', &self.css[self.from..]);
        self.aside = found.map_or(self.css.len(), |offset| self.from + offset);
    }

    /// The length of what follows `self.aside` in its string or comment. A string also ends with its line.
    fn aside_length(&self) -> usize {
        let rest = &self.css[self.aside + 1..];
        match (self.css[..self.aside].last(), self.css[self.aside]) {
            (Some(b'/'), b'*') => memmem::find(rest, b"*/").map_or(rest.len(), |end| end + 2),
            (Some(b'\\'), _) | (_, b'*') => 0,
            (_, quote) => {
                let mut length = 0;
                while let Some(offset) = rest.get(length..).and_then(|tail| memchr3(quote, b'\n', b'\\', tail)) {
                    length += offset + 1;
                    if rest[length - 1] != b'\\' {
                        return length;
                    }
                    length += 1;
                }
                rest.len()
            }
        }
    }
}

impl Iterator for Braces<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        loop {
            if let Some(offset) = memchr2(b'{', b'}', &self.css[self.from..self.aside]) {
                self.from += offset + 1;
                return Some(self.from - 1);
            }
            if self.aside == self.css.len() {
                return None;
            }
            self.skip_to(self.aside + 1 + self.aside_length());
        }
    }
}

/// The selectors of a list.
pub fn selectors(list: &str) -> impl Iterator<Item = &str> {
    let has_groups = memchr2(b'(', b'[', list.as_bytes()).is_some();
    let mut rest = Some(list);
    std::iter::from_fn(move || {
        let list = rest?;
        let comma = match has_groups {
            true => parts(list).take_while(|&part| part != ",").map(str::len).sum(),
            false => memchr(b',', list.as_bytes()).unwrap_or(list.len()),
        };
        rest = list.get(comma + 1..);
        Some(list[..comma].trim_ascii())
    })
}

/// The pieces of a selector, which add up to it: `li`, `.open`, `#top`, `[href]`, `:not(.a)`, and single other bytes.
pub fn parts(selector: &str) -> impl Iterator<Item = &str> {
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | 0x80..);
    let mut rest = selector;
    std::iter::from_fn(move || {
        let bytes = rest.as_bytes();
        let first = *bytes.first()?;
        let mut length = 1;
        let mut depth = usize::from(first == b'[');
        let goes_on = is_name(first) || matches!(first, b'.' | b'#' | b':' | b'[');
        while goes_on && let Some(&byte) = bytes.get(length) {
            match byte {
                b'\\' => length += 1,
                b'(' => depth += 1,
                b'[' if depth > 0 => depth += 1,
                b')' | b']' if depth == 1 => {
                    length += 1;
                    break;
                }
                b')' | b']' if depth > 0 => depth -= 1,
                _ if depth > 0 || is_name(byte) => {}
                _ => break,
            }
            length += 1;
        }
        let part;
        (part, rest) = rest.split_at(rest.ceil_char_boundary(length));
        Some(part)
    })
}
