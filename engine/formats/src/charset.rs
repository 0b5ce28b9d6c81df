//! Bytes to text, by the rules of the web: a byte order mark, then the header, then the document's own word.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::Format;
use html::dom::Dom;

/// How far into a body its format and encoding are looked for.
const START: usize = 4096;

pub fn decode<'a>(body: &'a [u8], content_type: Option<&str>, format: Format) -> Cow<'a, str> {
    let own = || match format {
        Format::Html => in_meta(&start(body)),
        Format::Xml => labelled(start(body).strip_prefix("<?xml")?.split_once("?>")?.0, "encoding"),
        _ => None,
    };
    // A declaration that could be read as ASCII cannot be right about being UTF-16.
    let declared =
        content_type.and_then(|header| labelled(header, "charset")).or_else(|| own().map(Encoding::output_encoding));
    let by_default =
        || if std::str::from_utf8(body).is_err_and(|error| error.error_len().is_some()) { WINDOWS_1252 } else { UTF_8 };
    declared.unwrap_or_else(by_default).decode(body).0
}

/// The first characters of a body, right at least in their ASCII.
pub fn start(body: &[u8]) -> String {
    UTF_8.decode(&body[..body.len().min(START)]).0.trim_start().to_owned()
}

fn in_meta(start: &str) -> Option<&'static Encoding> {
    let dom = Dom::parse(start);
    dom.elements("meta").find_map(|meta| match dom.attr(meta, "charset") {
        Some(label) => Encoding::for_label_no_replacement(label.as_bytes()),
        None => labelled(dom.attr(meta, "http-equiv").and(dom.attr(meta, "content"))?, "charset"),
    })
}

/// The encoding after `name=` in a list of parameters.
fn labelled(parameters: &str, name: &str) -> Option<&'static Encoding> {
    let parameters = parameters.to_ascii_lowercase();
    let value = parameters.split_once(name)?.1.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    Encoding::for_label_no_replacement(value.split([';', ',', ' ', '"', '\'']).next()?.as_bytes())
}
