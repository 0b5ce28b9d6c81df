//! Undoes a CDN's masking of e-mail addresses, which also hits any other text with an `@`, such as `react@19.0.0`.
//!
//! Cloudflare writes the text in hexadecimal: a key byte, then each byte XORed with it. A script puts it back.

const LINK_MARK: &str = "/cdn-cgi/l/email-protection#";

/// The text that a tag with these attributes stands for.
pub(super) fn text(attributes: &[(&str, &str)]) -> Option<String> {
    attributes.iter().find(|(name, _)| *name == "data-cfemail").and_then(|(_, hex)| unmask(hex))
}

/// The `mailto:` address that a link's target stands for.
pub(super) fn link(href: &str) -> Option<String> {
    let (page, hex) = href.split_at(memchr::memrchr(b'#', href.as_bytes())? + 1);
    if !page.ends_with(LINK_MARK) {
        return None;
    }
    let address = unmask(hex)?;
    Some(format!("mailto:{}", htmlize::unescape_attribute(address)))
}

fn unmask(hex: &str) -> Option<String> {
    let mut bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
    let key = bytes.next()??;
    String::from_utf8(bytes.map(|byte| Some(byte? ^ key)).collect::<Option<_>>()?).ok()
}
