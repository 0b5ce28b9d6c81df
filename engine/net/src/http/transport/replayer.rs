//! Answering from recordings: our own, or any crawler's WARC files.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use archive::Unreadable;
use archive::warc::{Damage, Record, Records};
use sha2::{Digest, Sha256};

use super::format::{
    REDACTED_FIELD, REQUESTED_FIELD, RUNG_FIELD, StoredFailure, VARIANT_FIELD, VERSION, VERSION_FIELD,
};
use super::{Exchange, Rung};
use crate::access::NetError;
use crate::http::Response;

/// Half of a SHA-256, which keeps the index small whatever the URLs.
type Key = [u8; 16];

/// Holds only where each record is. With no file added it answers nothing.
pub struct Replayer {
    files: Vec<PathBuf>,
    locations: HashMap<Key, Location>,
    max_response_bytes: usize,
}

#[derive(Clone, Copy)]
struct Location {
    file: usize,
    offset: u64,
}

impl Replayer {
    pub fn new(max_response_bytes: usize) -> Self {
        Self { files: Vec::new(), locations: HashMap::new(), max_response_bytes }
    }

    /// Indexes a file, and gives what was damaged in it. Of two records for one request the later counts, as the last
    /// try does in a job.
    pub fn add(&mut self, path: &Path) -> io::Result<Vec<Damage>> {
        let records = Records::open(path, 0)?;
        if !archive::warc::is_warc(path) {
            return Err(io::Error::other("it is no WARC file"));
        }
        let file = self.files.len();
        self.files.push(path.to_owned());
        let mut damages = Vec::new();
        for record in records {
            let record = match record {
                Ok(record) => record,
                Err(damage) => {
                    damages.push(damage);
                    continue;
                }
            };
            if record.field(VERSION_FIELD).is_some_and(|version| version != VERSION) {
                return Err(io::Error::other("a later release of occamflow recorded it"));
            }
            let offset =
                record.offset.ok_or_else(|| io::Error::other("it is gzipped as a whole; unpack it with gunzip"))?;
            for key in keys_of(&record) {
                self.locations.insert(key, Location { file, offset });
            }
        }
        Ok(damages)
    }

    pub(crate) async fn answer(&self, exchange: Exchange<'_>) -> Result<Response, NetError> {
        let name = exchange.name();
        let exact = key(&[name.rung, name.url.as_str(), &name.variant, name.requested.as_str()]);
        let location = self.locations.get(&exact).or_else(|| self.locations.get(&key(&[name.rung, name.url.as_str()])));
        let Location { file, offset } = *location.ok_or(NetError::NotRecorded(match exchange.rung {
            Rung::Http => "no saved page or recording answers this URL",
            Rung::Browser | Rung::Provider => "no recording holds this page as a browser renders it",
        }))?;
        let path = self.files[file].clone();
        let max_bytes = exchange.request.max_bytes.unwrap_or(self.max_response_bytes);
        let read = tokio::task::spawn_blocking(move || read(&path, offset, max_bytes)).await;
        let mut response = read.map_err(|cause| NetError::Damaged(cause.to_string()))??;
        if exchange.rung == Rung::Http {
            response.url = exchange.url.clone();
        }
        Ok(response)
    }
}

/// The very request that it answered, and any request for its URL.
fn keys_of(record: &Record) -> Vec<Key> {
    let Some(mut target) = record.url() else { return Vec::new() };
    let (Some(rung), Some(requested)) = (record.field(RUNG_FIELD), record.field(REQUESTED_FIELD)) else {
        target.set_fragment(None);
        let is_answer = matches!(record.kind(), "response" | "resource");
        return if is_answer { vec![key(&[Rung::Http.name(), target.as_str()])] } else { Vec::new() };
    };
    let url = if rung == Rung::Http.name() { target.as_str() } else { requested };
    let variant = record.field(VARIANT_FIELD).unwrap_or_default();
    vec![key(&[rung, url, variant, requested]), key(&[rung, url])]
}

fn key(parts: &[&str]) -> Key {
    *Sha256::digest(parts.join("\n")).first_chunk().expect("32 bytes")
}

fn read(path: &Path, offset: u64, max_bytes: usize) -> Result<Response, NetError> {
    let damaged = |cause: &dyn std::fmt::Display| NetError::Damaged(cause.to_string());
    let mut records = Records::open(path, max_bytes).map_err(Unreadable::from)?.starting_at(offset);
    let record = records.next().ok_or_else(|| damaged(&"the file has changed"))?.map_err(|cause| damaged(&cause))?;
    if record.kind() == "metadata" {
        let failure: StoredFailure =
            serde_json::from_slice(&record.into_payload()?).map_err(|cause| damaged(&cause))?;
        return Err(failure.into());
    }
    let is_redacted = record.field(REDACTED_FIELD).is_some();
    Ok(Response { is_redacted, is_replayed: true, ..Response::of_capture(record.into_capture()?, max_bytes)? })
}
