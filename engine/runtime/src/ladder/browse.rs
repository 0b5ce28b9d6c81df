//! The browser's rung: a visit with any actions, behind a request for consent if that can be refused.

use std::time::Instant;

use doc::text::shortened;
use flow::{Call, Code, Failure, Json, on_cpu};
use net::{Action, Miss, Reason, Report};
use serde_json::json;

use super::{Attempt, Route};
use crate::{call::CallContext, reply::net_failure};

const MAX_TARGET_CHARS: usize = 60;

impl Route {
    pub async fn in_browser(&self, call: &Call) -> Result<Attempt, Failure> {
        Ok(Box::pin(self.past_consent(&[], call)).await?.0)
    }

    /// Does `written`, which are signed as they are among the receipt's options.
    pub async fn browse(&self, written: &[String], call: &Call) -> Result<Attempt, Failure> {
        let parse = |action: &String| {
            let refuse = |problem| format!("has {:?}, which {problem}", shortened(action, MAX_TARGET_CHARS));
            action.parse().map_err(|problem| Failure::invalid_argument("actions", refuse(problem)))
        };
        let actions: Vec<Action> = written.iter().map(parse).collect::<Result<_, _>>()?;
        if self.request.session.as_ref().is_some_and(|session| !session.allows_actions()) {
            let failure = Failure::new(Code::InvalidSessionProfile, "This session is only for reading");
            return Err(
                failure.decide("ask_operator", "`occamflow session import --allow-actions` makes one that may act.")
            );
        }
        let (mut attempt, report) = self.past_consent(&actions, call).await.map_err(|mut failure| {
            // Some of the actions may have been done, so it is for the caller to say if they can be done again.
            if actions.iter().any(Action::may_change_site) {
                failure.details.shift_remove("retryable");
            }
            failure
        })?;
        attempt.steps.insert("actions".into(), written.into());
        if let Some((index, miss)) = report.failure {
            let action = written[index].clone();
            return on_cpu(move || Err(attempt.missed(index, &action, miss))).await;
        }
        if report.dismissed_alert {
            attempt.notes.warn("alert_dismissed");
        }
        if matches!(actions.last(), Some(Action::Scroll)) {
            attempt.is_scrolled_to_end = Some(!report.scroll_was_cut);
        }
        Ok(attempt)
    }

    /// If a request for consent is in the way, the page is visited again, with its refusal as the first action.
    async fn past_consent(&self, actions: &[Action], call: &Call) -> Result<(Attempt, Report), Failure> {
        let (attempt, report) = self.visit(None, actions, call).await?;
        let (done, is_blocked) = match &report.failure {
            Some((index, Miss { reason: Reason::NoTarget | Reason::Covered | Reason::TextNotSeen, .. })) => {
                (*index, true)
            }
            Some(_) => return Ok((attempt, report)),
            None => (actions.len(), false),
        };
        if actions[..done].iter().any(Action::may_change_site) {
            return Ok((attempt, report));
        }
        let seen = attempt.clone();
        let Some(refusal) = on_cpu(move || Ok(seen.consent_refusal(is_blocked))).await? else {
            return Ok((attempt, report));
        };
        let (mut behind, mut second) = match self.visit(Some(refusal), actions, call).await {
            Err(failure) if failure.code == Code::NotRecorded => return Ok((attempt, report)),
            second => second?,
        };
        match &mut second.failure {
            Some((0, _)) => return Ok((attempt, report)),
            Some((index, _)) => *index -= 1,
            None => {}
        }
        behind.notes.warn("consent_refused");
        Ok((behind, second))
    }

    async fn visit(
        &self,
        refusal: Option<String>,
        actions: &[Action],
        call: &Call,
    ) -> Result<(Attempt, Report), Failure> {
        let started = Instant::now();
        let (response, report) =
            call.services().net.browse(&self.request, refusal, actions).await.map_err(net_failure)?;
        Ok((self.attempt("browser", response, started, call).await, report))
    }
}

impl Attempt {
    /// The label that refuses a wall, or also a banner if an action found something in its way.
    fn consent_refusal(&self, is_blocked: bool) -> Option<String> {
        let page = self.page().ok()?;
        page.html().filter(|html| is_blocked || html.held_back().is_consent_wall)?.consent_refusal()
    }

    /// Belongs on the CPU pool.
    fn missed(&self, index: usize, action: &str, miss: Miss) -> Failure {
        // A wall or an error page says more than that a target is not on it.
        if let Err(failure) = self.check()
            && (miss.reason == Reason::NotAPage
                || matches!(failure.code, Code::ConsentRequired | Code::CaptchaOrChallenge))
        {
            return failure;
        }
        let message = format!("Action {} ({}) failed: {}", index + 1, shortened(action, MAX_TARGET_CHARS), miss.reason);
        let mut failure = Failure::new(Code::ActionFailed, message).field("url", self.origin.urls());
        failure = failure.detail("reason", json!(miss.reason)).detail("actionIndex", index);
        if !miss.targets.is_empty() {
            // A selector is of no use in part.
            let short =
                |name: &String| if name.starts_with("css:") { name.clone() } else { shortened(name, MAX_TARGET_CHARS) };
            failure = failure.detail("targets", miss.targets.iter().map(short).collect::<Json>());
        }
        if miss.count > miss.targets.len() {
            failure = failure.detail("targetsOmitted", miss.count - miss.targets.len());
        }
        match miss.url {
            Some(url) => {
                failure.detail("opens", url).decide("read_url", "occam_transcode reads the URL in failure.opens.")
            }
            None if matches!(miss.reason, Reason::Dialog | Reason::Popup | Reason::Download | Reason::NotAPage) => {
                failure.decide("change_approach", "This action leads to nothing that can be read. Leave it out.")
            }
            None => failure,
        }
    }
}
