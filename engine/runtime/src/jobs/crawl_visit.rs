//! A crawl's visit of a URL: a tool's reply for the row, and the page's links for the frontier.

use std::sync::Arc;

use flow::{Failure, Object, Plan, object};
use futures_util::FutureExt;
use jobs::{Visit, crawl::Site};
use serde_json::json;
use url::Url;

use super::{Findings, ToolVisit, check_redirect, refusal_failure};
use crate::call::{Caller, LocalPage, RedirectCheck, Toolbox, Witness, url_argument, without_password};

pub struct CrawlVisit {
    pub tool: ToolVisit,
    /// The tool's reply has the fields `page` and `links` of `crawl_findings`, so no second call is needed for them.
    pub replies_with_findings: bool,
    pub site: Arc<Site>,
    pub focus: Option<String>,
    /// Each row gets the page's `links`.
    pub lists_links: bool,
}

impl CrawlVisit {
    pub async fn visit(&self, url: &str, depth: u32) -> Visit {
        let failed = |failure| Visit { reply: Toolbox::failure_reply(failure), report: None };
        self.try_visit(url, depth).await.unwrap_or_else(failed)
    }

    async fn try_visit(&self, url: &str, depth: u32) -> Result<Visit, Failure> {
        let asked = url_argument("url", url)?;
        let (mut reply, findings) = if self.replies_with_findings {
            let mut reply = self.call(&self.tool.tool, self.tool.arguments_for(url), self.tool.caller.clone()).await;
            let findings = take_findings(&mut reply)?;
            (reply, findings)
        } else {
            self.call_own_tool(&asked).await?
        };
        let Some(findings) = findings else { return Ok(Visit { reply, report: None }) };
        if self.lists_links {
            reply.insert("links".into(), json!(findings.links));
        }
        let leads = findings.leads(self.focus.as_deref());
        let urls = json!({ "url": without_password(url), "finalUrl": findings.page.reached });
        let left_out =
            |refusal| refusal_failure("The page that it redirects to is left out", refusal).field("url", urls);
        let report = self.site.report(&asked, depth, findings.page, leads).await.map_err(left_out)?;
        Ok(Visit { reply, report: Some(report) })
    }

    /// The links come from the answer that the tool got, so a page is asked for once. They are followed even if the tool
    /// finds nothing that it wants on the page.
    async fn call_own_tool(&self, url: &Url) -> Result<(Object, Option<Findings>), Failure> {
        let ToolVisit { toolbox, tool, arguments, caller } = &self.tool;
        let witness = Arc::new(Witness::of(url.clone()));
        let witnessed = caller.granted(|grants| grants.witness = Some(witness.clone()));
        let reply = self.call(tool, self.tool.arguments_for(url.as_str()), witnessed).await;
        let page = witness.take().map(|response| LocalPage { url: url.clone(), backend: "file", response });
        if page.is_none() && reply["ok"] != true {
            return Ok((reply, None));
        }
        let arguments = object(json!({ "url": url, "session_profile": arguments.get("session_profile") }));
        let with_page = caller.granted(|grants| grants.page = page);
        let mut links = self.call(&toolbox.plan("crawl_links")?, arguments, with_page).await;
        Ok((reply, take_findings(&mut links)?))
    }

    async fn call(&self, tool: &Arc<Plan>, arguments: Object, caller: Caller) -> Object {
        let site = self.site.clone();
        let check: RedirectCheck = Arc::new(move |redirect| check_redirect(site.clone(), redirect).boxed());
        self.tool.toolbox.call_checking_redirects(tool, arguments, caller, check).await
    }
}

/// `None` if the reply is a failure that leads nowhere.
fn take_findings(reply: &mut Object) -> Result<Option<Findings>, Failure> {
    if reply["ok"] != true {
        let findings = Findings::of_thin_page(reply);
        reply.shift_remove("links");
        return Ok(findings);
    }
    let fields: Object = ["page", "links"].into_iter().filter_map(|name| reply.shift_remove_entry(name)).collect();
    serde_json::from_value(fields.into()).map(Some).map_err(Failure::internal)
}
