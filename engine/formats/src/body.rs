//! A body, with all that tells its format: its declared type, its name and its first bytes.

use std::borrow::Cow;

use encoding_rs::UTF_8;
use url::Url;

use crate::charset::{self, Declaration};

/// How far into a body its format is looked for.
pub const START_BYTES: usize = 4096;

pub struct Body<'a> {
    pub bytes: &'a [u8],
    pub url: &'a Url,
    content_type: Option<&'a str>,
    /// In lower case, without parameters; empty if none is declared.
    pub media_type: String,
    /// The last segment of the address's path, in lower case.
    pub file_name: String,
    /// The first characters, right at least in their ASCII, without white space before them.
    pub start: String,
}

impl<'a> Body<'a> {
    pub fn new(bytes: &'a [u8], content_type: Option<&'a str>, url: &'a Url) -> Self {
        let media_type = content_type.unwrap_or_default().split([';', ',']).next().unwrap_or_default();
        let (start, ..) = UTF_8.decode(&bytes[..bytes.len().min(START_BYTES)]);
        Self {
            bytes,
            url,
            content_type,
            media_type: media_type.trim().to_ascii_lowercase(),
            file_name: url.path().rsplit('/').next().unwrap_or_default().to_ascii_lowercase(),
            start: start.trim_start().to_owned(),
        }
    }

    /// `declaration` says where the format can name its own encoding.
    pub fn text(&self, declaration: Declaration) -> Cow<'a, str> {
        charset::decode(self.bytes, self.content_type, declaration, self.url)
    }

    /// `text` of `text/x-python`.
    pub fn kind(&self) -> &str {
        self.media_type.split_once('/').unwrap_or_default().0
    }

    /// `python` of `text/x-python`.
    pub fn subtype(&self) -> &str {
        self.media_type.split_once('/').unwrap_or_default().1.trim_start_matches("x-")
    }

    /// Whether the subtype is `syntax`, or built on it as `atom+xml` is on `xml`.
    pub fn has_syntax(&self, syntax: &str) -> bool {
        self.subtype().rsplit('+').next() == Some(syntax)
    }

    pub fn extension(&self) -> &str {
        self.file_name.rsplit_once('.').unwrap_or_default().1
    }

    /// Text may have a stray control character; in compressed data one byte in twelve is one.
    pub fn is_binary(&self) -> bool {
        let controls = self.start.bytes().filter(|byte| matches!(byte, 0..=8 | 0x0e..=0x19)).count();
        controls > 1 + self.start.len() / 100
    }

    pub fn is_markup(&self) -> bool {
        self.start.starts_with('<')
    }

    /// The name of the first element, or nothing if this is not markup.
    pub fn root_element(&self) -> &str {
        if !self.is_markup() {
            return "";
        }
        let tag = self.start.split('<').find(|tag| tag.starts_with(char::is_alphabetic)).unwrap_or_default();
        tag.split(|c: char| c.is_whitespace() || c == '>').next().unwrap_or_default()
    }
}
