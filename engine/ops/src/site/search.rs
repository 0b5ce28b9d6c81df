//! `search_index`: the pages of a site that answer a question, with the scores of their passages.

use std::sync::Arc;

use fit::{MAX_BUDGET, MIN_BUDGET};
use flow::{Call, Data, Failure, Object, Operator, Work, object};
use runtime::{
    Notes, list_budget,
    sites::{Found, SiteIndex, Status},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::open::{Opened, open};

pub struct SearchIndex;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The question.
    focus_query: String,
    /// The budget that the pages will be fitted to, which decides how many are taken.
    #[schemars(range(min = MIN_BUDGET, max = MAX_BUDGET))]
    max_tokens: Option<usize>,
}

#[derive(Clone)]
pub struct Hits {
    pub(super) found: Arc<Found>,
    pub(super) question: String,
    pub(super) budget: Option<usize>,
    /// With the field `index`.
    pub(super) notes: Notes,
}

impl Data for Hits {
    const NAME: &'static str = "Hits";
    const FIELDS: &'static [&'static str] = &["pages", "index"];

    fn reply(self) -> Object {
        let pages = self.found.documents.iter().map(|page| json!({ "url": page.origin().url, "title": page.title() }));
        let mut reply = object(json!({ "pages": pages.collect::<Vec<_>>() }));
        self.notes.add_to(&mut reply);
        reply
    }

    fn summary(&self) -> String {
        format!("on {} pages", self.found.documents.len())
    }
}

impl Operator for SearchIndex {
    const NAME: &'static str = "search_index";
    const ABOUT: &'static str = "Ranks the passages of a site for a question, by their words and their meaning.";
    type Settings = Settings;
    type Input = Opened;
    type Output = Hits;

    fn run(Opened { site, wanted }: Opened, settings: Settings, call: Arc<Call>) -> Work<Hits> {
        Work::io(async move {
            match search(&site, &settings, &call).await {
                Err(failure) if site.was_lost_in(&failure) => {
                    search(&open(wanted, &call).await?.site, &settings, &call).await
                }
                outcome => outcome,
            }
        })
    }
}

async fn search(site: &SiteIndex, settings: &Settings, call: &Call) -> Result<Hits, Failure> {
    let question = settings.focus_query.trim();
    if question.is_empty() {
        return Err(Failure::invalid_argument("focus_query", "is empty"));
    }
    // Taken first, so that a reply never says that more was searched than was.
    let mut status = site.status().await?;
    let budget = settings.max_tokens.unwrap_or_else(|| list_budget(call));
    let found = site.search(question, budget, call.deadline()).await?;

    let mut notes = Notes::default();
    let mut shortfall = found.method.shortfall.clone();
    if (status.unembedded > 0 || status.waiting > 0)
        && let Err(cause) = site.start_embedding(found.pages.clone()).await?
    {
        status.unembedded = 0;
        if !cause.is_users_choice() {
            shortfall = Some(cause);
        }
    }
    notes.explain(shortfall.as_ref());
    report(&status, &mut notes);
    Ok(Hits { found: Arc::new(found), question: question.to_owned(), budget: settings.max_tokens, notes })
}

/// Says what the answer could not draw on.
fn report(status: &Status, notes: &mut Notes) {
    let &Status { pages, waiting, unembedded, failed, unvisited, age_s, .. } = status;
    let mut index = object(json!({ "pages": pages, "pending": waiting + unembedded, "ageS": age_s }));
    if failed > 0 {
        index.insert("failed".into(), failed.into());
    }
    if unvisited > 0 {
        index.insert("unvisited".into(), unvisited.into());
    }
    notes.set("index", index);

    if let Some(cause) = &status.stopped {
        notes.warn("index_stale");
        notes.decide("retry_later", format!("The index could not be brought up to date. {cause}"));
    } else if waiting + unembedded > 0 {
        notes.decide("retry_later", "The index is still being built: if this is not the answer, ask again soon.");
    }
    if status.is_sitemap_partial {
        notes.warn("sitemap_partial");
    }
    if status.is_full {
        notes.warn("index_full");
        notes.decide("ask_operator", "The site is larger than OCCAM_INDEX_MAX_BYTES allows.");
    } else if unvisited > 0 {
        notes.decide("widen_index", "The site has more pages: raise max_pages, or ask a narrower folder.");
    }
}
