//! `sitemap`: the pages that a site lists for machines.

use std::sync::Arc;

use flow::{Call, Object, Operator, Reads, Work, on_cpu};
use runtime::{
    Link, Route, Rows, budget_read,
    sitemaps::{self, Listing, Lookup},
    usual_budget,
};
use schemars::JsonSchema;
use serde::Deserialize;

pub struct Sitemap;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Any page of the site, or a sitemap.
    url: String,
    /// `robots` reads only the sitemaps that robots.txt names; `sitemap` also looks in the usual places.
    #[serde(default)]
    source: Lookup,
    /// The saved session to read with.
    session_profile: Option<String>,
}

impl Operator for Sitemap {
    const NAME: &'static str = "sitemap";
    const ABOUT: &'static str = "The pages in a site's sitemaps, through indexes and gzip, shortest paths first.";
    type Settings = Settings;
    type Input = ();
    type Output = Rows;

    fn run((): (), settings: Settings, call: Arc<Call>) -> Work<Rows> {
        Work::io(async move {
            let request = Route::new(settings.url, settings.session_profile, &call).await?.request;
            let Listing { home, mut pages, is_partial, .. } = sitemaps::list(&request, settings.source, &call).await?;
            on_cpu(move || {
                pages.sort_by_cached_key(|link| link.url.path().trim_end_matches('/').matches('/').count());
                let mut rows = Link::rows(Link::distinct(pages), [&request.url, &home], usual_budget(&call));
                rows.notes.set("partial", is_partial.then_some(true));
                Ok(rows)
            })
            .await
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        Route::reads(settings, call).and(budget_read(settings, call))
    }

    fn subject(settings: &Object) -> Option<Object> {
        Route::subject(settings)
    }
}
