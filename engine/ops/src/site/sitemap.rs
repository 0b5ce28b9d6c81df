//! `index_sitemap`: what a site's sitemaps tell an index.

use std::sync::Arc;

use flow::{Call, Object, Operator, Reads, Work, on_cpu};
use runtime::{
    Route,
    sitemaps::{self, Lookup},
    sites::Listed,
};
use schemars::JsonSchema;
use serde::Deserialize;

pub struct IndexSitemap;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The folder.
    url: String,
}

impl Operator for IndexSitemap {
    const NAME: &'static str = "index_sitemap";
    const ABOUT: &'static str = "The pages under a folder that are in the site's sitemaps, with their `lastmod`.";
    type Settings = Settings;
    type Input = ();
    type Output = Listed;

    fn run((): (), Settings { url }: Settings, call: Arc<Call>) -> Work<Listed> {
        Work::io(async move {
            let request = Route::new(url, None, &call).await?.request;
            let listing = sitemaps::list(&request, Lookup::Sitemap, &call).await?;
            on_cpu(move || Ok(Listed::within(&request.url, listing))).await
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        Route::reads(settings, call)
    }
}
