//! What a crawl needs to know of a page.

use flow::{Data, Object, object};
use jobs::crawl::{Lead, Page};
use serde::{Deserialize, Serialize};
use serde_json::json;
use trust::Hash;

use crate::values::{Document, Link};

#[derive(Clone, Serialize, Deserialize)]
pub struct Findings {
    pub page: Page,
    pub links: Vec<Link>,
}

impl Findings {
    pub fn of(document: &Document) -> Self {
        let text: Vec<_> = document.blocks().iter().map(doc::links::without_targets).collect();
        let page = Page {
            reached: document.origin().final_url.clone(),
            canonical: document.meta().canonical.as_ref().and_then(|url| url.parse().ok()),
            text_hash: Hash::of(doc::markdown_of(&text)).to_string(),
        };
        Self { page, links: document.all_links() }
    }

    /// Of a page that is only a menu, given the fields of its failure.
    pub fn of_thin_page(failure_fields: &Object) -> Option<Self> {
        let (reached, links) = Link::of_thin_page(failure_fields)?;
        let text_hash = Hash::of(json!(links).to_string()).to_string();
        Some(Self { page: Page { reached, canonical: None, text_hash }, links })
    }

    /// The links, each scored by how much of the focus it covers: unlike BM25's score, that compares between pages.
    pub fn leads(&self, focus: Option<&str>) -> Vec<Lead> {
        let relevance = Link::relevance(&self.links, focus.unwrap_or_default());
        let scored = self.links.iter().zip(relevance);
        scored.map(|(link, relevance)| Lead { url: link.url.clone(), score: relevance.coverage.into() }).collect()
    }
}

impl Data for Findings {
    const NAME: &'static str = "CrawlFindings";
    const FIELDS: &'static [&'static str] = &["page", "links"];

    fn reply(self) -> Object {
        object(self)
    }
}
