//! A server's answer, as it was saved.

use std::io::{self, Read};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, header::CONTENT_ENCODING};
use url::Url;

use crate::GZIP_MAGIC;

#[derive(Clone, Debug)]
pub struct Capture {
    /// What its links are resolved against.
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    /// Still in its `Content-Encoding`.
    pub body: Bytes,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("{0}")]
    Damaged(String),
    #[error("it is larger than the limit of {0} bytes")]
    TooLarge(usize),
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl Capture {
    pub(crate) fn of_file(file: impl Read, mut url: Url, max_bytes: usize) -> Result<Self, Unreadable> {
        let mut body = Vec::new();
        file.take(max_bytes as u64 + 1).read_to_end(&mut body)?;
        if body.len() > max_bytes {
            return Err(Unreadable::TooLarge(max_bytes));
        }
        let mut headers = HeaderMap::new();
        if body.starts_with(GZIP_MAGIC) {
            headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            // The name that it has once unpacked tells its format.
            let unpacked = without_gz(url.path()).to_owned();
            url.set_path(&unpacked);
        }
        Ok(Self { url, status: 200, headers, body: body.into() })
    }
}

/// Removes a URL's user name and password.
pub fn remove_credentials(url: &mut Url) {
    // These fail only for a URL that cannot have either, such as a file's.
    _ = url.set_password(None);
    _ = url.set_username("");
}

pub(crate) fn without_gz(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((rest, ending)) if ending.eq_ignore_ascii_case("gz") => rest,
        _ => name,
    }
}
