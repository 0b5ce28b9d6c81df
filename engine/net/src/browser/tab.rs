//! A fresh browser context with one blank page, used for one read.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::{
    BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use chromiumoxide::cdp::browser_protocol::fetch::{self, RequestPattern, RequestStage};
use chromiumoxide::cdp::browser_protocol::network::{self, CookieParam, ResourceType, SetCookiesParams};
use chromiumoxide::cdp::browser_protocol::page::{self, AddScriptToEvaluateOnNewDocumentParams};
use chromiumoxide::cdp::browser_protocol::target::{
    AttachToTargetParams, CreateBrowserContextParams, CreateTargetParams, DisposeBrowserContextParams,
};
use serde_json::json;

use super::devtools::{DevTools, Events};
use super::gate::Gate;
use crate::access::NetError;
use crate::http::Request;
use crate::session::Cookie;

/// A Chromium that takes longer over its own housekeeping has hung.
pub(super) const HUNG_AFTER: Duration = Duration::from_secs(15);

pub(super) struct Tab {
    pub page: DevTools,
    pub events: Events,
    pub gate: Gate,
    pub main_frame: String,
    _context: Context,
}

impl Tab {
    pub async fn open(browser: DevTools) -> Result<Self, NetError> {
        let gate = Gate::bind().await.map_err(NetError::render)?;
        let options = CreateBrowserContextParams {
            proxy_server: Some(gate.url().map_err(NetError::render)?),
            // Unless told so, Chromium goes round a proxy for loopback and link-local addresses.
            proxy_bypass_list: Some("<-loopback>".into()),
            ..Default::default()
        };
        let id = browser.call(options).await?.browser_context_id;
        let context = Context { browser: browser.clone(), id: id.clone() };
        let no_downloads = SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::Deny);
        browser.send(SetDownloadBehaviorParams { browser_context_id: Some(id.clone()), ..no_downloads });
        let blank = CreateTargetParams { browser_context_id: Some(id), ..CreateTargetParams::new("about:blank") };
        let target = browser.call(blank).await?.target_id;
        let attach = AttachToTargetParams { flatten: Some(true), target_id: target.clone() };
        let (page, events) = browser.attach(browser.call(attach).await?.session_id);
        page.send(page::EnableParams::default());
        page.send(network::EnableParams { max_total_buffer_size: Some(0), ..Default::default() });
        page.send(network::SetBypassServiceWorkerParams::new(true));
        page.call(AddScriptToEvaluateOnNewDocumentParams::new(include_str!("page.js"))).await?;
        Ok(Self { page, events, gate, main_frame: target.into(), _context: context })
    }

    /// Signs in, and chooses the requests to be asked about: all of them only if headers may be added.
    pub async fn prepare(&self, request: &Request) -> Result<(), NetError> {
        let pattern =
            |resource_type, stage| RequestPattern { url_pattern: None, resource_type, request_stage: Some(stage) };
        let mut patterns = vec![pattern(Some(ResourceType::Document), RequestStage::Response)];
        if let Some(session) = &request.session {
            // One at a time, since Chromium refuses a whole list for one cookie that it dislikes.
            for cookie in &session.cookies {
                self.page.send(SetCookiesParams::new(vec![cookie_param(cookie)]));
            }
            let restore = format!("occamflow.restore({})", json!(session.origins));
            self.page.call(AddScriptToEvaluateOnNewDocumentParams::new(restore)).await?;
        }
        if request.is_signed_in() {
            patterns.push(pattern(None, RequestStage::Request));
        } else {
            let paused = [
                ResourceType::Document,
                ResourceType::Image,
                ResourceType::Font,
                ResourceType::Media,
                ResourceType::Other,
            ];
            patterns.extend(paused.map(|kind| pattern(Some(kind), RequestStage::Request)));
        }
        self.page
            .call(fetch::EnableParams { patterns: Some(patterns), handle_auth_requests: Some(true) })
            .await
            .map(drop)
    }
}

fn cookie_param(cookie: &Cookie) -> CookieParam {
    let same_site = if cookie.secure { cookie.same_site.as_ref() } else { None };
    CookieParam {
        url: cookie.url().map(String::from),
        domain: cookie.domain.starts_with('.').then(|| cookie.domain.clone()),
        path: Some(cookie.path().to_owned()),
        secure: Some(cookie.secure),
        http_only: Some(cookie.http_only),
        same_site: same_site.and_then(|policy| policy.parse().ok()),
        ..CookieParam::new(&cookie.name, &cookie.value)
    }
}

/// Dropping it discards the context, with its pages and all that they stored.
struct Context {
    browser: DevTools,
    id: BrowserContextId,
}

impl Drop for Context {
    fn drop(&mut self) {
        let browser = self.browser.clone();
        let disposed = browser.call(DisposeBrowserContextParams::new(self.id.clone()));
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        runtime.spawn(async move {
            if tokio::time::timeout(HUNG_AFTER, disposed).await.is_err() {
                browser.quit().await;
            }
        });
    }
}
