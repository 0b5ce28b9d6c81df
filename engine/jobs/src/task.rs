use serde::{Deserialize, Serialize};
use url::{Position, Url};

use crate::Object;

/// A URL that a job has to visit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// As it was listed.
    pub(crate) url: String,
    /// With its port; empty for a line that is no URL.
    pub(crate) host: String,
    /// How many processes share the host.
    pub(crate) spread: u32,
    pub(crate) depth: u32,
    /// The row's `input`, if that is more than `{url}`.
    pub(crate) input: Option<Object>,
}

impl Task {
    /// `parsed` is what `url` stands for, if it is a URL. `details` follow the URL in the row's `input`.
    pub fn new(url: String, parsed: Option<&Url>, details: Object) -> Self {
        let host = parsed.map_or("", |parsed| &parsed[Position::BeforeHost..Position::AfterPort]).to_owned();
        let shown = parsed.and_then(without_credentials);
        let mut input = None;
        if shown.is_some() || !details.is_empty() {
            let mut fields = url_as_input(shown.as_ref().map_or(&url, Url::as_str));
            fields.extend(details);
            input = Some(fields);
        }
        Self { url, host, spread: 1, depth: 0, input }
    }

    pub fn input(&self) -> Object {
        self.input.clone().unwrap_or_else(|| url_as_input(&self.url))
    }

    /// A host's URLs stay with one process, or with `spread` of them. The choice is the same in every run.
    pub(crate) fn owner(&self, processes: usize) -> usize {
        let hash =
            |text: &str| u64::from(u32::from_be_bytes(*trust::Hash::of(text).0.first_chunk().expect("32 bytes")));
        let place = hash(&self.host) + hash(&self.url) % u64::from(self.spread);
        (place % processes as u64) as usize
    }
}

fn url_as_input(url: &str) -> Object {
    Object::from_iter([("url".to_owned(), url.into())])
}

/// `None` if the URL has no user name or password to hide.
pub(crate) fn without_credentials(url: &Url) -> Option<Url> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let mut url = url.clone();
    archive::remove_credentials(&mut url);
    Some(url)
}
