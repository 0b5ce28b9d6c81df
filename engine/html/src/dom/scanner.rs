//! Cuts HTML into tags and text, as the HTML standard's tokenizer does.
//!
//! html5ever's own tokenizer takes input in pieces and so copies it a character at a time, which was half the cost
//! of reading a page. This one has the whole page, and hands out slices of it. A test holds the two equal.

use memchr::{memchr, memchr_iter, memmem};

/// The indentation between two of these tags never shows, and would be a node each time.
pub(super) const CONTAINERS: [&str; 3] = ["div", "li", "ul"];

pub(super) enum Piece<'a> {
    /// Its character references are not decoded yet.
    Text(&'a str),
    CData(&'a str),
    /// Its attributes are in [`Scanner::attributes`].
    Start {
        name: &'a str,
        self_closing: bool,
    },
    End {
        name: &'a str,
    },
    /// With its delimiters.
    Comment(&'a str),
    /// A doctype, or a tag so broken that it counts as a comment.
    Other,
}

pub(super) struct Scanner<'a> {
    rest: &'a str,
    /// The names and values of the last tag, as written.
    pub attributes: Vec<(&'a str, &'a str)>,
}

impl<'a> Scanner<'a> {
    pub fn new(html: &'a str) -> Self {
        Self { rest: html.trim_start_matches('\u{feff}'), attributes: Vec::new() }
    }

    /// `None` at the end, and for a tag that the end cuts short. CDATA exists only `in_foreign_content`.
    pub fn next(&mut self, in_foreign_content: impl Fn() -> bool) -> Option<Piece<'a>> {
        Some(match self.rest.as_bytes() {
            [] => return None,
            [b'<', letter, ..] if letter.is_ascii_alphabetic() => {
                let (name, self_closing) = self.tag(1)?;
                Piece::Start { name, self_closing }
            }
            [b'<', b'/', letter, ..] if letter.is_ascii_alphabetic() => Piece::End { name: self.tag(2)?.0 },
            [b'<', b'!', b'-', b'-', ..] => Piece::Comment(self.take(comment_length(self.rest.as_bytes()))),
            [b'<', b'!', rest @ ..] if rest.starts_with(b"[CDATA[") && in_foreign_content() => {
                self.take("<![CDATA[".len());
                Piece::CData(self.take_through("]]>"))
            }
            [b'<', b'!' | b'?', ..] | [b'<', b'/', _, ..] => {
                self.take_through(">");
                Piece::Other
            }
            [_, rest @ ..] => Piece::Text(self.take(1 + memchr(b'<', rest).unwrap_or(rest.len()))),
        })
    }

    /// Whether the text just taken is only the line break and indentation before a container's tag.
    pub fn indents_container(&self, text: &str) -> bool {
        let tag = self.rest.strip_prefix('<').map_or("", |tag| tag.strip_prefix('/').unwrap_or(tag));
        text.starts_with(['\n', '\r'])
            && CONTAINERS.iter().any(|name| names_tag(tag.as_bytes(), name))
            && text.trim_ascii_start().is_empty()
    }

    pub fn take_rest(&mut self) -> &'a str {
        self.take(self.rest.len())
    }

    /// The text up to the end tag of `name`. In a script, one between `<!-- <script>` and `-->` does not count.
    pub fn take_raw_text(&mut self, name: &str) -> &'a str {
        let text = self.rest.as_bytes();
        let mut comment_end = 0;
        let mut nested = false;
        for at in memchr_iter(b'<', text) {
            nested &= at < comment_end;
            match &text[at + 1..] {
                [b'/', rest @ ..] if names_tag(rest, name) && !std::mem::take(&mut nested) => return self.take(at),
                [b'!', b'-', b'-', ..] if name == "script" && at >= comment_end => {
                    comment_end = memmem::find(&text[at..], b"-->").map_or(text.len(), |offset| at + offset);
                }
                rest => nested |= at < comment_end && names_tag(rest, name),
            }
        }
        self.take_rest()
    }

    /// Skips the text and the end tag of an element just opened, if it holds nothing but text.
    pub fn skip_plain_element(&mut self, name: &str) -> bool {
        let tag = memchr(b'<', self.rest.as_bytes()).map_or("", |at| &self.rest[at..]);
        let is_plain = tag.strip_prefix("</").is_some_and(|tag| names_tag(tag.as_bytes(), name));
        if is_plain {
            self.rest = tag;
            self.take_through(">");
        }
        is_plain
    }

    /// The text of a `<title>` that comes next.
    pub fn peek_title(&self) -> Option<&'a str> {
        let (title, _) = self.rest.trim_ascii_start().strip_prefix("<title")?.split_once('<')?;
        title.split_once('>').map(|(_, text)| text)
    }

    /// Skips to the end tag of an `<svg>` just opened, unless another opens first or HTML may have begun.
    pub fn skip_drawing(&mut self) {
        let text = self.rest.as_bytes();
        let mut from = 0;
        while let Some(offset) = memchr(b'<', &text[from..]) {
            let at = from + offset;
            let rest = &text[at..];
            from = at
                + match rest {
                    [b'<', b'/', tag @ ..] if names_tag(tag, "svg") => {
                        self.take(at);
                        return;
                    }
                    [b'<', b'!', b'-', b'-', ..] => comment_length(rest),
                    _ if rest.starts_with(b"<![CDATA[") => memmem::find(rest, b"]]>").unwrap_or(rest.len()),
                    _ if ends_drawing(&rest[1..]) => return,
                    _ => 1,
                };
        }
    }

    /// Reads a tag whose name starts at `start`: its name, and whether it closes itself.
    fn tag(&mut self, start: usize) -> Option<(&'a str, bool)> {
        let html = self.rest;
        let bytes = html.as_bytes();
        let until =
            |from: usize, classes| Some(from + bytes.get(from..)?.iter().position(|&byte| is_any_of(classes, byte))?);
        let past =
            |from: usize, classes| Some(from + bytes.get(from..)?.iter().position(|&byte| !is_any_of(classes, byte))?);
        let mut at = until(start, NAME_END)?;
        let name = &html[start..at];
        self.attributes.clear();
        loop {
            let next = past(at, SLASH | SPACE)?;
            if bytes[next] == b'>' {
                self.take(next + 1);
                return Some((name, next > at && bytes[next - 1] == b'/'));
            }
            at = until(next + 1, NAME_END | EQUALS)?;
            let key = &html[next..at];
            let equals = past(at, SPACE)?;
            let mut value = "";
            if bytes[equals] == b'=' {
                let first = past(equals + 1, SPACE)?;
                if let quote @ (b'"' | b'\'') = bytes[first] {
                    at = first + 2 + memchr(quote, &bytes[first + 1..])?;
                    value = &html[first + 1..at - 1];
                } else {
                    at = until(first, TAG_END | SPACE)?;
                    value = &html[first..at];
                }
            }
            self.attributes.push((key, value));
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    /// Returns what stands before `end`, and takes `end` too.
    fn take_through(&mut self, end: &str) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        taken
    }
}

