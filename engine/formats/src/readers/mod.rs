//! The table of readers: how each format is told, and how it is read.

mod csv;
mod feed;
mod fragment;
mod html;
mod json;
mod markdown;
mod mdx;
mod notebook;
mod office;
mod pdf;
pub(crate) mod source;
mod text;
mod xhtml;
mod xml;

use ::html::Html;
use doc::Content;
use url::Url;

use crate::PageError;
use crate::body::Body;

/// Of two rows that claim a body by the same kind of sign, the earlier wins.
static READERS: &[Reader] = &[
    pdf::READER,
    office::READER,
    html::READER,
    xhtml::READER,
    xml::READER,
    notebook::READER,
    json::READER,
    csv::READER,
    markdown::READER,
    source::READER,
    text::READER,
];

/// How much of an unknown media type is repeated in the error.
const MAX_TYPE_CHARS: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Html,
    Markdown,
    Text,
    /// Text whose every character and line matters.
    Source,
    Json,
    Notebook,
    Csv,
    /// A feed, or any other XML.
    Xml,
    Pdf,
    /// Also OpenDocument, RTF and EPUB.
    Office,
}

/// The four signs are tried in this order, each on the whole table.
struct Reader {
    format: Format,
    name: &'static str,
    /// Bytes that settle the format, whatever the body is called.
    has_signature: fn(&Body) -> bool,
    is_declared: fn(&Body) -> bool,
    /// By its file name. This counts only if the declared type says no more than "text" or "bytes".
    is_named: fn(&Body) -> bool,
    /// By its first characters, when nothing else tells.
    is_likely: fn(&Body) -> bool,
    read: Read,
}

enum Read {
    Html(fn(&Body) -> Result<Html, PageError>),
    Text(fn(&Body) -> Result<Content, PageError>),
    /// A binary format. A hostile file can take any time and memory, so it is read in a process that can be killed.
    InChild(fn(Vec<u8>) -> Result<Content, PageError>),
}

/// A reader in a child process, whose parser a build may leave out.
macro_rules! in_child {
    ($read:path) => {
        super::Read::InChild(std::cfg_select! {
            feature = "documents" => $read,
            _ => |_| Err(crate::PageError::Unsupported("a binary document".to_owned())),
        })
    };
}
use in_child;

#[derive(Debug)]
pub(crate) enum Parsed {
    Html(Box<Html>),
    /// Any other format has nothing to choose from: all of it is content.
    Whole(Box<Content>),
    /// Left for a child process, whose result makes a page of its own.
    Unread,
}

pub(crate) fn parse(body: &Body) -> Result<Parsed, PageError> {
    Ok(match reader_of(body)?.read {
        Read::Html(read) => Parsed::Html(read(body)?.into()),
        Read::Text(read) => Parsed::Whole(read(body)?.into()),
        Read::InChild(_) => Parsed::Unread,
    })
}

impl Format {
    /// Without a `content_type`, the address and the first bytes tell.
    pub fn of(body: &[u8], content_type: Option<&str>, url: &Url) -> Result<Self, PageError> {
        Ok(reader_of(&Body::new(body, content_type, url))?.format)
    }

    /// What tells a child process which format to read.
    pub fn name(self) -> &'static str {
        self.reader().name
    }

    /// Whether [`Page::parse`](crate::Page::parse) leaves this format to [`Self::read_in_child`].
    pub fn needs_child(self) -> bool {
        matches!(self.reader().read, Read::InChild(_))
    }

    /// Reads a body of the format with this name. Call it only in a process that can be killed.
    pub fn read_in_child(name: &str, body: Vec<u8>) -> Result<Content, PageError> {
        match READERS.iter().find(|reader| reader.name == name) {
            Some(Reader { read: Read::InChild(read), .. }) => read(body),
            _ => Err(PageError::Unsupported(name.to_owned())),
        }
    }

    fn reader(self) -> &'static Reader {
        READERS.iter().find(|reader| reader.format == self).expect("each format has a row")
    }
}

fn reader_of(body: &Body) -> Result<&'static Reader, PageError> {
    tell(body).ok_or_else(|| match body.media_type.as_str() {
        "" => PageError::Unsupported("binary data".to_owned()),
        declared => PageError::Unsupported(declared.escape_debug().take(MAX_TYPE_CHARS).collect()),
    })
}

fn tell(body: &Body) -> Option<&'static Reader> {
    if let Some(reader) = READERS.iter().find(|reader| (reader.has_signature)(body)) {
        return Some(reader);
    }
    if matches!(body.kind(), "image" | "audio" | "video" | "font") {
        return None;
    }
    // Markup that is called a binary file is an error page, or a sign-in form, in that file's place.
    let is_possible = |reader: &&Reader| !(reader.format.needs_child() && body.is_markup());
    let declared = READERS.iter().find(|reader| (reader.is_declared)(body));
    if let Some(reader) = declared.filter(is_possible) {
        return Some(reader);
    }
    if body.is_binary() {
        return None;
    }
    let named = READERS.iter().filter(is_possible).find(|reader| (reader.is_named)(body));
    if body.media_type == "text/plain" {
        // A server that sends a page as plain text means to show its source.
        let unnamed = if markdown::has_fenced_code(body) { Format::Markdown } else { Format::Text };
        return named.filter(|reader| matches!(reader.read, Read::Text(_))).or(Some(unnamed.reader()));
    }
    if declared.is_some() || body.kind().is_empty() || body.subtype() == "octet-stream" {
        return named.or_else(|| READERS.iter().find(|reader| (reader.is_likely)(body)));
    }
    (body.kind() == "text").then(|| Format::Text.reader())
}

/// For a sign that a format does not have.
fn never(_: &Body) -> bool {
    false
}
