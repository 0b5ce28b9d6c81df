//! Keeping answers, without their secrets.

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use archive::Capture;
use archive::warc::{NewRecord, Writer};
use reqwest::header::{HeaderMap, HeaderValue, LOCATION};

use super::format::{
    Name, REDACTED_FIELD, REQUESTED_FIELD, RUNG_FIELD, StoredFailure, VARIANT_FIELD, VERSION, VERSION_FIELD,
};
use super::{Exchange, Rung};
use crate::access::NetError;
use crate::http::fetch::redirect_target;
use crate::http::{Request, Response};
use crate::session::Secrets;

/// Any other header could be a cookie or a token under some name, so it is not kept.
const KEPT_HEADERS: [&str; 8] = [
    "content-type",
    "content-language",
    "content-disposition",
    "date",
    "etag",
    "last-modified",
    "retry-after",
    "x-robots-tag",
];
const INFO: &str = concat!("software: occamflow/", env!("CARGO_PKG_VERSION"), "\r\nformat: WARC File Format 1.1\r\n");

pub struct Recorder {
    writer: Writer,
    first_error: OnceLock<String>,
}

impl Recorder {
    /// Adds to the file if it is there, as a resumed job has to.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { writer: Writer::open(path, INFO)?, first_error: OnceLock::new() })
    }

    /// Puts all records on disk, and fails if any could not be written.
    pub fn finish(&self) -> io::Result<()> {
        match self.first_error.get() {
            Some(error) => Err(io::Error::other(error.clone())),
            None => self.writer.sync(),
        }
    }

    /// An answer that cannot be kept fails its request, or a replay would lack a page that the job has.
    pub(crate) async fn keep(
        self: &Arc<Self>,
        exchange: Exchange<'_>,
        outcome: Result<&Response, &NetError>,
    ) -> Result<(), NetError> {
        let recorder = self.clone();
        let name = exchange.name();
        let rung = exchange.rung;
        let request = exchange.request.clone();
        let outcome = outcome.cloned().map_err(NetError::clone);
        let written = tokio::task::spawn_blocking(move || {
            let record = match outcome {
                Ok(response) => answer_record(rung, &name, &request, response)?,
                Err(error) => failure_record(&name, &request, &error)?,
            };
            let record = record
                .field(VERSION_FIELD, VERSION)
                .field(RUNG_FIELD, name.rung)
                .field(REQUESTED_FIELD, name.requested.as_str());
            let record = if name.variant.is_empty() { record } else { record.field(VARIANT_FIELD, &name.variant) };
            recorder.writer.append(record)
        });
        written.await.map_err(io::Error::other).flatten().map_err(|cause| {
            self.first_error.get_or_init(|| cause.to_string());
            NetError::Recording(cause.to_string())
        })
    }
}

fn answer_record(rung: Rung, name: &Name, request: &Request, response: Response) -> io::Result<NewRecord> {
    let headers = match kept_headers(request, &response) {
        Ok(headers) => headers,
        Err(error) => return failure_record(name, request, &error),
    };
    let Response { url, status, body, is_redacted, .. } = request.redact(response);
    if request.secrets(&url).is_some_and(|secrets| may_hide(&body, &secrets)) {
        let refusal = NetError::NotRecorded("it was read signed in and may hide a secret, so it was not recorded");
        return failure_record(name, request, &refusal);
    }
    let record = if rung == Rung::Http {
        NewRecord::response(&Capture { url: name.url.clone(), status, headers, body })?
    } else {
        NewRecord::conversion(&Capture { url, status, headers, body })?
    };
    Ok(if is_redacted { record.field(REDACTED_FIELD, "true") } else { record })
}

fn failure_record(name: &Name, request: &Request, error: &NetError) -> io::Result<NewRecord> {
    let mut failure = StoredFailure::from(error);
    if let Some(masked) = request.secrets(&name.url).and_then(|secrets| secrets.mask_text(&failure.message)) {
        failure.message = masked;
    }
    Ok(NewRecord::metadata(&name.url, serde_json::to_vec(&failure)?))
}

fn kept_headers(request: &Request, response: &Response) -> Result<HeaderMap, NetError> {
    let secrets = request.secrets(&response.url);
    let mut kept = HeaderMap::new();
    for name in KEPT_HEADERS {
        if let Some(value) = response.headers.get(name)
            && secrets.as_ref().is_none_or(|secrets| secrets.mask(value.as_bytes()).is_none())
        {
            kept.insert(name, value.clone());
        }
    }
    if let Some(mut target) = redirect_target(&response.url, response.status, &response.headers)? {
        // A fragment that the redirect only inherited belongs to this request.
        if target.fragment() == response.url.fragment() {
            target.set_fragment(None);
        }
        let target = HeaderValue::try_from(request.without_secrets(&target).as_str());
        kept.insert(LOCATION, target.map_err(|cause| NetError::network(&response.url, cause))?);
    }
    Ok(kept)
}

/// Whether a secret may have escaped the masking: in compressed data or UTF-16, which have zero bytes, or split by tags.
fn may_hide(masked_body: &[u8], secrets: &Secrets) -> bool {
    if masked_body.starts_with(b"%PDF") || masked_body.contains(&0) {
        return true;
    }
    let before_tags =
        masked_body.split(|&byte| byte == b'>').filter_map(|part| part.split(|&byte| byte == b'<').next());
    secrets.mask(&before_tags.collect::<Vec<_>>().concat()).is_some()
}
