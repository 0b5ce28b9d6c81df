//! Large JSON, laid out so that a cut never parts a value from its record.
//!
//! A record that is short enough is one line. A longer one is a section, headed by its path. No token changes.

use doc::Block;
use doc::markdown::compose;

const MAX_RECORD_BYTES: usize = 1000;
/// A longer member of a long object has its own heading, since focus takes a short block whole or not at all.
const MAX_MEMBER_BYTES: usize = 300;
/// Plain values of an array share a line until it is this long.
const MAX_LINE_BYTES: usize = 200;
/// As deep as headings go.
const MAX_DEPTH: u8 = 6;
/// Of a key or a name in a heading.
const MAX_LABEL_CHARS: usize = 100;
/// The members that say which record this is, best first.
const NAMING_KEYS: [&str; 5] = ["\"name\"", "\"title\"", "\"id\"", "\"key\"", "\"url\""];

/// `json` is valid, and has no white space between its tokens.
pub fn blocks(json: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    write(json, "", 0, &mut blocks);
    blocks
}

fn write(value: &str, path: &str, depth: u8, blocks: &mut Vec<Block>) {
    let is_longer = |value: &str, bytes| depth < MAX_DEPTH && value.len() > bytes && value.starts_with(['{', '[']);
    let is_section = |value: &str| is_longer(value, MAX_RECORD_BYTES);
    let heading = |text: &str| compose::plain_heading(depth + 1, text);
    if value.len() <= MAX_RECORD_BYTES || !value.starts_with(['{', '[']) {
        blocks.extend(compose::code("json", value));
    } else if value.starts_with('{') {
        let (sections, short): (Vec<_>, Vec<_>) =
            members(value).partition(|member| is_longer(key_and_value(member).1, MAX_MEMBER_BYTES));
        blocks.extend(code('{', &short, '}'));
        for (key, value) in sections.into_iter().map(key_and_value) {
            let path = member_path(path, key);
            blocks.push(heading(&path));
            write(value, &path, depth + 1, blocks);
        }
    } else {
        let items: Vec<_> = members(value).collect();
        let mut index = 0;
        for run in items.chunk_by(|item, next| !is_section(item) && !is_section(next)) {
            if is_section(run[0]) {
                let path = format!("{path}[{index}]");
                blocks.push(heading(&format!("{path} {}", name(run[0]).unwrap_or_default())));
                write(run[0], &path, depth + 1, blocks);
            } else {
                if run.len() < items.len() {
                    blocks.push(heading(&format!("{path}[{index}:{}]", index + run.len())));
                }
                blocks.extend(code('[', run, ']'));
            }
            index += run.len();
        }
    }
}

fn code(open: char, members: &[&str], close: char) -> Option<Block> {
    let mut text = String::from(open);
    let mut line_start = 0;
    for (index, member) in members.iter().enumerate() {
        let is_plain = open == '[' && !member.starts_with(['{', '[']);
        if index > 0 {
            text.push(',');
        }
        if index == 0 || !is_plain || text.len() - line_start > MAX_LINE_BYTES {
            text.push('\n');
            line_start = text.len();
        }
        text.push_str(member);
    }
    text.extend(['\n', close]);
    if members.is_empty() { None } else { compose::code("json", &text) }
}

/// Each byte's offset, and whether it is part of a string.
pub fn in_strings(json: &str) -> impl Iterator<Item = (usize, bool)> {
    let mut in_string = false;
    let mut is_escaped = false;
    json.bytes().enumerate().map(move |(at, byte)| {
        let is_quote = byte == b'"' && !is_escaped;
        in_string ^= is_quote;
        is_escaped = byte == b'\\' && !is_escaped;
        (at, in_string || is_quote)
    })
}

/// Of an object or an array.
fn members(container: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let ends = in_strings(container).filter(move |&(at, in_string)| {
        let byte = if in_string { b'"' } else { container.as_bytes()[at] };
        depth += i32::from(matches!(byte, b'{' | b'[')) - i32::from(matches!(byte, b'}' | b']'));
        depth == 0 || (depth == 1 && byte == b',')
    });
    let members = ends.scan(1, |start, (end, _)| Some(&container[std::mem::replace(start, end + 1)..end]));
    members.filter(|member| !member.is_empty())
}

fn key_and_value(member: &str) -> (&str, &str) {
    let colon = in_strings(member).find(|&(_, in_string)| !in_string).map_or(0, |(at, _)| at);
    (&member[..colon], &member[colon + 1..])
}

/// Such as `.paths["/pets"].get`.
fn member_path(path: &str, key: &str) -> String {
    let name = label(key);
    if name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        format!("{path}.{name}")
    } else {
        format!("{path}[\"{name}\"]")
    }
}

fn name(record: &str) -> Option<String> {
    if !record.starts_with('{') {
        return None;
    }
    let plain: Vec<_> =
        members(record).map(key_and_value).filter(|(_, value)| !value.starts_with(['{', '[', 'n'])).collect();
    NAMING_KEYS.iter().find_map(|wanted| plain.iter().find(|(key, _)| key == wanted)).map(|(_, value)| label(value))
}

fn label(token: &str) -> String {
    token.trim_matches('"').chars().take(MAX_LABEL_CHARS).collect()
}
