//! The pages that a site lists for machines, in llms.txt and in sitemaps.

use std::collections::HashMap;

use flow::{Code, Data, Json, Object, object, on_cpu};
use jobs::crawl::{Lead, is_within};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::sleep;
use url::Url;

use super::visit::Reader;
use crate::{sitemaps::Listing, values::Link};

/// The part that reads a site's sitemaps for an index.
const PART: &str = "index_sitemap";
/// What llms.txt names was chosen by the site, so it comes before an equally promising link.
const LLMS_TXT_BONUS: f64 = 0.1;

/// The pages of a folder that are in the sitemaps.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Listed {
    links: Vec<Link>,
    modified: HashMap<Url, String>,
    /// Some sitemap could not be read to its end.
    partial: bool,
}

impl Listed {
    pub fn within(folder: &Url, Listing { mut pages, mut modified, is_partial, .. }: Listing) -> Self {
        pages.retain(|link| is_within(folder, &link.url));
        pages.sort_by_cached_key(|link| link.url.path().trim_end_matches('/').matches('/').count());
        modified.retain(|url, _| is_within(folder, url));
        Self { links: pages, modified, partial: is_partial }
    }

    fn of_reply(reply: Json) -> Self {
        if reply["failure"]["code"] == Code::SitemapNotFound.to_string() {
            return Self::default();
        }
        serde_json::from_value(reply).unwrap_or_else(|_| Self { partial: true, ..Self::default() })
    }
}

impl Data for Listed {
    const NAME: &'static str = "IndexSitemap";
    const FIELDS: &'static [&'static str] = &["links", "modified", "partial"];

    fn reply(self) -> Object {
        object(self)
    }
}

#[derive(Default)]
pub(super) struct Discovered {
    pub leads: Vec<Lead>,
    /// Each page's `lastmod`.
    pub modified: HashMap<Url, String>,
    /// Some sitemap could not be read to its end.
    pub is_partial: bool,
}

/// Most sites have neither file, so no failure here is one of the crawl.
pub(super) async fn discover(reader: Reader, folder: Url) -> Discovered {
    let mut leads = llms_txt(&reader, &folder).await;
    sleep(reader.site.delay()).await;
    let Ok(part) = reader.part(PART, Object::new()) else { return Discovered::default() };
    let reply = part.visit(folder.as_str()).await.reply;
    let focus = reader.focus.clone().unwrap_or_default();
    let scored = on_cpu(move || {
        let listed = Listed::of_reply(reply.into());
        Ok((Link::relevance(&listed.links, &focus), listed))
    });
    let (relevance, Listed { links, modified, partial }) = scored.await.unwrap_or_default();
    for (link, relevance) in links.into_iter().zip(relevance) {
        if reader.site.check_link(&folder, &link.url).await.is_ok() {
            leads.push(Lead { url: link.url, score: relevance.coverage.into() });
        }
    }
    sleep(reader.site.delay()).await;
    Discovered { leads, modified, is_partial: partial }
}

/// The links of the folder's llms.txt or else the site's, and the llms-full.txt that may stand beside it.
async fn llms_txt(reader: &Reader, folder: &Url) -> Vec<Lead> {
    let mut places: Vec<_> = ["llms.txt", "/llms.txt"].iter().flat_map(|path| folder.join(path)).collect();
    places.dedup();
    for url in places {
        if reader.site.check_robots(&url).await.is_err() {
            continue;
        }
        sleep(reader.site.delay()).await;
        let fetched = reader.fetch(&url, 0, object(json!({ "backend_policy": "http" }))).await;
        // Many sites answer every path with a page of HTML.
        let Some((report, _)) = fetched.ok().filter(|(_, fetched)| !fetched.is_html) else { continue };
        let mut leads = report.leads;
        for lead in &mut leads {
            lead.score += LLMS_TXT_BONUS;
        }
        if let Ok(full) = url.join("llms-full.txt")
            && reader.site.check_link(folder, &full).await.is_ok()
        {
            // One request makes the whole site searchable.
            leads.push(Lead { url: full, score: 1.0 });
        }
        return leads;
    }
    Vec::new()
}
