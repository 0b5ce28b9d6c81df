//! Where links and images lead: absolute, safe to follow, and fit to stand between parentheses.

use url::{Position, Url};

const SCHEMES: [&str; 5] = ["http", "https", "mailto", "tel", "ftp"];

/// A long base address would multiply a page of short links, so a page's absolute addresses end at this many bytes.
pub const MAX_ADDRESS_BYTES: usize = 32 << 20;

/// The destination to write for `href`, or `None` if it leads nowhere that a reader could go.
pub fn destination(base: &Url, href: &str) -> Option<String> {
    let href = href.trim_ascii();
    if href.is_empty() || href == "#" {
        return None;
    }
    if let Some(plain) = without_parsing(base, href) {
        return Some(plain);
    }
    let url = base.join(href).ok()?;
    (SCHEMES.contains(&url.scheme()) || url.scheme() == base.scheme()).then(|| enclosable(url.as_str()))
}

/// Most links are already normal, or lack only their origin; parsing them all would cost more than the rendering.
fn without_parsing(base: &Url, href: &str) -> Option<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-_.?=&#%+,~:@".contains(&byte);
    if !href.bytes().all(is_plain) || href.contains("/.") || href.contains("%2") {
        return None;
    }
    if let Some(rest) = href.strip_prefix("https://") {
        let (host, _) = rest.split_once('/')?;
        let is_name = host.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
        let ends_in_word = host.rsplit('.').next()?.starts_with(|c: char| c.is_ascii_lowercase());
        return (is_name && ends_in_word && !host.contains("xn--")).then(|| href.to_owned());
    }
    let from_root = href.starts_with('/') && !href.starts_with("//") && base.scheme().starts_with("http");
    from_root.then(|| [&base[..Position::BeforePath], href].concat())
}

fn enclosable(url: &str) -> String {
    let mut depth = 0;
    let balanced = url.bytes().all(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        (0..3).contains(&depth)
    }) && depth == 0;
    let mut safe = String::with_capacity(url.len());
    for (at, c) in url.char_indices() {
        match c {
            '(' | ')' if balanced => safe.push(c),
            '\0'..=' ' | '\x7f' | '(' | ')' | '<' | '>' | '\\' | '`' | '|' => {
                safe.push_str(&format!("%{:02X}", u32::from(c)));
            }
            // `&copy;` would be read as one character.
            '&' if url[at + 1..]
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#')
                .starts_with(';') =>
            {
                safe.push_str("&amp;");
            }
            _ => safe.push(c),
        }
    }
    safe
}
