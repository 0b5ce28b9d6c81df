//! The ladder. It passes on a usable attempt, tries the next rung where that can help, and otherwise says why the page
//! could not be had.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use flow::{Call, Code, Failure, Json, Work, object, on_cpu};
use net::{HostPattern, Policy};
use serde_json::json;
use url::Url;

use super::{Attempt, Route, llms_txt, revalidation};
use crate::{
    call::CallContext,
    reply::{REDIRECT_REFUSED, advise, net_failure, service_failure},
};

pub async fn first_try(mut route: Route, prefer_llms_txt: bool, call: &Call) -> Result<Attempt, Failure> {
    if let Some(page) = call.caller().local_page(&route.request.url) {
        let mut response = page.response.clone();
        response.url.set_fragment(route.request.url.fragment());
        route.policy = Policy::Http;
        return Ok(route.attempt(page.backend, response, Instant::now(), call).await);
    }
    if prefer_llms_txt && let Some(attempt) = llms_txt::nearest(&route, call).await {
        return Ok(attempt);
    }
    if route.policy == Policy::Browser {
        return route.in_browser(call).await;
    }
    let started = Instant::now();
    match revalidation::over_http(&route, call).await {
        // There is no attempt to hand to `escalate`, so the ladder is climbed from here.
        Err(error) if error.browser_may_pass() && route.policy == Policy::HttpThenBrowser => {
            climb(&route, net_failure(error), started.elapsed(), call).await
        }
        outcome => outcome.map_err(net_failure),
    }
}

/// Nearly every page is usable as it came, and then goes on from the thread that parsed it.
pub fn escalate(attempt: Attempt, call: Arc<Call>) -> Work<Attempt> {
    Work::cpu_then(move || {
        let check = attempt.check();
        if check.is_ok() && !attempt.awaits_scripts() && attempt.frames_to_read().is_empty() {
            return Work::done(attempt);
        }
        Work::io(async move { completed(attempt, check, &call).await })
    })
}

/// `check` is the attempt's own.
async fn completed(attempt: Attempt, check: Result<(), Failure>, call: &Call) -> Result<Attempt, Failure> {
    match best_attempt(attempt.clone(), check, call).await {
        Ok(best) => Ok(best.with_frames(call).await),
        // With no browser to be had, a page that only holds frames is still as good as they are.
        Err(failure) if failure.code == Code::ThinExtract && attempt.only_holds_frames() => {
            let framed = attempt.with_frames(call).await;
            if framed.frames.iter().any(|frame| !frame.blocks.is_empty()) { Ok(framed) } else { Err(failure) }
        }
        Err(failure) => Err(failure),
    }
}

async fn best_attempt(attempt: Attempt, check: Result<(), Failure>, call: &Call) -> Result<Attempt, Failure> {
    let route = attempt.route.clone();
    let final_url = attempt.origin.final_url.clone();
    let latency = attempt.latency;
    let was_fetched = call.caller().local_page(&route.request.url).is_none();
    // The first try has climbed already if HTTP gave no attempt.
    let can_climb = route.policy == Policy::HttpThenBrowser && attempt.origin.backend == "http";
    let is_held_to_http = route.policy == Policy::Http && was_fetched;
    match check.map(|()| attempt) {
        Ok(attempt) if can_climb && attempt.awaits_scripts() && !is_public_reference(&final_url) => {
            Ok(Box::pin(with_scripts_run(attempt, call)).await)
        }
        Err(failure) if can_climb && may_pass_higher(&failure, &final_url) => {
            Box::pin(climb(&route, failure, latency, call)).await
        }
        Err(failure) if is_held_to_http && failure.code == Code::ThinExtract => {
            Err(failure.decide("use_browser", "If scripts fill this page, backend_policy browser reads it."))
        }
        Err(failure) if is_held_to_http && failure.code == Code::ConsentRequired => {
            Err(failure.decide("use_browser", "If the page lets consent be refused, backend_policy browser does that."))
        }
        outcome => outcome,
    }
}

