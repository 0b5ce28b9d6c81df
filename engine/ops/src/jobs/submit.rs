//! `submit_job`: starts reading a list of URLs in the background.

use std::sync::Arc;

use flow::{Call, Failure, Object, Operator, Work, object};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::Hash;

use super::{
    Description, JobError,
    background::{Progress, ledger_of, look_after},
    ledger::Task,
};
use crate::{budget::usual_budget, context::CallContext};

pub struct SubmitJob;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The pages to read.
    #[schemars(length(min = 1, max = 100_000))]
    urls: Vec<String>,
    /// The tool to call with each of them as its `url`.
    forward: Forward,
    /// Submitting the same job under the same key again gives the first one.
    idempotency_key: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Forward {
    tool: String,
    arguments: Object,
}

impl Operator for SubmitJob {
    const NAME: &'static str = "submit_job";
    const ABOUT: &'static str = "Starts a job that calls a tool for each URL, and outlives the process.";
    const WRITES: bool = true;
    type Settings = Settings;
    type Input = ();
    type Output = Progress;

    fn run((): (), settings: Settings, call: Arc<Call>) -> Work<Progress> {
        Work::cpu(move || {
            let Settings { urls, forward: Forward { tool, mut arguments }, idempotency_key } = settings;
            // The job outlives this call, so it has to keep the passwords.
            let with_password = |url: &str| Some(call.with_password(&crate::parse_url(url).ok()?)?.into());
            let urls: Vec<String> = urls.into_iter().map(|url| with_password(&url).unwrap_or(url)).collect();
            let scope = object(json!({ "request": Hash::of(json!([urls, tool, arguments]).to_string()) }));
            let id = match idempotency_key {
                Some(key) => Hash::of(key).0,
                None => super::random().map_err(Failure::internal)?,
            };
            let id = format!("job-{}", hex::encode(&id[..12]));
            if call.toolbox().plan(&tool)?.args().contains_key("max_tokens") {
                arguments.entry("max_tokens").or_insert(usual_budget(&call).into());
            }
            let ledger = ledger_of(&call, &id);
            let tasks: Vec<_> = urls.into_iter().map(|url| Task::new(url.trim().to_owned(), 1, 0)).collect();
            match ledger.describe(&Description { tool, arguments, scope: scope.clone(), processes: 1 }, &tasks) {
                // The same request under another ambient budget is still the same job.
                Err(JobError::Mismatch(_)) if ledger.description()?.is_some_and(|first| first.scope == scope) => {}
                Err(JobError::Mismatch(_)) => {
                    return Err(Failure::invalid_argument("idempotency_key", "was used for other URLs or options"));
                }
                described => described?,
            }
            look_after(&call, &id, ledger)
        })
    }

    fn reads(_: &Object, _: &Call) -> flow::Reads {
        flow::Reads::Private
    }
}
