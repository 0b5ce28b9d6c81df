//! Which format a body is in.

use url::Url;

use crate::PageError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Html,
    Markdown,
    Text,
    /// Text whose every character and line matters, in this language.
    Source(&'static str),
    Json,
    /// A feed, or any other XML.
    Xml,
    Pdf,
}

/// File extensions and subtypes of media types that name their own language.
const LANGUAGES: &str = "c cpp cs css csv diff go h ini java javascript js jsonl jsx kt lua ndjson patch php py python rb \
    rs sh sql swift tex toml ts tsv tsx yaml yml";

impl Format {
    /// The declared type decides, unless it says no more than "text" or "bytes".
    pub fn of(body: &[u8], content_type: Option<&str>, url: &Url) -> Result<Self, PageError> {
        let declared =
            content_type.unwrap_or_default().split([';', ',']).next().unwrap_or_default().trim().to_ascii_lowercase();
        let (kind, subtype) = declared.split_once('/').unwrap_or_default();
        let subtype = subtype.trim_start_matches("x-");
        let start = super::charset::start(body);
        let by_name = Self::of_name(url.path());
        // Text may have a stray control character; in compressed data one byte in twelve is one.
        let is_binary =
            || start.bytes().filter(|byte| matches!(byte, 0..=8 | 0x0e..=0x19)).count() > 1 + start.len() / 100;
        let format = match (kind, subtype) {
            _ if start.starts_with("%PDF-") => Some(Self::Pdf),
            (_, "html" | "xhtml+xml") => {
                Some(Self::of_markup(&start).filter(|_| is_feed(&start)).unwrap_or(Self::Html))
            }
            (_, "pdf") => Some(Self::of_markup(&start).unwrap_or(Self::Pdf)),
            (_, "markdown") => Some(Self::Markdown),
            ("image" | "audio" | "video" | "font", _) => None,
            _ if subtype == "json" || subtype.ends_with("+json") => Some(Self::Json),
            _ if subtype == "xml" || subtype.ends_with("+xml") => {
                Some(Self::of_markup(&start).filter(|_| is_document(&start)).unwrap_or(Self::Xml))
            }
            _ if is_binary() => None,
            ("text", "plain") if is_feed(&start) => Some(Self::Xml),
            ("text", "plain") => {
                by_name.filter(|&format| !matches!(format, Self::Html | Self::Pdf)).or(Some(Self::Text))
            }
            ("", _) | (_, "octet-stream") => {
                let by_start = Self::of_markup(&start).or_else(|| is_json(&start).then_some(Self::Json));
                by_name.or(by_start).or(Some(if is_markdown(&start) { Self::Markdown } else { Self::Text }))
            }
            _ => language(subtype).or((kind == "text").then_some(Self::Text)),
        };
        format.ok_or_else(|| {
            PageError::Unsupported(if declared.is_empty() {
                "binary data".to_owned()
            } else {
                declared.escape_debug().take(80).collect()
            })
        })
    }

    fn of_name(path: &str) -> Option<Self> {
        let path = path.to_ascii_lowercase();
        Some(match path.rsplit_once('.')?.1 {
            "html" | "htm" | "xhtml" => Self::Html,
            "md" | "markdown" | "mdx" => Self::Markdown,
            "txt" if path.ends_with("/llms.txt") || path.ends_with("/llms-full.txt") => Self::Markdown,
            "txt" => Self::Text,
            "json" => Self::Json,
            "pdf" => Self::Pdf,
            "php" => return None,
            extension => language(extension)?,
        })
    }

    fn of_markup(start: &str) -> Option<Self> {
        let is_xml = is_feed(start) || (start.starts_with("<?xml") && !is_document(start));
        start.starts_with('<').then_some(if is_xml { Self::Xml } else { Self::Html })
    }
}

fn language(name: &str) -> Option<Format> {
    LANGUAGES.split(' ').find(|&known| known == name).map(Format::Source)
}

/// The name of the first element.
fn root(start: &str) -> &str {
    let mut tags = start.split('<').skip(1).filter(|_| start.starts_with('<'));
    let tag = tags.find(|tag| tag.starts_with(char::is_alphabetic)).unwrap_or_default();
    tag.split(|c: char| c.is_whitespace() || c == '>').next().unwrap_or_default()
}

fn is_feed(start: &str) -> bool {
    matches!(root(start), "rss" | "feed" | "rdf:RDF")
}

fn is_document(start: &str) -> bool {
    root(start).eq_ignore_ascii_case("html")
}

/// Whether this is an object or array, or the start of one.
fn is_json(start: &str) -> bool {
    start.starts_with(['{', '['])
        && serde_json::from_str::<serde::de::IgnoredAny>(start).err().is_none_or(|error| error.is_eof())
}

/// Whether text opens with a heading or front matter and has a blank line, or has a fence or a link.
fn is_markdown(start: &str) -> bool {
    let opens = start.starts_with("---") || start.trim_start_matches('#').starts_with(' ');
    (opens && start.lines().any(str::is_empty)) || start.contains("\n```") || start.contains("](http")
}
