//! `crawl_findings`: what a crawl needs to know of a page.

use std::sync::Arc;

use flow::{Call, Data, NoSettings, Object, Operator, Work, object};
use jobs::crawl::{Lead, Page};
use serde::{Deserialize, Serialize};
use trust::Hash;

use crate::{
    discover::{Link, Links, relevance_of},
    document::Document,
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Findings {
    pub page: Page,
    links: Vec<Link>,
}

impl Findings {
    pub fn of(document: &Document) -> Self {
        let text: Vec<_> = document.content.blocks.iter().map(doc::links::without_targets).collect();
        let page = Page {
            reached: document.origin.final_url.clone(),
            canonical: document.content.meta.canonical.as_ref().and_then(|url| url.parse().ok()),
            text_hash: Hash::of(doc::markdown_of(&text)).to_string(),
        };
        Self { page, links: Links::of_page(&document.origin, &document.page, document.content.clone()).links }
    }

    /// The links, each scored by how much of the focus it covers: unlike BM25's score, that compares between pages.
    pub fn leads(&self, focus: Option<&str>) -> Vec<Lead> {
        let relevance = relevance_of(&self.links, focus.unwrap_or_default());
        let scored = self.links.iter().zip(relevance);
        scored.map(|(link, relevance)| Lead { url: link.url.clone(), score: relevance.coverage.into() }).collect()
    }
}

impl Data for Findings {
    const NAME: &'static str = "CrawlFindings";

    fn reply(self) -> Object {
        object(self)
    }
}

pub struct CrawlFindings;

impl Operator for CrawlFindings {
    const NAME: &'static str = "crawl_findings";
    const ABOUT: &'static str = "Every link of a page, and what a crawl knows its copies by.";
    type Settings = NoSettings;
    type Input = Document;
    type Output = Findings;

    fn run(document: Document, _: NoSettings, _: Arc<Call>) -> Work<Findings> {
        Work::cpu(move || Ok(Findings::of(&document)))
    }
}
