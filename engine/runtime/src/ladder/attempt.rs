//! One try at getting a page.

use std::{sync::Arc, time::Duration};

use flow::{Code, Data, Failure, Object, object};
use formats::{Format, Page, PageError};
use html::{Html, Verdict};
use net::{Policy, Response, Validators};
use serde_json::json;

use super::{Body, Route, admission::PageSlot, frames::ReadFrame};
use crate::{
    reply::{Notes, with_status},
    values::{Link, Origin, Playbook},
};

#[derive(Clone)]
pub struct Attempt {
    pub route: Route,
    pub origin: Origin,
    pub status: u16,
    pub body: Body,
    pub latency: Duration,
    /// Becomes the start of the document's `steps`.
    pub steps: Object,
    pub notes: Notes,
    pub(super) frames: Vec<ReadFrame>,
    /// After a last action that scrolled: whether it reached the end.
    pub(super) is_scrolled_to_end: Option<bool>,
    pub validators: Option<Validators>,
    retry_after: Option<Duration>,
    is_replayed: bool,
    page: Arc<PageSlot>,
}

impl Attempt {
    /// Waits until there is memory for the page.
    pub async fn new(route: Route, origin: Origin, response: Response, latency: Duration) -> Self {
        let format = Format::of(&response.body, response.content_type(), &origin.final_url).ok();
        let page = PageSlot::admit(&response.body, format).await;
        let mut steps = Object::new();
        if response.is_replayed {
            steps.insert("replay".into(), origin.backend.as_str().into());
        }
        Self {
            route,
            origin,
            status: response.status,
            validators: Validators::of(&response),
            retry_after: response.retry_after(),
            is_replayed: response.is_replayed,
            body: Body { content_type: response.content_type().map(str::to_owned), bytes: response.body },
            latency,
            steps,
            notes: Notes::default(),
            frames: Vec::new(),
            is_scrolled_to_end: None,
            page,
        }
    }

    /// Why the page cannot be used, if it cannot. Belongs on the CPU pool.
    pub fn check(&self) -> Result<(), Failure> {
        let (code, message) = match (self.page().map(|page| page.verdict()), self.status) {
            (Ok(Verdict::Challenge), _) => (Code::CaptchaOrChallenge, "The site answered with a bot check"),
            (_, status @ 300..) => {
                return Err(self.fail(Code::Http(status), format_args!("The server answered {status}")));
            }
            (Ok(verdict), _) if self.is_consent_wall(verdict) => {
                (Code::ConsentRequired, "The page is only a request for consent to tracking")
            }
            (Ok(Verdict::LoginWall), _) => (Code::RequiresLogin, "The page is only a sign-in form"),
            (Ok(verdict @ (Verdict::Thin | Verdict::ScriptShell)), _) if self.will_do(verdict) => return Ok(()),
            (Ok(Verdict::ScriptShell), _) => {
                return Err(self.too_thin("The page has next to no text until scripts fill it"));
            }
            (Ok(Verdict::Thin), _) => return Err(self.too_thin("The page has next to no text")),
            (verdict, _) => return verdict.map(drop),
        };
        Err(self.fail(code, message))
    }

    /// Over HTTP, a shell with a banner may well have a page behind it.
    fn is_consent_wall(&self, verdict: Verdict) -> bool {
        let may_be_filled = verdict == Verdict::ScriptShell && self.origin.backend == "http";
        verdict != Verdict::LoginWall && !may_be_filled && self.held_back(|held| held.is_consent_wall)
    }

    /// Whether a page that looks empty is of use all the same.
    fn will_do(&self, verdict: Verdict) -> bool {
        let Route { policy, playbook, accepts_thin, .. } = &self.route;
        let browser_is_next =
            verdict == Verdict::ScriptShell && *policy == Policy::HttpThenBrowser && self.origin.backend == "http";
        let finds_content =
            |playbook: &Playbook| self.page().is_ok_and(|page| playbook.finds_content(&page, &self.origin.final_url));
        (*accepts_thin && !browser_is_next) || playbook.as_ref().is_some_and(finds_content)
    }

