//! `search`: asks the configured search provider.

use std::sync::Arc;

use flow::{Call, Code, Failure, Object, Operator, Reads, Work, object};
use net::SearchResult;
use runtime::{CallContext, Link, Rows, budget_read, service_failure, usual_budget};
use schemars::JsonSchema;
use serde::Deserialize;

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
    type Output = Rows;

    fn run((): (), Settings { query, max_results }: Settings, call: Arc<Call>) -> Work<Rows> {
        Work::io(async move {
            if query.trim().is_empty() {
                return Err(Failure::invalid_argument("query", "is empty"));
            }
            let net = &call.services().net;
            let unconfigured = || Failure::new(Code::SearchUnconfigured, "No search provider is set");
            let search = net.config().search.as_ref().ok_or_else(unconfigured)?;
            let found = search.find(net.http(), &query, max_results, call.deadline().into_std()).await;
            let found = found.map_err(service_failure).map_err(about_provider)?;
            let results = Link::distinct(found.into_iter().filter_map(link)).into_iter().take(max_results);
            let mut rows = Rows::new("results", results.map(object), usual_budget(&call));
            rows.notes.set("provider", search.name());
            Ok(rows)
        })
    }

    fn reads(own: &Object, call: &Call) -> Reads {
        let settings = ["OCCAM_SEARCH_PROVIDER", "OCCAM_SEARCH_URL"].map(|name| call.services().settings.text(name));
        Reads::Value(settings.into_iter().collect()).and(budget_read(own, call))
    }
}

fn link(SearchResult { title, url, snippet }: SearchResult) -> Option<Link> {
    Link::new(url?.parse().ok()?, &title.unwrap_or_default(), &snippet.unwrap_or_default())
}

/// The usual next steps are about a page, and would send the caller the wrong way.
fn about_provider(failure: Failure) -> Failure {
    if failure.is_retryable() {
        failure.decide("retry_later", "The search provider is busy or out of reach. Wait retryAfterS seconds if given.")
    } else {
        failure.decide("ask_operator", "Check OCCAM_SEARCH_URL, OCCAM_SEARCH_API_KEY and the provider's quota.")
    }
}
