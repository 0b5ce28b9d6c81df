//! The pages that one file holds.

use std::{
    fs::File,
    io::{self, Read},
    iter,
    path::Path,
};

use http::header::{CONTENT_TYPE, LOCATION};
use url::Url;

use crate::{
    Capture, Unreadable,
    files::{file_url, has_ending, is_asset},
    remove_credentials,
    warc::{self, Damage, Record, Records},
};

/// Media types that start like this are what a page loads, not what anyone reads.
const ASSET_TYPES: [&str; 6] = ["image/", "audio/", "video/", "font/", "text/css", "application/wasm"];

pub enum Found {
    Page(Box<SavedPage>),
    /// An image, script, style sheet, redirect or revisit.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Record,
}

pub struct SavedPage {
    pub kind: Kind,
    /// A record's own URL if it has one, or else the file's.
    pub url: Url,
    /// Where its record starts, unless the file is compressed as a whole.
    pub offset: Option<u64>,
    /// When its record was made.
    pub date: Option<String>,
    pub capture: Result<Capture, Unreadable>,
}

/// Streams a WARC file, and takes any other file as one page. The same file always gives the same sequence.
///
/// It fails only if the path is not absolute. A file that cannot be opened is an unreadable page.
pub fn pages_in(path: &Path, max_bytes: usize) -> io::Result<Box<dyn Iterator<Item = Found> + Send>> {
    let url = file_url(path)?;
    if is_asset(path) {
        return Ok(Box::new(iter::once(Found::Other)));
    }
    let page = if has_ending(path, "warc") || warc::is_warc(path) {
        match Records::open(path, max_bytes) {
            Ok(records) => return Ok(Box::new(records.filter_map(move |record| found_in(record, &url)))),
            Err(error) => Err(error),
        }
    } else {
        File::open(path).map(|file| SavedPage::of_file(file, url.clone(), max_bytes))
    };
    let page = page.unwrap_or_else(|error| SavedPage::at(url, Err(error.into())));
    Ok(Box::new(iter::once(Found::Page(page.into()))))
}

impl SavedPage {
    /// A file that holds one page, which may be gzipped.
    pub fn of_file(file: impl Read, url: Url, max_bytes: usize) -> Self {
        Self::at(url.clone(), Capture::of_file(file, url, max_bytes))
    }

    fn at(url: Url, capture: Result<Capture, Unreadable>) -> Self {
        Self { kind: Kind::File, url, offset: None, date: None, capture }
    }

    /// Makes it the page at `url`. A fragment that it already has stays.
    pub fn came_from(&mut self, mut url: Url) {
        if let Some(fragment) = self.url.fragment() {
            url.set_fragment(Some(fragment));
        }
        // Links would repeat them.
        remove_credentials(&mut url);
        if let Ok(capture) = &mut self.capture {
            capture.url = url.clone();
        }
        self.url = url;
    }
}

/// `None` for a record that is only about others, such as a request.
fn found_in(record: Result<Record, Damage>, file_url: &Url) -> Option<Found> {
    let record = match record {
        Ok(record) => record,
        Err(damage) => {
            let page = SavedPage {
                kind: Kind::Record,
                capture: Err(Unreadable::Damaged(damage.to_string())),
                url: damage.url.map_or_else(|| file_url.clone(), |url| *url),
                offset: Some(damage.offset),
                date: None,
            };
            return Some(Found::Page(page.into()));
        }
    };
    // Crawlers keep their logs and DNS answers under other schemes.
    let url = record.url()?;
    if record.kind() == "revisit" || (record.holds_an_answer() && !is_page(&record)) {
        return Some(Found::Other);
    }
    if !record.holds_an_answer() {
        return None;
    }
    let date = record.field("WARC-Date").map(str::to_owned);
    let page = SavedPage { kind: Kind::Record, url, offset: record.offset, date, capture: record.into_capture() };
    Some(Found::Page(page.into()))
}

fn is_page(record: &Record) -> bool {
    let is_redirect = (300..400).contains(&record.status) && record.headers.contains_key(LOCATION);
    let declared = record.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let media_type = declared.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let is_asset = ASSET_TYPES.iter().any(|start| media_type.starts_with(start))
        || media_type.ends_with("javascript")
        || media_type.contains("font-");
    !is_redirect && !is_asset
}