    /// Whether scripts that have not run would add to the page. Belongs on the CPU pool.
    pub fn needs_browser(&self) -> bool {
        let is_shell = || self.page().is_ok_and(|page| page.verdict() == Verdict::ScriptShell);
        self.origin.backend == "http" && (is_shell() || self.awaits_scripts())
    }

    pub fn format(&self) -> Option<Format> {
        Format::of(&self.body.bytes, self.body.content_type.as_deref(), &self.origin.final_url).ok()
    }

    /// Parsed once, on first need, so it belongs on the CPU pool.
    pub fn page(&self) -> Result<Arc<Page>, Failure> {
        let body = &self.body;
        let url = &self.origin.final_url;
        let parse = || {
            if self.route.is_paging
                && let Some(page) = body.recall(url)
            {
                return Ok(page);
            }
            Page::parse(&body.bytes, body.content_type.as_deref(), url).map(Arc::new)
        };
        self.page.get_or_parse(parse).map_err(|error| self.unreadable(error))
    }

    /// `page` as CSS selectors need it.
    pub fn html_of<'a>(&self, page: &'a Page) -> Result<&'a Html, Failure> {
        page.html().ok_or_else(|| self.fail(Code::UnsupportedContentType, "Selectors need an HTML page"))
    }

    pub fn unreadable(&self, error: PageError) -> Failure {
        let code = match error {
            PageError::Unsupported(_) => Code::UnsupportedContentType,
            PageError::TooManyParts(_) => Code::ResponseTooLarge,
            _ => Code::ExtractionFailed,
        };
        self.fail(code, error)
    }

    /// Every page that this one leads to, those in its main content first. Belongs on the CPU pool.
    pub fn links(&self) -> Result<Vec<Link>, Failure> {
        let page = self.page()?;
        let content = page.content();
        Ok(Link::of_page(&self.origin, content.feed.as_ref(), &content.blocks, &page.links()))
    }

    pub(super) fn too_thin(&self, message: &str) -> Failure {
        let failure = self.fail(Code::ThinExtract, message);
        if self.route.wants_links
            && let Ok(links) = self.links()
            && !links.is_empty()
        {
            return failure.field("links", json!(links));
        }
        failure
    }

    /// A failure that says where the attempt ended, as a negative receipt needs it.
    pub fn fail(&self, code: Code, message: impl std::fmt::Display) -> Failure {
        let failure = with_status(Failure::new(code, message), self.status, self.retry_after);
        let failure = failure.field("url", self.origin.urls());
        // What actions led to is not the server's answer to the URL, so it must not be signed as that.
        if self.steps.contains_key("actions") {
            return failure;
        }
        failure.field("backend", self.backend())
    }

    /// What replies and receipts call its source. The ladder goes by `origin`, and so climbs a replay as it did live.
    pub(super) fn backend(&self) -> &str {
        if self.is_replayed { "archive" } else { &self.origin.backend }
    }
}

impl Data for Attempt {
    const NAME: &'static str = "Attempt";
    const FIELDS: &'static [&'static str] = &["url", "backend", "statusCode", "contentType", "bytes"];

    fn reply(self) -> Object {
        let backend = self.backend().to_owned();
        let Self { origin, status, body: Body { content_type, bytes }, .. } = self;
        object(
            json!({ "url": origin.urls(), "backend": backend, "statusCode": status, "contentType": content_type, "bytes": bytes.len() }),
        )
    }

    fn summary(&self) -> String {
        format!("{} {}, {} bytes", self.origin.backend, self.status, self.body.bytes.len())
    }

    fn bytes(&self) -> usize {
        // Its parsed page is counted too, roughly.
        self.body.bytes.len() * 4
    }
}
