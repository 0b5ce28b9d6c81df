//! A job's visit of a URL is one call of a tool.

use std::{io, path::PathBuf, sync::Arc};

use archive::{Kind, SavedPage};
use flow::{Object, Plan, on_cpu};
use jobs::{Description, Entry, JobError, Ledger, Task, Visit, manifest::Part};
use net::{NetError, Response};
use serde_json::json;
use trust::Hash;

use crate::{
    call::{Caller, LocalPage, Services, Toolbox, parse_url, without_password},
    reply::net_failure,
    state::Signer,
};

#[derive(Clone)]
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
        Visit { reply: self.call(url, Object::new()).await, report: None }
    }

    pub async fn call(&self, url: &str, more_arguments: Object) -> Object {
        let mut arguments = self.arguments_for(url);
        arguments.extend(more_arguments);
        self.toolbox.call(&self.tool, arguments, self.caller.clone(), None).await
    }

    /// The tool's reply for a page that is already at hand.
    pub async fn read_saved(&self, SavedPage { kind, url, capture, .. }: SavedPage) -> Object {
        let max_bytes = self.toolbox.services.net.config().max_response_bytes;
        let unpack =
            move || capture.map_err(NetError::from).and_then(|capture| Response::of_capture(capture, max_bytes));
        let response = match on_cpu(move || unpack().map_err(net_failure)).await {
            Ok(response) => response,
            Err(failure) => return Toolbox::failure_reply(failure.field("url", json!({ "url": url }))),
        };
        let backend = match kind {
            Kind::File => "file",
            Kind::Record => "archive",
        };
        let arguments = self.arguments_for(url.as_str());
        let caller = self.caller.granted(|grants| grants.page = Some(LocalPage { url, backend, response }));
        self.toolbox.call(&self.tool, arguments, caller, None).await
    }

    pub(super) fn arguments_for(&self, url: &str) -> Object {
        let mut arguments = self.arguments.clone();
        arguments.insert("url".into(), url.into());
        arguments
    }
}

pub fn listed_task(Entry { url, columns }: Entry) -> Task {
    match parse_url(&url) {
        Ok(parsed) => Task::new(url, Some(&parsed), columns),
        // Its row repeats it as it is.
        Err(_) => Task::new(without_password(&url).into_owned(), None, columns),
    }
}

/// Signs a finished job's rows with this machine's key, and gives the manifest's path.
pub fn write_manifest(services: &Services, ledger: &Ledger, part: Option<Part>) -> Result<PathBuf, JobError> {
    let signer = &services.signer;
    let key = signer.key().map_err(|cause| JobError::file(signer.key_path())(io::Error::other(cause)))?;
    jobs::manifest::write(ledger, part, Signer::stamp(), key)
}