/// Bits of [`BYTE_CLASSES`].
const SPACE: u8 = 1;
const SLASH: u8 = 2;
const TAG_END: u8 = 4;
const EQUALS: u8 = 8;
const NAME_END: u8 = SPACE | SLASH | TAG_END;

/// One look-up for each byte of a tag, where comparing would take up to eight branches.
static BYTE_CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < u8::MAX {
        classes[byte as usize] = match byte {
            b'/' => SLASH,
            b'>' => TAG_END,
            b'=' => EQUALS,
            _ if byte.is_ascii_whitespace() => SPACE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

fn is_any_of(classes: u8, byte: u8) -> bool {
    BYTE_CLASSES[usize::from(byte)] & classes != 0
}

fn ends_name(byte: u8) -> bool {
    is_any_of(NAME_END, byte)
}

fn names_tag(text: &[u8], name: &str) -> bool {
    text.get(name.len()).is_some_and(|&byte| ends_name(byte))
        && text[..name.len()].eq_ignore_ascii_case(name.as_bytes())
}

/// Whether this start tag is another `<svg>`, or one at which the standard leaves foreign content.
fn ends_drawing(tag: &[u8]) -> bool {
    #[rustfmt::skip]
    const NAMES: [&str; 45] = [
        "svg", "b", "big", "blockquote", "body", "br", "center", "code", "dd", "div", "dl", "dt", "em", "embed", "h1",
        "h2", "h3", "h4", "h5", "h6", "head", "hr", "i", "img", "li", "listing", "menu", "meta", "nobr", "ol", "p", "pre",
        "ruby", "s", "small", "span", "strong", "strike", "sub", "sup", "table", "tt", "u", "ul", "var",
    ];
    let Some(length) = tag.iter().take("blockquote>".len()).position(|&byte| ends_name(byte)) else { return false };
    NAMES.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(&tag[..length]))
}

/// `<!-->` is a whole comment, and `--!>` ends one too.
fn comment_length(text: &[u8]) -> usize {
    let ends_here = |&at: &usize| text[..at].ends_with(b"--") || (at >= 7 && text[..at].ends_with(b"--!"));
    memchr_iter(b'>', text).find(ends_here).map_or(text.len(), |at| at + 1)
}
