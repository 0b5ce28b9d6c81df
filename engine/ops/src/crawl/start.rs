//! `start_crawl`: a crawl that has only its first link.

use std::sync::Arc;

use flow::{Call, Json, Object, Operator, Reads, Work, on_cpu};
use jobs::crawl::Limits;
use runtime::{CallContext, Route, jobs::Scope, pattern};
use schemars::JsonSchema;
use serde::Deserialize;

use super::state::Crawl;

pub struct StartCrawl;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    #[serde(flatten)]
    scope: Scope,
    /// The most pages to read.
    #[schemars(range(min = 1, max = 100))]
    max_pages: u32,
    /// The most links to follow from the first page to another.
    #[schemars(range(max = 100))]
    max_depth: u32,
}

impl Operator for StartCrawl {
    const NAME: &'static str = "start_crawl";
    const ABOUT: &'static str = "Starts a crawl of one host, if its robots.txt allows the first page.";
    type Settings = Settings;
    type Input = ();
    type Output = Crawl;

    fn run((): (), Settings { scope, max_pages, max_depth }: Settings, call: Arc<Call>) -> Work<Crawl> {
        Work::io(async move {
            let site = scope.open(call.toolbox().clone(), call.caller().clone(), Some(call.deadline())).await?;
            on_cpu(move || Crawl::new(site, scope.focus_query, Limits { max_pages, max_depth })).await
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        Route::reads(settings, call)
    }

    fn subject(settings: &Object) -> Option<Object> {
        Route::subject(settings)
    }

    fn check_setting(name: &str, value: &Json) -> Result<(), String> {
        match (name, value) {
            ("include" | "exclude", Json::Array(patterns)) => patterns.iter().try_for_each(pattern::check),
            _ => Ok(()),
        }
    }
}
