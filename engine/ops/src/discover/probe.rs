//! `classify`: what kind of page an attempt found, and how best to read it.

use std::sync::Arc;

use flow::{Call, Code, Data, Json, NoSettings, Object, Operator, Work, object};
use formats::Page;
use html::extract;
use runtime::{Attempt, may_pass_higher};
use serde_json::json;

/// A page with this much text in its main content is as extractable as any.
const AMPLE_TEXT_BYTES: usize = 2000;

pub struct Classify;

#[derive(Clone)]
pub struct Probe {
    /// From 0 to 1: a heuristic for how likely a read is to give the page's whole text.
    pub extractability: f64,
    reply: Object,
}

impl Data for Probe {
    const NAME: &'static str = "Probe";
    const FIELDS: &'static [&'static str] = &["url", "classification", "recommendation", "statusCode", "contentType"];

    fn reply(self) -> Object {
        self.reply
    }
}

impl Operator for Classify {
    const NAME: &'static str = "classify";
    const ABOUT: &'static str = "Says what kind of page an attempt found, and which backend would read it.";
    type Settings = NoSettings;
    type Input = Attempt;
    type Output = Probe;

    fn run(attempt: Attempt, _: NoSettings, _: Arc<Call>) -> Work<Probe> {
        Work::cpu(move || Ok(probe(&attempt)))
    }
}

fn probe(attempt: &Attempt) -> Probe {
    let page = attempt.page().ok();
    let failure = attempt.check().err();
    let code = failure.as_ref().map(|failure| failure.code);
    let dom = page.as_deref().and_then(Page::html).map(|html| html.dom());
    let is_shell = matches!(code, None | Some(Code::ThinExtract)) && attempt.needs_browser();
    let is_paywalled = attempt.status == 402 || dom.is_some_and(extract::is_paywalled);
    let fullness = || page.as_deref().map_or(0.0, fullness);
    let (backend, extractability) = match &failure {
        None if is_shell => ("browser", 0.5),
        None if is_paywalled => ("http", fullness() / 2.0),
        None => ("http", fullness()),
        Some(failure) if !may_pass_higher(failure, &attempt.origin.final_url) => ("none", 0.0),
        Some(_) if is_shell => ("browser", 0.4),
        Some(_) => ("http_then_browser", 0.1),
    };
    let page_class: Json = match code {
        None => dom.map_or("document".into(), |dom| json!(extract::page_class(dom))),
        Some(Code::ThinExtract) if is_shell => "script_shell".into(),
        Some(Code::ThinExtract) => "empty".into(),
        Some(Code::CaptchaOrChallenge) => "challenge".into(),
        Some(Code::ConsentRequired) => "consent".into(),
        Some(Code::RequiresLogin | Code::Http(401)) => "login".into(),
        Some(Code::UnsupportedContentType) => "unsupported".into(),
        _ => "error".into(),
    };
    let extractability = (extractability * 100.0).round() / 100.0;
    let reply = object(json!({
        "url": attempt.origin.urls(),
        "classification": {
            "pageClass": page_class,
            "requiresJavascript": is_shell,
            "likelyChallenge": page_class == "challenge",
            "likelyLoginRequired": page_class == "login",
            "likelyPaywall": is_paywalled,
        },
        "recommendation": { "backend": backend, "extractability": extractability },
        "statusCode": attempt.status,
        "contentType": attempt.body.content_type,
    }));
    Probe { extractability, reply }
}

/// From 0.6 for a line of text to 1 for a full page. Of any other format, all is read.
fn fullness(page: &Page) -> f64 {
    let Some(html) = page.html() else { return 1.0 };
    let dom = html.dom();
    let main = html.main();
    let texts = dom.descendants(dom.body()).filter(|&node| main.keeps(node)).filter_map(|node| dom.text(node));
    let bytes: usize = texts.map(|text| text.trim().len()).sum();
    0.6 + 0.4 * bytes.min(AMPLE_TEXT_BYTES) as f64 / AMPLE_TEXT_BYTES as f64
}
