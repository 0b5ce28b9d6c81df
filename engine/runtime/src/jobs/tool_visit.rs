//! A job's visit of a URL is one call of a tool.

use std::{io, path::PathBuf, sync::Arc};

use flow::{Failure, Object, Plan};
use futures_util::FutureExt;
use jobs::{Description, Entry, JobError, Ledger, Task, Visit, crawl::Site, manifest::Part};
use serde_json::json;
use trust::Hash;

use super::{Findings, check_redirect, refusal_failure};
use crate::{
    call::{Caller, RedirectCheck, Services, Toolbox, parse_url, url_argument},
    state::Signer,
};

pub struct ToolVisit {
    pub toolbox: Arc<Toolbox>,
    pub tool: Arc<Plan>,
    /// Beside `url`.
    pub arguments: Object,
    pub caller: Caller,
}

impl ToolVisit {
    /// Built-in specs are no part of it, so that a job outlasts an upgrade.
    pub fn describe(&self, scope: Object, processes: usize) -> Description {
        let own_specs = self.toolbox.library().own_texts(self.tool.name());
        let spec = Some(Hash::of(json!(own_specs).to_string()).to_string());
        Description { tool: self.tool.name().into(), spec, arguments: self.arguments.clone(), scope, processes }
    }

    pub async fn visit(&self, url: &str) -> Visit {
        let reply = self.toolbox.call(&self.tool, self.arguments_for(url), self.caller.clone(), None).await;
        Visit { reply, report: None }
    }

    /// The tool's reply has to hold the fields of `crawl_findings`, which do not go into the row.
    pub async fn visit_in_crawl(&self, url: &str, depth: u32, site: &Arc<Site>, focus: Option<&str>) -> Visit {
        let rules = site.clone();
        let check: RedirectCheck = Arc::new(move |redirect| check_redirect(rules.clone(), redirect).boxed());
        let arguments = self.arguments_for(url);
        let mut reply = self.toolbox.call_checking_redirects(&self.tool, arguments, self.caller.clone(), check).await;
        let findings = if reply["ok"] == true {
            serde_json::from_value(json!({ "page": reply.shift_remove("page"), "links": reply.shift_remove("links") }))
        } else if let Some(findings) = Findings::of_thin_page(&reply) {
            reply.shift_remove("links");
            Ok(findings)
        } else {
            return Visit { reply, report: None };
        };
        let report = async {
            let findings: Findings = findings.map_err(Failure::internal)?;
            let leads = findings.leads(focus);
            let report = site.report(&url_argument("url", url)?, depth, findings.page, leads).await;
            report.map_err(|refusal| refusal_failure("The page that it redirects to is left out", refusal))
        };
        match report.await {
            Ok(report) => Visit { reply, report: Some(report) },
            Err(failure) => {
                Visit { reply: Toolbox::failure_reply(failure.field("url", reply["url"].take())), report: None }
            }
        }
    }

    fn arguments_for(&self, url: &str) -> Object {
        let mut arguments = self.arguments.clone();
        arguments.insert("url".into(), url.into());
        arguments
    }
}

pub fn listed_task(Entry { url, columns }: Entry) -> Task {
    let parsed = parse_url(&url).ok();
    Task::new(url, parsed.as_ref(), columns)
}

/// Signs a finished job's rows with this machine's key, and gives the manifest's path.
pub fn write_manifest(services: &Services, ledger: &Ledger, part: Option<Part>) -> Result<PathBuf, JobError> {
    let signer = &services.signer;
    let key = signer.key().map_err(|cause| JobError::file(signer.key_path())(io::Error::other(cause)))?;
    jobs::manifest::write(ledger, part, Signer::stamp(), key)
}
