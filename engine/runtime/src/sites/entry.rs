//! A page on its way into an index, and on its way out again.

use doc::Content;
use flow::{Data, Failure, Json, Object, object};
use index::Record;
use jobs::crawl::Page;
use net::Validators;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    jobs::Findings,
    ladder::Attempt,
    reply::Notes,
    values::{Document, Origin},
};

/// What the read of a page tells its index.
#[derive(Clone, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    findings: Findings,
    #[serde(flatten)]
    fetched: Fetched,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Fetched {
    pub content: Content,
    pub is_html: bool,
    pub backend: String,
    pub steps: Object,
    pub validators: Option<Validators>,
    /// How long the server took. A browser's time says little about that.
    pub latency_ms: Option<u64>,
}

impl Entry {
    pub fn new(attempt: &Attempt, document: &Document) -> Self {
        let backend = &document.origin().backend;
        let is_plain = backend == "http";
        let content = Content {
            title: document.title().to_owned(),
            meta: document.meta().clone(),
            blocks: document.blocks().to_vec(),
            feed: None,
        };
        let fetched = Fetched {
            content,
            is_html: attempt.page().is_ok_and(|page| page.html().is_some()),
            backend: backend.clone(),
            steps: document.steps().clone(),
            // What scripts show can change while the file that holds them does not.
            validators: if is_plain { attempt.validators.clone() } else { None },
            latency_ms: is_plain.then_some(attempt.latency.as_millis() as u64),
        };
        Self { findings: Findings::of(document), fetched }
    }
}

impl Data for Entry {
    const NAME: &'static str = "IndexEntry";
    const FIELDS: &'static [&'static str] =
        &["page", "links", "content", "isHtml", "backend", "steps", "validators", "latencyMs"];

    fn reply(self) -> Object {
        object(self)
    }
}

/// What an index keeps of how a page was read: a record's `source`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Source {
    pub page: Page,
    pub backend: String,
    pub steps: Object,
    /// The program and the playbook that read it. Another might read the same bytes otherwise.
    pub reader: Json,
    pub validators: Option<Validators>,
    /// What the sitemap's `lastmod` was.
    pub modified: Option<String>,
}

impl Source {
    pub fn of(record: &Record) -> Result<Self, Failure> {
        Self::deserialize(&record.source).map_err(Failure::internal)
    }
}

impl Document {
    /// A page as its index has it.
    pub fn from_index(record: Record, content: Content) -> Result<Self, Failure> {
        let Source { page, backend, steps, .. } = Source::of(&record)?;
        let fetched = jiff::Timestamp::from_millisecond(record.fetched_ms).map_err(Failure::internal)?;
        let origin = Origin { requested: record.url.to_string(), url: record.url, final_url: page.reached, backend };
        let mut document = Self::new(origin, content, steps, Notes::default()).fetched_at(fetched);
        document.record("search_index", object(json!({ "links_within_site": "text" })));
        Ok(document)
    }
}
