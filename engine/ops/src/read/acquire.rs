//! `acquire`: the first try at a URL.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use flow::{Call, Failure, Object, Operator, Reads, Work};
use formats::Format;
use net::{Accept, Response};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    attempt::Attempt,
    route::{Policy, Route},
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
    /// Read the site's /llms.txt instead, if it has one.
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
            (route.playbook, route.accepts_thin) = (playbook, settings.accept_thin);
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

async fn first_try(route: Route, prefer_llms_txt: bool, call: &Call) -> Result<Attempt, Failure> {
    if let Some(body) = call.caller().local_body(&route.request.url) {
        let (url, body) = (route.request.url.clone(), body.clone());
        let response = Response { url, status: 200, headers: Default::default(), body, redirects: 0 };
        return Ok(Route { policy: Policy::Http, ..route }.attempt("file", response, Instant::now()));
    }
    if prefer_llms_txt && let Some(attempt) = llms_txt(&route, call).await {
        return Ok(attempt);
    }
    match route.policy {
        Policy::Browser => route.in_browser(call).await,
        Policy::Http | Policy::HttpThenBrowser => route.over_http(call).await,
    }
}

async fn llms_txt(route: &Route, call: &Call) -> Option<Attempt> {
    let mut request = route.request.on_same_site("/llms.txt");
    // The page itself may still be needed.
    request.deadline -= request.deadline.saturating_duration_since(Instant::now()) * 3 / 4;
    let mut attempt = route.over_http_from(request, call).await.ok().filter(|attempt| attempt.status == 200)?;
    // Many sites answer every path with a page of HTML.
    let format = attempt.format()?;
    let first = attempt.body.bytes.trim_ascii_start().first()?;
    if !matches!(format, Format::Markdown | Format::Text) || *first == b'<' {
        return None;
    }
    attempt.notes.fields.insert("llmsTxt".into(), true.into());
    attempt.steps.insert("prefer_llms_txt".into(), true.into());
    Some(attempt)
}
