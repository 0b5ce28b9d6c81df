//! As much of JSX and JavaScript as it takes to read a component's attributes. Nothing is evaluated.

/// How far along a line a closing tag or a backtick is looked for.
pub const MAX_LINE_BYTES: usize = 4096;
/// Data that nests deeper than this is left as its source.
const MAX_NESTING: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TagKind {
    Opening,
    Closing,
    Empty,
}

pub struct Tag<'a> {
    pub name: &'a str,
    pub kind: TagKind,
    pub attributes: Fields<'a>,
}

pub type Fields<'a> = Vec<(&'a str, Value<'a>)>;

pub enum Value<'a> {
    Text(String),
    /// A number, `true`, or any expression, as it is written.
    Source(&'a str),
    List(Vec<Value<'a>>),
    Object(Fields<'a>),
}

/// What looked like a tag, a comment or a statement is none.
pub struct Broken {
    /// How much of the text was left when that was found out.
    pub unread_bytes: usize,
}

const ENDLESS: Broken = Broken { unread_bytes: 0 };

/// The name that `text` starts with.
pub fn name(text: &str) -> &str {
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '.' | '_' | '-' | '$');
    &text[..text.find(ends_name).unwrap_or(text.len())]
}

/// The tag that `text` starts with, and its length.
pub fn tag(text: &str) -> Result<(Tag<'_>, usize), Broken> {
    let is_closing = text.starts_with("</");
    let mut rest = text.trim_start_matches(['<', '/']);
    let mut tag = Tag { name: name(rest), kind: TagKind::Opening, attributes: Vec::new() };
    rest = &rest[tag.name.len()..];
    loop {
        rest = rest.trim_start();
        if let Some(after) = rest.strip_prefix("/>") {
            return Ok((Tag { kind: TagKind::Empty, ..tag }, text.len() - after.len()));
        }
        if let Some(after) = rest.strip_prefix('>') {
            let kind = if is_closing { TagKind::Closing } else { TagKind::Opening };
            return Ok((Tag { kind, ..tag }, text.len() - after.len()));
        }
        if rest.starts_with('{') {
            rest = &rest[bracketed_length(rest).ok_or(ENDLESS)?..];
            continue;
        }
        let key = &rest[..rest.find(|c: char| c.is_whitespace() || "=/<>{\"',".contains(c)).unwrap_or(rest.len())];
        if key.is_empty() {
            return Err(Broken { unread_bytes: rest.len() });
        }
        rest = rest[key.len()..].trim_start();
        let Some(given) = rest.strip_prefix('=').map(str::trim_start) else {
            tag.attributes.push((key, Value::Source("true")));
            continue;
        };
        let (value, length) = match given.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                let end = given[1..].find(quote).ok_or(ENDLESS)? + 1;
                (Value::Text(htmlize::unescape(&given[1..end]).into_owned()), end + 1)
            }
            Some('{') => {
                let length = bracketed_length(given).ok_or(ENDLESS)?;
                (value(&given[1..length - 1], 0), length)
            }
            _ => return Err(Broken { unread_bytes: rest.len() }),
        };
        tag.attributes.push((key, value));
        rest = &given[length..];
    }
}

/// The length of the `{/* comment */}` that `text` starts with.
pub fn comment_length(text: &str) -> Result<usize, Broken> {
    Ok(text.find("*/}").ok_or(ENDLESS)? + "*/}".len())
}

/// The length of an import or export: up to the first line ending outside its brackets.
pub fn statement_length(text: &str) -> Result<usize, Broken> {
    let is_last = |&(at, byte): &(usize, u8)| byte == b'\n' || at + 1 == text.len();
    Ok(top_level(text).find(is_last).ok_or(ENDLESS)?.0 + 1)
}

fn value(source: &str, depth: usize) -> Value<'_> {
    let source = source.trim();
    let is_whole = |length: Option<usize>| length == Some(source.len());
    let inside = || &source[1..source.len() - 1];
    match source.bytes().next() {
        Some(b'"' | b'\'' | b'`') if is_whole(string_length(source)) => Value::Text(unescaped(inside())),
        Some(b'[') if depth < MAX_NESTING && is_whole(bracketed_length(source)) => {
            Value::List(items(inside()).map(|item| value(item, depth + 1)).collect())
        }
        Some(b'{') if depth < MAX_NESTING && is_whole(bracketed_length(source)) => {
            let field = |item| {
                let (key, source) = str::split_once(item, ':')?;
                Some((key.trim().trim_matches(['"', '\'']), value(source, depth + 1)))
            };
            Value::Object(items(inside()).filter_map(field).collect())
        }
        _ => Value::Source(source),
    }
}

/// The parts between commas that are outside brackets and strings.
fn items(source: &str) -> impl Iterator<Item = &str> {
    let commas = top_level(source).filter(|&(_, byte)| byte == b',').map(|(at, _)| at);
    let parts =
        commas.chain([source.len()]).scan(0, |start, end| Some(&source[std::mem::replace(start, end + 1)..end]));
    parts.filter(|part| !part.trim().is_empty())
}

fn bracketed_length(text: &str) -> Option<usize> {
    top_level(text).next().map(|(at, _)| at + 1)
}

/// The bytes that are outside all strings and brackets, with their offsets. A bracket that closes the last is one.
fn top_level(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let bytes = text.as_bytes();
    let mut depth = 0usize;
    let mut at = 0;
    std::iter::from_fn(move || {
        while let Some(&byte) = bytes.get(at) {
            at += 1;
            match byte {
                b'{' | b'[' | b'(' => depth += 1,
                b'}' | b']' | b')' => depth = depth.saturating_sub(1),
                b'\\' => at += 1,
                // After a letter it is an apostrophe, in the text of nested JSX.
                b'\'' if at > 1 && bytes[at - 2].is_ascii_alphanumeric() => {}
                b'"' | b'\'' | b'`' => at += string_length(&text[at - 1..]).map_or(0, |length| length - 1),
                _ => {}
            }
            if depth == 0 && byte != b'\\' {
                return Some((at - 1, byte));
            }
        }
        None
    })
}

/// Only a template may have several lines.
fn string_length(text: &str) -> Option<usize> {
    let quote = text.as_bytes()[0];
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'\n' if quote != b'`' => return None,
            _ if byte == quote => return Some(at + 1),
            _ => {}
        }
    }
    None
}

fn unescaped(string: &str) -> String {
    let mut text = String::with_capacity(string.len());
    let mut chars = string.chars();
    while let Some(c) = chars.next() {
        match if c == '\\' { chars.next() } else { None } {
            Some('n') => text.push('\n'),
            Some('t') => text.push('\t'),
            Some('u') => text.push_str("\\u"),
            escaped => text.push(escaped.unwrap_or(c)),
        }
    }
    text
}
