//! One page, from navigation through any actions to its settled HTML.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bytes::Bytes;
use chromiumoxide::cdp::browser_protocol::fetch::{
    AuthChallengeResponse, AuthChallengeResponseResponse, ContinueRequestParams, ContinueWithAuthParams,
    FailRequestParams, HeaderEntry,
};
use chromiumoxide::cdp::browser_protocol::network::ErrorReason;
use chromiumoxide::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, HandleJavaScriptDialogParams, NavigateParams,
};
use futures_util::future::{BoxFuture, FutureExt, pending};
use reqwest::header::{CONTENT_TYPE, HeaderValue, REFRESH};
use url::Url;

use super::actions::{self, Action, Effect, Miss, Reason, Report, Sequence, perform};
use super::devtools::DevTools;
use super::events::{Challenge, Event, Frame, Paused};
use super::file::{forbids_scripts, is_file, read_file};
use super::gate::{self, Gate};
use super::settle::{Progress, Settling};
use super::tab::Tab;
use crate::access::{Access, Endpoint, MAX_REDIRECTS, NetError, host_of};
use crate::http::{RENDERED_HTML, Request, Response};

const POLL_INTERVAL: Duration = Duration::from_millis(15);

pub(super) async fn visit(
    mut tab: Tab,
    access: &Access,
    request: &Request,
    actions: &[Action],
) -> Result<(Response, Report), NetError> {
    let mut visit = Visit {
        page: &tab.page,
        gate: &tab.gate,
        main_frame: &tab.main_frame,
        request,
        limit: access.max_response_bytes,
        hops: request.redirects,
        load: None,
        shown: None,
        unanswered: HashMap::new(),
        settling: Settling::new(Instant::now()),
        question: pending().boxed(),
        sequence: Sequence::new(actions),
        is_acting: false,
    };
    if !actions.is_empty() {
        tab.page.call(AddScriptToEvaluateOnNewDocumentParams::new(actions::SCRIPT)).await?;
    }
    tab.page.send(NavigateParams::new(request.url.as_str()));
    let mut serving = std::pin::pin!(tab.gate.serve(access, request));
    loop {
        let outcome = tokio::select! {
            // Events first: an answer must be judged in the light of all that came before it.
            biased;
            error = &mut serving => return Err(NetError::render(error)),
            event = tab.events.recv() => match Event::parse(event.ok_or_else(NetError::browser_gone)?) {
                Some(event) => visit.on_event(event).await?,
                None => None,
            },
            answer = &mut visit.question => visit.on_answer(answer)?,
        };
        if let Some(response) = outcome {
            return Ok((response, visit.sequence.finish()));
        }
    }
}

/// A response once the visit is over, and `None` while it goes on.
type Outcome = Result<Option<Response>, NetError>;

struct Visit<'a> {
    page: &'a DevTools,
    gate: &'a Gate,
    main_frame: &'a str,
    request: &'a Request,
    limit: usize,
    hops: usize,
    /// The main frame's latest request.
    load: Option<Load>,
    /// The head of the document in the main frame. Its URL is Chromium's word, never a script's.
    shown: Option<Response>,
    /// When each request began that could still add to the page.
    unanswered: HashMap<String, Instant>,
    settling: Settling,
    question: BoxFuture<'static, Answer>,
    sequence: Sequence<'a>,
    /// `question` is an action, which has to run to its end even if it leads to another document.
    is_acting: bool,
}

struct Load {
    network_id: Option<String>,
    url: Url,
    head: Option<Response>,
    received: usize,
    /// It may yet replace the document that is shown.
    is_pending: bool,
}

enum Answer {
    Progress(Progress),
    Acted(Result<Effect, NetError>),
    Html(Result<Option<String>, NetError>),
    File(Result<Response, NetError>),
}

