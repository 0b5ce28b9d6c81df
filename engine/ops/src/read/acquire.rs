//! `acquire`: the first try at a URL.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use flow::{Call, Failure, Object, Operator, Reads, Work};
use net::{Accept, Response};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    attempt::Attempt,
    escalate, llms_txt,
    route::{Policy, Route, net_failure},
};
use crate::{context::CallContext, playbook::Playbook};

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

async fn first_try(mut route: Route, prefer_llms_txt: bool, call: &Call) -> Result<Attempt, Failure> {
    if let Some(body) = call.caller().local_body(&route.request.url) {
        let response = Response::new(route.request.url.clone(), 200, Default::default(), body.clone());
        route.policy = Policy::Http;
        return Ok(route.attempt("file", response, Instant::now(), call).await);
    }
    if prefer_llms_txt && let Some(attempt) = llms_txt::nearest(&route, call).await {
        return Ok(attempt);
    }
    if route.policy == Policy::Browser {
        return route.in_browser(call).await;
    }
    let started = Instant::now();
    match route.over_http(route.request.clone(), call).await {
        // There is no attempt to hand to `escalate`, so the ladder is climbed from here.
        Err(error) if error.browser_may_pass() && route.policy == Policy::HttpThenBrowser => {
            escalate::climb(&route, net_failure(error), started.elapsed(), call).await
        }
        outcome => outcome.map_err(net_failure),
    }
}