/// The browser's version of a page that is usable as it is, and that stands if the browser does no better.
async fn with_scripts_run(mut over_http: Attempt, call: &Call) -> Attempt {
    let mut route = over_http.route.clone();
    route.request.deadline = Instant::now() + route.time_left() / 2;
    let mut recovery = Recovery::default();
    match recovery.try_rung("browser", route.in_browser(call)).await {
        Ok(mut in_browser) => {
            recovery.note_first(Some(Code::ThinExtract), over_http.latency);
            in_browser.notes.set("recovery", recovery.0);
            in_browser
        }
        Err(failure) => {
            recovery.note_first(None, over_http.latency);
            over_http.notes.set("recovery", recovery.0);
            if failure.code == Code::WorkersUnavailable {
                let install = advise(failure).decisions[0].clone();
                over_http.notes.decide(install.action, install.reason);
            }
            over_http
        }
    }
}

async fn judged(attempt: Attempt) -> Result<Attempt, Failure> {
    on_cpu(move || attempt.check().map(|()| attempt)).await
}

/// Tries the rungs above HTTP, which has failed after `latency`.
async fn climb(route: &Route, over_http: Failure, latency: Duration, call: &Call) -> Result<Attempt, Failure> {
    let mut recovery = Recovery::default();
    recovery.note_first(Some(over_http.code), latency);
    let outcome = higher_rungs(route, over_http, &mut recovery, call).await;
    recovery.add_to(outcome)
}

async fn higher_rungs(
    route: &Route,
    over_http: Failure,
    recovery: &mut Recovery,
    call: &Call,
) -> Result<Attempt, Failure> {
    let in_browser = match recovery.try_rung("browser", route.in_browser(call)).await {
        Ok(attempt) => return Ok(attempt),
        Err(failure) if failure.details.contains_key(REDIRECT_REFUSED) => return Err(failure),
        Err(failure) => failure,
    };
    let net = &call.services().net;
    if let Some(provider) = &net.config().managed
        && provider.takes(&route.request)
        && !is_final(&over_http)
        && !is_final(&in_browser)
        // A provider might give the consent.
        && ![over_http.code, in_browser.code].contains(&Code::ConsentRequired)
    {
        let backend = format!("managed_{}", provider.name());
        let started = Instant::now();
        let fetched = async {
            let response = net.fetch_through(provider, &route.request).await.map_err(service_failure)?;
            // The provider has followed any redirects by now, but their page need not be taken.
            route.request.check_redirect(&response.url).await.map_err(net_failure)?;
            Ok(route.attempt(&backend, response, started, call).await)
        };
        match recovery.try_rung(&backend, fetched).await {
            Ok(attempt) => return Ok(attempt),
            Err(failure) => tracing::warn!("{backend} did not get the page: {failure}"),
        }
    }
    Err(more_informative(over_http, in_browser))
}

/// Whether a browser could do better than this failure of the HTTP rung.
pub fn may_pass_higher(failure: &Failure, url: &Url) -> bool {
    let codes = [Code::ThinExtract, Code::ConsentRequired, Code::CaptchaOrChallenge, Code::Http(403), Code::Http(503)];
    codes.contains(&failure.code) && !is_final(failure) && !is_public_reference(url)
}

/// Whether any other rung would meet the same answer, or would be a way round a refusal that has to stand.
fn is_final(failure: &Failure) -> bool {
    let codes =
        [Code::DnsError, Code::TlsError, Code::PrivateUrlBlocked, Code::ResponseTooLarge, Code::TooManyRedirects];
    let status = failure.details.get("statusCode").and_then(Json::as_u64);
    codes.contains(&failure.code) || matches!(status, Some(404 | 410 | 429))
}

