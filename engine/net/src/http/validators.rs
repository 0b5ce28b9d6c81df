//! Conditional requests, as in RFC 9110, section 13.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, HeaderValue, IF_MODIFIED_SINCE, IF_NONE_MATCH};
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::response::Response;

/// `Last-Modified` counts in seconds, so a page that has just changed could change again under the same one.
const MIN_AGE: Duration = Duration::from_secs(2);
const MAX_ETAG_BYTES: usize = 1024;

/// What lets a server answer 304 to a later request, if the page is still the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Validators {
    /// Where the redirects ended. They say nothing about any other URL.
    url: String,
    etag: Option<String>,
    last_modified: Option<String>,
}

impl Validators {
    pub fn of(response: &Response) -> Option<Self> {
        let time = |name| httpdate::parse_http_date(response.header(name)?).ok();
        let is_settled = time("last-modified")
            .is_some_and(|modified| modified + MIN_AGE <= time("date").unwrap_or_else(SystemTime::now));
        let last_modified = if is_settled { response.header("last-modified") } else { None };
        let etag = response.header("etag").filter(|etag| etag.len() <= MAX_ETAG_BYTES);
        if response.status != 200 || (etag.is_none() && last_modified.is_none()) {
            return None;
        }
        Some(Self {
            url: response.url[..Position::AfterQuery].to_owned(),
            etag: etag.map(str::to_owned),
            last_modified: last_modified.map(str::to_owned),
        })
    }

    pub(super) fn add_to(&self, headers: &mut HeaderMap, url: &Url) {
        if self.url != url[..Position::AfterQuery] {
            return;
        }
        for (name, value) in [(IF_NONE_MATCH, &self.etag), (IF_MODIFIED_SINCE, &self.last_modified)] {
            if let Some(Ok(value)) = value.as_deref().map(HeaderValue::from_str) {
                headers.insert(name, value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conditions(modified: &'static str, asked: &str) -> Option<Vec<String>> {
        let mut headers = HeaderMap::new();
        headers.insert("date", HeaderValue::from_static("Sat, 02 Jan 2027 12:00:00 GMT"));
        headers.insert("last-modified", HeaderValue::from_static(modified));
        let response = Response::new("https://a.example/page#top".parse().unwrap(), 200, headers, Default::default());
        let mut sent = HeaderMap::new();
        Validators::of(&response)?.add_to(&mut sent, &asked.parse().unwrap());
        Some(sent.keys().map(ToString::to_string).collect())
    }

    #[test]
    fn a_date_validates_only_its_own_url_and_only_once_its_second_is_over() {
        let earlier = "Sat, 02 Jan 2027 11:59:00 GMT";
        assert_eq!(conditions(earlier, "https://a.example/page").unwrap(), ["if-modified-since"]);
        assert!(conditions(earlier, "https://a.example/other").unwrap().is_empty());
        assert!(conditions("Sat, 02 Jan 2027 12:00:00 GMT", "https://a.example/page").is_none());
    }
}
