//! What a crawl learns from a visit.

use serde::{Deserialize, Serialize};
use url::Url;

/// A link that a crawl may follow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lead {
    pub url: Url,
    /// Higher is followed sooner. It has to be comparable between pages.
    pub score: f64,
}

/// A page that was read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Page {
    /// Where its redirects ended.
    pub reached: Url,
    pub canonical: Option<Url>,
    /// A hash of its text without the targets of links, which may hold a session id.
    pub text_hash: String,
}

/// The outcome of a visit, as [`super::Site::report`] makes it for the frontier.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// As the frontier gave it out.
    pub url: String,
    pub depth: u32,
    /// `None` after a failure.
    pub page: Option<Page>,
    pub leads: Vec<Lead>,
}

impl Report {
    pub fn failure(url: String, depth: u32) -> Self {
        Self { url, depth, page: None, leads: Vec::new() }
    }
}