fn is_public_reference(url: &Url) -> bool {
    let hosts = include_str!("public_reference_hosts.txt").lines().filter(|line| !line.starts_with('#'));
    hosts.filter_map(|host| host.parse::<HostPattern>().ok()).any(|host| host.with_subdomains().matches(url))
}

/// Of two equals, the browser's: it saw more.
fn more_informative(over_http: Failure, in_browser: Failure) -> Failure {
    if in_browser.code == Code::NotRecorded {
        over_http
    } else if in_browser.code == Code::WorkersUnavailable {
        // A browser is only a second chance after a failure on the wire, so the usual advice comes first.
        let is_on_the_wire = matches!(over_http.code, Code::TlsError | Code::NetworkError);
        let over_http = if is_on_the_wire { advise(over_http) } else { over_http };
        let install = advise(in_browser.clone()).decisions[0].clone();
        over_http.decide(install.action, format!("{}. {}", in_browser.message, install.reason))
    } else if rank(in_browser.code) <= rank(over_http.code) {
        in_browser
    } else {
        over_http
    }
}

/// Lower tells the caller more.
fn rank(code: Code) -> u8 {
    match code {
        Code::RequiresLogin | Code::Http(401) | Code::Http(403) => 0,
        Code::CaptchaOrChallenge | Code::ConsentRequired => 1,
        Code::TlsError => 2,
        Code::ThinExtract => 6,
        Code::Timeout | Code::NetworkError | Code::DnsError | Code::ExtractionFailed => 7,
        Code::Http(400..500) => 3,
        Code::Http(_) => 4,
        // A refusal of ours, which explains why the page stayed thin.
        _ => 5,
    }
}

/// The rungs that were tried, for the reply.
#[derive(Default)]
struct Recovery(Vec<Json>);

impl Recovery {
    /// Of the HTTP rung.
    fn note_first(&mut self, code: Option<Code>, latency: Duration) {
        self.0.insert(0, Self::rung("http", code, latency));
    }

    fn rung(backend: &str, code: Option<Code>, latency: Duration) -> Json {
        let latency = latency.as_millis() as u64;
        object(json!({ "backend": backend, "usable": code.is_none(), "failureCode": code, "latencyMs": latency }))
            .into()
    }

    async fn try_rung(
        &mut self,
        backend: &str,
        fetch: impl Future<Output = Result<Attempt, Failure>>,
    ) -> Result<Attempt, Failure> {
        let started = Instant::now();
        let outcome = async { judged(fetch.await?).await }.await;
        self.0.push(Self::rung(backend, outcome.as_ref().err().map(|failure| failure.code), started.elapsed()));
        outcome
    }

    fn add_to(self, mut outcome: Result<Attempt, Failure>) -> Result<Attempt, Failure> {
        match &mut outcome {
            Ok(attempt) => attempt.notes.set("recovery", self.0),
            Err(failure) => _ = failure.fields.insert("recovery".into(), self.0.into()),
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_on_a_public_reference_host_stops_the_ladder() {
        let climbs = |url: &str| may_pass_higher(&Failure::new(Code::Http(403), ""), &url.parse().unwrap());
        assert!(!climbs("https://en.wikipedia.org/wiki/Tide") && !climbs("https://docs.rs/url"));
        assert!(climbs("https://wikipedia.org.example.com/") && climbs("https://example.com/wikipedia.org"));
    }

    #[test]
    fn the_more_informative_failure_is_reported_whichever_rung_met_it() {
        let order = [
            Code::Http(403),
            Code::CaptchaOrChallenge,
            Code::TlsError,
            Code::Http(404),
            Code::Http(503),
            Code::ThinExtract,
            Code::Timeout,
        ];
        for pair in order.windows(2) {
            let [better, worse] = [0, 1].map(|at| Failure::new(pair[at], ""));
            assert_eq!(more_informative(better.clone(), worse.clone()), better);
            assert_eq!(more_informative(worse, better.clone()), better);
        }
    }
}
