//! What comes back, whichever way the page is fetched.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use url::Url;

use super::limits::Lease;
use crate::session::Jar;

pub(crate) const RENDERED_HTML: &str = "text/html; charset=utf-8";

/// A server's answer, whatever its status.
#[derive(Clone)]
pub struct Response {
    /// Where the redirects ended.
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    /// Decompressed, and not yet decoded.
    pub body: Bytes,
    pub redirects: usize,
    /// The body or the URL repeated a secret, which has been masked.
    pub is_redacted: bool,
    /// The cookies that were set on the way here.
    pub(crate) jar: Option<Jar>,
    /// The body counts against the memory for downloads until the response is dropped.
    pub(crate) _lease: Option<Arc<Lease>>,
}

impl Response {
    pub fn new(url: Url, status: u16, headers: HeaderMap, body: Bytes) -> Self {
        Self { url, status, headers, body, redirects: 0, is_redacted: false, jar: None, _lease: None }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn content_type(&self) -> Option<&str> {
        self.header(CONTENT_TYPE.as_str())
    }

    /// How long `Retry-After` asks to wait, given as seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header(RETRY_AFTER.as_str())?.trim();
        value.parse().map(Duration::from_secs).ok().or_else(|| {
            Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
        })
    }
}

/// Leaves out the headers, which may renew a session's cookies.
impl std::fmt::Debug for Response {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} from {}, {} bytes", self.status, self.url, self.body.len())
    }
}