impl Visit<'_> {
    async fn on_event(&mut self, event: Event) -> Outcome {
        match event {
            Event::Paused(paused) => return self.on_paused(paused).await.map(|()| None),
            Event::AuthRequired { request_id, auth_challenge } => {
                self.page.send(ContinueWithAuthParams::new(request_id, self.answer_challenge(&auth_challenge)));
            }
            // A worker's script has no loader, and its end is reported to the worker.
            Event::Sent { request_id, loader_id, frame_id, r#type, document_url } => {
                let builds_page = ["Document", "Script", "Stylesheet", "XHR", "Fetch"].contains(&r#type.as_str());
                if builds_page && self.is_read(&frame_id, &document_url) && !loader_id.is_empty() {
                    self.unanswered.insert(request_id, Instant::now());
                } else {
                    // A frame may have been redirected to another origin.
                    self.unanswered.remove(&request_id);
                }
            }
            Event::Received { request_id, data_length } => {
                if let Some(load) = self.load.as_mut().filter(|load| load.network_id == Some(request_id)) {
                    load.received += data_length;
                    if load.received > self.limit {
                        return Err(NetError::TooLarge(self.limit));
                    }
                }
            }
            Event::Ended { request_id, error_text } => return self.on_ended(request_id, error_text),
            Event::Navigated { frame } if frame.id == self.main_frame => self.on_navigated(frame),
            Event::Moved { frame_id, url } if frame_id == self.main_frame => {
                self.shown = self.shown.take().map(|shown| Response { url, ..shown });
            }
            Event::Dialog { r#type } => return Ok(self.on_dialog(&r#type)),
            Event::Popup { url } => return Ok(self.stop_at(Miss::opening(Reason::Popup, &url))),
            Event::Download { url } => return Ok(self.stop_at(Miss::opening(Reason::Download, &url))),
            Event::Crashed {} => return Err(NetError::render("the page crashed")),
            Event::Navigated { .. } | Event::Moved { .. } => {}
        }
        Ok(None)
    }

    /// Nothing is ever confirmed, but that a page may be left.
    fn on_dialog(&mut self, kind: &str) -> Option<Response> {
        self.page.send(HandleJavaScriptDialogParams::new(kind == "beforeunload"));
        match kind {
            "beforeunload" => {}
            "alert" => self.sequence.report.dismissed_alert |= self.sequence.has_begun(),
            _ => return self.stop_at(Reason::Dialog.into()),
        }
        None
    }

    /// Ends the visit without its page, if an action is to blame. What a page does before the first is its own affair.
    fn stop_at(&mut self, miss: Miss) -> Option<Response> {
        if !self.sequence.has_begun() {
            return None;
        }
        self.sequence.note(Effect::Missed(miss));
        self.shown.take()
    }

    /// Only the gate is answered. A site gets its credentials unasked, or not at all.
    fn answer_challenge(&self, challenge: &Challenge) -> AuthChallengeResponse {
        if challenge.source.as_deref() != Some("Proxy") || challenge.realm != gate::REALM {
            return AuthChallengeResponse::new(AuthChallengeResponseResponse::CancelAuth);
        }
        AuthChallengeResponse {
            response: AuthChallengeResponseResponse::ProvideCredentials,
            username: Some(gate::REALM.to_owned()),
            password: Some(self.gate.password().to_owned()),
        }
    }

    /// Whether a frame's text becomes part of the page.
    fn is_read(&self, frame_id: &str, document_url: &str) -> bool {
        let has_origin_of =
            |shown: &Response| Url::parse(document_url).is_ok_and(|url| url.origin() == shown.url.origin());
        frame_id == self.main_frame || self.shown.as_ref().is_some_and(has_origin_of)
    }

    async fn on_paused(&mut self, paused: Paused) -> Result<(), NetError> {
        let is_main = paused.resource_type == "Document" && paused.frame_id == self.main_frame;
        let is_answered = paused.response_status_code.is_some() || paused.response_error_reason.is_some();
        let url = match Url::parse(&paused.request.url) {
            Ok(url) if !paused.is_decoration() => url,
            _ => {
                self.page.send(FailRequestParams::new(paused.request_id, ErrorReason::BlockedByClient));
                return Ok(());
            }
        };
        let mut resume = ContinueRequestParams::new(paused.request_id.clone());
        if !is_answered {
            resume.headers = self.signed_headers(&url, &paused);
        }
        if is_main && !is_answered {
            if self.hops > MAX_REDIRECTS {
                return Err(NetError::TooManyRedirects);
            }
            if self.hops > 0 {
                self.request.check_redirect(&url).await?;
            }
            self.hops += 1;
            self.load = Some(Load { network_id: paused.network_id, url, head: None, received: 0, is_pending: true });
        } else if is_main
            && let Some(status) = paused.response_status_code
            && let Some(load) = &mut self.load
        {
            let fields = paused.response_headers.into_iter();
            let headers = fields.filter_map(|field| field.name.parse().ok().zip(field.value.parse().ok())).collect();
            let head = Response { redirects: self.hops - 1, ..Response::new(url, status, headers, Bytes::new()) };
            if (is_file(&head) && (self.shown.is_none() || self.sequence.has_begun())) || forbids_scripts(&head) {
                let file = read_file(self.page.clone(), paused.request_id, head, self.limit);
                self.is_acting = false;
                self.question = file.map(Answer::File).boxed();
                return Ok(());
            }
            load.head = Some(head);
        }
        self.page.send(resume);
        Ok(())
    }

    /// Chromium does not carry these over a redirect; it asks again about each hop.
    fn signed_headers(&self, url: &Url, paused: &Paused) -> Option<Vec<HeaderEntry>> {
        let added = self.request.credentials_for(url);
        if added.is_empty() {
            return None;
        }
        let own = paused.request.headers.iter().filter(|(name, _)| !added.contains_key(name.as_str()));
        let own = own.map(|(name, value)| HeaderEntry::new(name, value));
        let entries =
            added.iter().map(|(name, value)| HeaderEntry::new(name.as_str(), String::from_utf8_lossy(value.as_ref())));
        Some(own.chain(entries).collect())
    }

    fn on_ended(&mut self, request_id: String, error: Option<String>) -> Outcome {
        if self.unanswered.remove(&request_id).is_some() {
            self.settling.note_activity(Instant::now());
        }
        let load = self.load.as_mut().filter(|load| load.network_id == Some(request_id));
        let Some(load) = load else { return Ok(None) };
        load.is_pending = false;
        let Some(error) = error else { return Ok(None) };
        match (error.trim_start_matches("net::"), load.head.take()) {
            // A download, or a navigation that another replaced: the document that was there stays.
            ("ERR_ABORTED", _) if self.shown.is_some() => Ok(None),
            // A status without a page to show.
            ("ERR_ABORTED" | "ERR_HTTP_RESPONSE_CODE_FAILURE" | "ERR_INVALID_AUTH_CREDENTIALS", Some(head))
                if !(300..400).contains(&head.status) =>
            {
                Ok(Some(head))
            }
            (error, head) => {
                let target = head.and_then(|head| head.url.join(head.header("location")?).ok());
                if let Some(target) = target {
                    // A redirect to another scheme fails with the same error as over HTTP.
                    Endpoint::of(&target)?;
                }
                Err(self.gate.failure(&load.url).unwrap_or_else(|| load_error(&load.url, error)))
            }
        }
    }

    fn on_navigated(&mut self, Frame { mut url, url_fragment, .. }: Frame) {
        url.set_fragment(url_fragment.as_deref().and_then(|fragment| fragment.strip_prefix('#')));
        // Chromium's own error page, or one that a script made up, is not the site's.
        self.shown = match self.load.as_ref().and_then(|load| load.head.clone()) {
            Some(head) if Endpoint::of(&url).is_ok() => Some(Response { url, ..head }),
            _ => None,
        };
        self.unanswered.retain(|id, _| self.load.as_ref().is_some_and(|load| load.network_id.as_ref() == Some(id)));
        self.settling = Settling::new(Instant::now());
        if let Some(load) = &mut self.load {
            load.is_pending = false;
        }
        if !self.is_acting {
            self.question = if self.shown.is_some() { self.ask_progress() } else { pending().boxed() };
        }
    }

    fn on_answer(&mut self, answer: Answer) -> Outcome {
        let newest_request = self.unanswered.values().max().copied();
        self.question = match answer {
            Answer::File(file) => return file.map(Some),
            Answer::Html(Ok(html)) => {
                let html = html.filter(|html| html.len() <= self.limit).ok_or(NetError::TooLarge(self.limit))?;
                let mut response = self.shown.take().ok_or_else(|| NetError::render("the page went away"))?;
                response.headers.insert(CONTENT_TYPE, HeaderValue::from_static(RENDERED_HTML));
                return Ok(Some(Response { body: html.into(), ..response }));
            }
            // A question fails when the document is being replaced, and then a new one is on its way.
            Answer::Html(Err(error)) if newest_request.is_none() => return Err(error),
            Answer::Acted(effect) => {
                self.sequence.note(effect?);
                self.is_acting = false;
                self.settling = Settling::new(Instant::now());
                self.ask_progress()
            }
            Answer::Progress(progress)
                if self.settling.is_done(progress, newest_request, Instant::now()) && !self.is_leaving() =>
            {
                self.act_or_read()
            }
            Answer::Progress(_) | Answer::Html(Err(_)) => self.ask_progress(),
        };
        Ok(None)
    }

    /// Whether an action has asked for another page, which is then waited for however slow it is.
    fn is_leaving(&self) -> bool {
        self.sequence.has_begun() && self.load.as_ref().is_some_and(|load| load.is_pending)
    }

    fn act_or_read(&mut self) -> BoxFuture<'static, Answer> {
        if self.shown.as_ref().is_some_and(Response::is_success)
            && let Some(action) = self.sequence.next()
        {
            self.is_acting = true;
            // Each action may be redirected as often as a read. Where it leads is checked as a redirect is.
            self.hops = 1;
            return perform(self.page.clone(), action).map(Answer::Acted).boxed();
        }
        let snapshot = format!(
            "window.occamflowRows?.restore(), window.occamflowChanges?.mark(), occamflow.snapshot({})",
            self.limit
        );
        self.page.evaluate(snapshot).map(Answer::Html).boxed()
    }

    fn ask_progress(&self) -> BoxFuture<'static, Answer> {
        let asked = self.page.evaluate::<Progress>("occamflow.progress()".into());
        // `page.js` cannot see the headers.
        let will_refresh = self.shown.as_ref().is_some_and(|shown| shown.headers.contains_key(REFRESH));
        Box::pin(async move {
            tokio::time::sleep(POLL_INTERVAL).await;
            let mut progress = asked.await.unwrap_or_default();
            progress.is_static &= !will_refresh;
            Answer::Progress(progress)
        })
    }
}

fn load_error(url: &Url, name: &str) -> NetError {
    if name.contains("CERT") || name.contains("SSL") {
        NetError::Tls { host: host_of(url), cause: name.to_owned() }
    } else if name.contains("TIMED_OUT") {
        NetError::timeout(url)
    } else {
        NetError::network(url, name)
    }
}
