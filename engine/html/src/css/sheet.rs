//! Cuts a style sheet into the rules that hold on a desktop's screen, without reading their selectors or declarations.
//!
//! Pages carry hundreds of kilobytes of CSS, of which a few rules matter. Tokenizing all of it would cost more than
//! parsing the HTML, so this looks only for braces, and for the strings and comments that may hold them.

use memchr::{memchr, memchr2, memchr3, memmem};

use super::style::{pixels, without_comments};

const SCREEN_WIDTH_PX: f32 = 1280.0;

/// Calls `each` with the selectors and the declarations of each rule. Rules nested in another are not read.
pub fn rules<'a>(sheet: &'a str, mut each: impl FnMut(&'a str, &'a str)) {
    let mut braces = Braces::new(sheet);
    let mut start = 0;
    while let Some(brace) = braces.next() {
        let prelude = prelude(&sheet[start..brace]);
        start = brace + 1;
        if sheet.as_bytes()[brace] == b'}' || is_group_in_force(prelude) {
            continue;
        }
        let first = braces.next().unwrap_or(sheet.len());
        if !prelude.starts_with('@') {
            each(prelude, &sheet[start..first]);
        }
        let mut depth = 1;
        let mut last = first;
        while let Some(&byte) = sheet.as_bytes().get(last) {
            depth += if byte == b'{' { 1 } else { -1 };
            if depth == 0 {
                break;
            }
            last = braces.next().unwrap_or(sheet.len());
        }
        start = sheet.len().min(last + 1);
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

fn is_group_in_force(prelude: &str) -> bool {
    if !prelude.starts_with('@') {
        return false;
    }
    match prelude.strip_prefix("@media") {
        Some(queries) => is_for_screen(queries),
        None => prelude.starts_with("@layer") || (prelude.starts_with("@supports") && !prelude.contains("not")),
    }
}

/// Whether a list of media queries holds. One about anything but the medium and its width is taken not to.
pub fn is_for_screen(queries: &str) -> bool {
    let queries = without_comments(queries).to_ascii_lowercase().replace(' ', "");
    queries.split(',').any(|query| {
        let (query, is_negated) = query.trim().strip_prefix("not").map_or((query.trim(), false), |rest| (rest, true));
        let holds = query.split("and").try_fold(true, |all, condition| Some(all & holds(condition.trim())?));
        holds.is_some_and(|holds| holds != is_negated)
    })
}

fn holds(condition: &str) -> Option<bool> {
    let condition = condition.trim_start_matches("only").trim_matches(['(', ')']);
    let width = |prefixes: [&str; 3]| prefixes.iter().find_map(|prefix| pixels(condition.strip_prefix(prefix)?));
    match condition {
        "" | "all" | "screen" => Some(true),
        "print" => Some(false),
        _ => match width(["min-width:", "width>=", "width>"]) {
            Some(least) => Some(SCREEN_WIDTH_PX >= least),
            None => width(["max-width:", "width<=", "width<"]).map(|most| SCREEN_WIDTH_PX <= most),
        },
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
