//! One record, and the answer that it holds.

use bytes::Bytes;
use http::{
    HeaderMap, HeaderName,
    header::{CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING},
};
use httparse::Status;
use url::Url;

use crate::{Capture, GZIP_MAGIC, Unreadable, remove_credentials};

pub struct Record {
    /// Where reading has to start to get this record. `None` inside a file that is compressed as a whole.
    pub offset: Option<u64>,
    pub(super) fields: HeaderMap,
    /// 200 for a record that holds no HTTP message.
    pub(crate) status: u16,
    /// Those of its HTTP message, or else only its own `Content-Type`.
    pub(crate) headers: HeaderMap,
    pub(super) payload: Result<Bytes, Unreadable>,
}

impl Record {
    pub fn field(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.fields.get(name)?.as_bytes()).ok()
    }

    pub fn kind(&self) -> &str {
        self.field("WARC-Type").unwrap_or_default()
    }

    /// Its target if that is on the web, without a user name or password.
    pub fn url(&self) -> Option<Url> {
        target_in(&self.fields)
    }

    /// Whether it is what a server gave, or something made from that.
    pub fn holds_an_answer(&self) -> bool {
        matches!(self.kind(), "response" | "resource" | "conversion")
    }

    /// What follows its headers.
    pub fn into_payload(self) -> Result<Bytes, Unreadable> {
        self.payload
    }

    /// Only a whole answer is one: a part of a page must not pass for the page.
    pub fn into_capture(self) -> Result<Capture, Unreadable> {
        let url = self.url().ok_or_else(|| Unreadable::Damaged("it has no URL".into()))?;
        let partial = |sign: &str| Unreadable::Damaged(format!("the crawler kept only a part of it ({sign})"));
        if let Some(reason) = self.field("WARC-Truncated") {
            return Err(partial(&format!("WARC-Truncated: {}", reason.escape_debug())));
        }
        if self.field("WARC-Segment-Number").is_some() {
            return Err(partial("the rest is in other segments"));
        }
        if self.status == 206 {
            return Err(partial("status 206"));
        }

        let Self { status, mut headers, payload, .. } = self;
        let mut body = payload?;
        if says(&headers, TRANSFER_ENCODING, "chunked") {
            body = unchunked(body).ok_or_else(|| partial("its last chunk is missing"))?;
            headers.remove(CONTENT_LENGTH);
        }
        // Common Crawl's older files have the body unpacked, under the headers that it had on the wire.
        if says(&headers, CONTENT_ENCODING, "gzip") && !body.starts_with(GZIP_MAGIC) {
            headers.remove(CONTENT_ENCODING);
            headers.remove(CONTENT_LENGTH);
        }
        if let Some(announced) = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok())
            && body.len() < announced
            && (200..300).contains(&status)
        {
            return Err(partial(&format!("{} of {announced} bytes", body.len())));
        }
        Ok(Capture { url, status, headers, body })
    }
}

fn says(headers: &HeaderMap, name: HeaderName, value: &str) -> bool {
    headers.get(name).is_some_and(|found| found.as_bytes().eq_ignore_ascii_case(value.as_bytes()))
}

pub(super) fn target_in(fields: &HeaderMap) -> Option<Url> {
    let target = String::from_utf8_lossy(fields.get("WARC-Target-URI")?.as_bytes());
    // WARC 1.0's grammar has angle brackets here, and wget follows it.
    let mut url = Url::parse(target.trim_matches(['<', '>'])).ok()?;
    if !matches!(url.scheme(), "http" | "https") {
        return None;
    }
    remove_credentials(&mut url);
    Some(url)
}

/// `None` if the chunks break off. A body that does not start with a chunk's whole size line was stored already joined.
fn unchunked(body: Bytes) -> Option<Bytes> {
    let starts_with_size = body.first().is_some_and(u8::is_ascii_hexdigit);
    if !starts_with_size || !matches!(httparse::parse_chunk_size(&body), Ok(Status::Complete(_))) {
        return Some(body);
    }
    let mut joined = Vec::with_capacity(body.len());
    let mut rest = &body[..];
    loop {
        let Ok(Status::Complete((start, size))) = httparse::parse_chunk_size(rest) else { return None };
        if size == 0 {
            return Some(joined.into());
        }
        let (chunk, after) = rest[start..].split_at_checked(size.try_into().ok()?)?;
        joined.extend_from_slice(chunk);
        rest = after.strip_prefix(b"\r\n")?;
    }
}
