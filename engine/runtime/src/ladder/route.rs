//! The terms on which a page is fetched, and one rung's try at it.

use std::{
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use flow::{Call, Failure, Json, Object, Reads, object, on_cpu};
use futures_util::FutureExt;
use net::{NetError, Policy, Request, Response};
use regex::bytes::Regex;
use serde_json::json;
use url::{Position, Url};

use super::attempt::Attempt;
use crate::{
    call::{CallContext, Caller, Redirect, RedirectCheck, parse_url, url_argument, without_password},
    values::{Link, Origin, Playbook},
};

/// What every rung needs to try the same page.
#[derive(Clone)]
pub struct Route {
    /// As the caller wrote it.
    pub requested: String,
    pub request: Request,
    pub policy: Policy,
    pub playbook: Option<Playbook>,
    /// The caller wants the page's elements, however little text they hold.
    pub accepts_thin: bool,
    /// The call continues an earlier one, whose page may have been kept.
    pub is_paging: bool,
    /// See [`Link::OF_THIN_PAGE`].
    pub wants_links: bool,
}

impl Route {
    /// With the call's deadline and grant, and the named session.
    pub async fn new(url: String, session_profile: Option<String>, call: &Call) -> Result<Self, Failure> {
        let given = url_argument("url", &url)?;
        let mut request = Request::new(call.with_password(&given).unwrap_or_else(|| given.clone()));
        request.grant = call.caller().grant_for(&given);
        request.deadline = call.deadline().into_std();
        request.redirect_check = call.redirect_check().get().map(|check| check_from(&given, check));
        if let Some(id) = session_profile.filter(|id| !id.is_empty()) {
            let folder = call.services().sessions();
            let session = on_cpu(move || folder.load(&id).map_err(|error| Failure::new(error.code(), error))).await?;
            request.session = Some(Arc::new(session));
        }
        if request.is_signed_in() {
            call.privacy().note_sign_in();
        }
        Ok(Self {
            requested: without_password(&url).into_owned(),
            request,
            policy: Policy::default(),
            playbook: None,
            accepts_thin: false,
            is_paging: call.arguments().contains_key("cursor"),
            wants_links: call.needs(Link::OF_THIN_PAGE),
        })
    }

    /// The share of the cache key of any operator that fetches.
    pub fn reads(settings: &Object, call: &Call) -> Reads {
        if settings.get("session_profile").and_then(Json::as_str).is_some_and(|id| !id.is_empty()) {
            return Reads::Private;
        }
        let typed = match call.caller() {
            Caller::CommandLine(grants) if grants.page.is_some() => return Reads::Private,
            Caller::CommandLine(grants) => &grants.typed[..],
            Caller::Mcp(_) => &[],
        };
        let net::Config { allowed, managed, max_response_bytes, transport, .. } = call.services().net.config();
        // A stored reply would be missing from a recording, and a replayed one is no news of the page.
        if !transport.is_live() {
            return Reads::Private;
        }
        Reads::Value(format!("{allowed:?} {typed:?} {managed:?} {max_response_bytes}").into())
    }

    /// What a failure of any operator that fetches says it was about.
    pub fn subject(settings: &Object) -> Option<Object> {
        Some(object(json!({ "url": { "url": settings.get("url")? } })))
    }

    pub(super) fn time_left(&self) -> Duration {
        self.request.deadline.saturating_duration_since(Instant::now())
    }

    /// An immediate meta refresh is one more redirect. The error is the network's own, for the ladder to judge.
    pub async fn over_http(&self, mut request: Request, call: &Call) -> Result<Attempt, NetError> {
        let started = Instant::now();
        loop {
            let response = call.services().net.fetch(&request).await?;
            request = request.after(&response);
            let attempt = self.attempt("http", response, started, call).await;
            match refresh_target(&attempt).await {
                Some(url) => request.url = url,
                None => return Ok(attempt),
            }
        }
    }

    pub async fn attempt(&self, backend: &str, response: Response, started: Instant, call: &Call) -> Attempt {
        if response.is_redacted {
            call.privacy().note_redaction();
        }
        call.caller().note_answer(&self.request.url, &response);
        let origin = Origin {
            requested: self.requested.clone(),
            // With its user's name: two users of one address may see different pages.
            url: parse_url(&self.requested).unwrap_or_else(|_| self.request.url.clone()),
            final_url: response.url.clone(),
            backend: backend.into(),
        };
        Attempt::new(self.clone(), origin, response, started.elapsed()).await
    }
}

/// A redirect back to the requested page, as a cookie check or a reload makes, needs no permission.
fn check_from(requested: &Url, check: &RedirectCheck) -> net::RedirectCheck {
    let requested = requested.clone();
    let check = check.clone();
    net::RedirectCheck::new(move |target: Url| {
        if target[..Position::AfterQuery] == requested[..Position::AfterQuery] {
            return std::future::ready(Ok(())).boxed();
        }
        check(Redirect { requested: requested.clone(), target })
    })
}

async fn refresh_target(attempt: &Attempt) -> Option<Url> {
    // Nearly every page has no such tag, and this spares them a trip to the CPU pool.
    static HINT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?i-u)-equiv[\s="']+refresh"#).expect("a valid pattern"));
    if attempt.status >= 300 || !HINT.is_match(&attempt.body.bytes[..attempt.body.bytes.len().min(1 << 20)]) {
        return None;
    }
    let attempt = attempt.clone();
    on_cpu(move || Ok(attempt.page().ok().and_then(|page| page.refresh_target()))).await.ok()?
}
