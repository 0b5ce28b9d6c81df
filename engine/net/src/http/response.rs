//! What comes back, whichever way the page is fetched.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use archive::Capture;
use bytes::Bytes;
use futures_util::FutureExt;
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use url::Url;

use super::coding::decode_body;
use super::limits::Lease;
use crate::access::NetError;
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
    /// It comes from a recording.
    pub is_replayed: bool,
    /// The cookies that were set on the way here.
    pub(crate) jar: Option<Jar>,
    /// The body counts against the memory for downloads until the response is dropped.
    pub(crate) _lease: Option<Arc<Lease>>,
}

impl Response {
    pub fn new(url: Url, status: u16, headers: HeaderMap, body: Bytes) -> Self {
        Self {
            url,
            status,
            headers,
            body,
            redirects: 0,
            is_redacted: false,
            is_replayed: false,
            jar: None,
            _lease: None,
        }
    }

    /// Undoes the capture's `Content-Encoding`, so it belongs on a thread that may block.
    pub fn of_capture(Capture { url, status, headers, body }: Capture, max_bytes: usize) -> Result<Self, NetError> {
        let damaged = |cause| NetError::Damaged(format!("it cannot be unpacked: {cause}"));
        let decoded = decode_body(body, &headers, max_bytes, None, damaged).now_or_never();
        let body = decoded.expect("it has no lease to wait for")?;
        Ok(Self::new(url, status, headers, body))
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
        if let Ok(seconds) = value.parse() {
            return Some(Duration::from_secs(seconds));
        }
        let date = httpdate::parse_http_date(value).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    }
}

/// Leaves out the headers, which may renew a session's cookies.
impl std::fmt::Debug for Response {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} from {}, {} bytes", self.status, self.url, self.body.len())
    }
}
