//! Bytes to text, as a browser does it: by the byte order mark, the header, the document's own word, or detection.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use html::dom::Dom;
use url::Url;

use crate::body::START_BYTES;

/// How much of a body that is not UTF-8 is searched for a late declaration, or shown to the detector.
const MAX_SAMPLE_BYTES: usize = 1 << 20;

/// Where a format can name its own encoding.
#[derive(Clone, Copy)]
pub enum Declaration {
    None,
    HtmlMeta,
    XmlProlog,
}

pub fn decode<'a>(body: &'a [u8], content_type: Option<&str>, declaration: Declaration, url: &Url) -> Cow<'a, str> {
    let encoding = Encoding::for_bom(body)
        .map(|(encoding, _)| encoding)
        .or_else(|| labelled(content_type?, "charset"))
        .or_else(|| declaration.find(first(body, START_BYTES)))
        .or_else(|| is_mostly_utf8(body).then_some(UTF_8))
        .or_else(|| declaration.find(first(body, MAX_SAMPLE_BYTES)))
        .unwrap_or_else(|| detect(body, url));
    encoding.decode(body).0
}

impl Declaration {
    fn find(self, start: &[u8]) -> Option<&'static Encoding> {
        let text = || String::from_utf8_lossy(start);
        let encoding = match self {
            Self::None => None,
            Self::HtmlMeta => in_meta(&text()),
            Self::XmlProlog => labelled(text().trim_start().strip_prefix("<?xml")?.split_once("?>")?.0, "encoding"),
        };
        // A declaration that could be read as ASCII cannot be right about being UTF-16.
        encoding.map(Encoding::output_encoding)
    }
}

/// The detector rules UTF-8 out at the first stray byte. Text in another encoding has more invalid sequences than
/// valid ones, so twice as many valid ones are UTF-8 with damage.
fn is_mostly_utf8(body: &[u8]) -> bool {
    if Encoding::utf8_valid_up_to(body) == body.len() {
        return true;
    }
    let mut valid = 0;
    let mut invalid = 0;
    for chunk in body.utf8_chunks() {
        valid += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    valid >= 2 * invalid
}

fn detect(body: &[u8], url: &Url) -> &'static Encoding {
    let sample = first(body, Encoding::ascii_valid_up_to(body) + MAX_SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() == body.len());
    // The detector panics unless the top-level domain is in lower-case ASCII.
    let top_level = url.domain().and_then(|domain| domain.rsplit('.').next()).map(str::to_ascii_lowercase);
    detector.guess(top_level.as_deref().filter(|name| name.is_ascii()).map(str::as_bytes), Utf8Detection::Deny)
}

fn first(body: &[u8], length: usize) -> &[u8] {
    &body[..body.len().min(length)]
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
