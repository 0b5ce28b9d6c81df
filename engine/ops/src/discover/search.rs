//! `search`: asks the configured search provider.

use std::sync::Arc;

use flow::{Call, Failure, Object, Operator, Reads, Work};
use net::SearchResult;
use schemars::JsonSchema;
use serde::Deserialize;

use super::links::{Link, Links, Source};
use crate::{context::CallContext, read::service_failure};

pub struct Search;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// What to search for.
    query: String,
    /// The most results to give.
    #[schemars(range(min = 1, max = 20))]
    max_results: usize,
}

impl Operator for Search {
    const NAME: &'static str = "search";
    const ABOUT: &'static str = "Searches the web through OCCAM_SEARCH_PROVIDER.";
    type Settings = Settings;
    type Input = ();
    type Output = Links;

    fn run((): (), Settings { query, max_results }: Settings, call: Arc<Call>) -> Work<Links> {
        Work::io(async move {
            if query.trim().is_empty() {
                return Err(Failure::invalid_argument("query", "is empty"));
            }
            let net = &call.services().net;
            let unconfigured = || Failure::new("search_unconfigured", "No search provider is set");
            let search = net.config().search.as_ref().ok_or_else(unconfigured)?;
            let found = search.find(net.http(), &query, max_results, call.deadline().into_std()).await;
            let found = found.map_err(service_failure).map_err(about_provider)?;
            let mut links = Links::new(Source::Search { provider: search.name() }, found.into_iter().filter_map(link));
            links.links.truncate(max_results);
            Ok(links)
        })
    }

    fn reads(_: &Object, call: &Call) -> Reads {
        let settings = ["OCCAM_SEARCH_PROVIDER", "OCCAM_SEARCH_URL"].map(|name| call.services().settings.text(name));
        Reads::Value(settings.into_iter().collect())
    }
}

fn link(SearchResult { title, url, snippet }: SearchResult) -> Option<Link> {
    Link::new(url?.parse().ok()?, &title.unwrap_or_default(), &snippet.unwrap_or_default())
}

/// The usual next steps are about a page, and would send the caller the wrong way.
fn about_provider(failure: Failure) -> Failure {
    if failure.details.contains_key("retryable") {
        failure.decide("retry_later", "The search provider is busy or out of reach. Wait retryAfterS seconds if given.")
    } else {
        failure.decide("ask_operator", "Check OCCAM_SEARCH_URL, OCCAM_SEARCH_API_KEY and the provider's quota.")
    }
}
