//! `acquire`: the first try at a URL.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use flow::{Call, Failure, Json, Object, Operator, Reads, Work};
use net::{Accept, Policy};
use runtime::{Attempt, Playbook, Route, first_try};
use schemars::JsonSchema;
use serde::Deserialize;

pub struct Acquire;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The page to get.
    url: String,
    /// Which rungs may be tried, here and by `escalate`. Default: the playbook's, or http_then_browser.
    backend_policy: Option<Policy>,
    /// The saved session to read with.
    session_profile: Option<String>,
    /// Read the nearest llms.txt instead, if the site has one.
    #[serde(default)]
    prefer_llms_txt: bool,
    /// Ask for HTML where a site also offers Markdown, for operators that need elements or every link.
    #[serde(default)]
    prefer_html: bool,
    /// Let `escalate` pass a page with next to no text, once no rung can add to it.
    #[serde(default)]
    accept_thin: bool,
    /// Give up on this page before the call's deadline.
    #[schemars(range(min = 1, max = 3_600_000))]
    timeout_ms: Option<u64>,
    /// The `validators` of an `index_entry`. If the page is still the same, `escalate` fails with `http_304`.
    validators: Option<Json>,
}

impl Operator for Acquire {
    const NAME: &'static str = "acquire";
    const ABOUT: &'static str = "Gets a URL, behind the address guard and within the size limit.";
    type Settings = Settings;
    type Input = Option<Playbook>;
    type Output = Attempt;

    fn run(playbook: Option<Playbook>, settings: Settings, call: Arc<Call>) -> Work<Attempt> {
        Work::io(async move {
            let mut route = Route::new(settings.url, settings.session_profile, &call).await?;
            route.policy =
                settings.backend_policy.or_else(|| playbook.as_ref()?.preferred_backend()).unwrap_or_default();
            if settings.prefer_html || playbook.as_ref().is_some_and(Playbook::needs_html) {
                route.request.accept = Accept::Html;
            }
            route.playbook = playbook;
            route.accepts_thin = settings.accept_thin;
            if let Some(timeout) = settings.timeout_ms.map(Duration::from_millis) {
                route.request.deadline = route.request.deadline.min(Instant::now() + timeout);
            }
            route.request.validators = serde_json::from_value(settings.validators.unwrap_or_default())
                .map_err(|cause| Failure::invalid_argument("validators", format_args!("are not a page's: {cause}")))?;
            first_try(route, settings.prefer_llms_txt, &call).await
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        Route::reads(settings, call)
    }

    fn subject(settings: &Object) -> Option<Object> {
        Route::subject(settings)
    }
}
