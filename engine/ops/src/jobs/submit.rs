//! `submit_job`: starts reading a list of URLs in the background.

use std::sync::Arc;

use flow::{Call, Failure, Object, Operator, Work, object};
use jobs::{Entry, JobError};
use runtime::{
    CallContext,
    jobs::{Progress, background_visit, job_failure, ledger_of, listed_task, look_after},
    list_budget, parse_url, usual_budget,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::Hash;

/// 96 bits: no two jobs of a state folder get the same id by chance.
const ID_BYTES: usize = 12;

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
            let Settings { urls, forward: Forward { tool, arguments }, idempotency_key } = settings;
            // The job's calls are made later, perhaps by another process, so it has to keep the passwords.
            let with_password = |url: &str| Some(call.with_password(&parse_url(url).ok()?)?.into());
            let urls: Vec<String> = urls.into_iter().map(|url| with_password(&url).unwrap_or(url)).collect();
            let scope = object(json!({ "request": Hash::of(json!([urls, tool, arguments]).to_string()) }));
            let id = job_id(idempotency_key)?;
            let mut visit = background_visit(&call, &tool, arguments)?;
            if visit.tool.args().contains_key("max_tokens") {
                // A page of results holds one reply at least, and has to stay within what hosts show.
                let usual = usual_budget(&call).map(|_| list_budget(&call));
                visit.arguments.entry("max_tokens").or_insert(usual.into());
            }
            let entries = urls.iter().map(|url| Entry { url: url.trim().to_owned(), columns: Object::new() });
            let tasks: Vec<_> = entries.map(listed_task).collect();

            let ledger = ledger_of(&call, &id);
            match ledger.describe(&visit.describe(scope.clone(), 1), &tasks) {
                Err(JobError::Mismatch(_)) => {
                    // The same request under another ambient budget is still the same job.
                    let first = ledger.description().map_err(job_failure)?;
                    if first.is_none_or(|first| first.scope != scope) {
                        return Err(Failure::invalid_argument("idempotency_key", "was used for other URLs or options"));
                    }
                }
                described => described.map_err(job_failure)?,
            }
            look_after(&call, &id, &ledger)
        })
    }

    fn reads(_: &Object, _: &Call) -> flow::Reads {
        flow::Reads::Private
    }
}

fn job_id(idempotency_key: Option<String>) -> Result<String, Failure> {
    let mut id = [0; ID_BYTES];
    match idempotency_key {
        Some(key) => id.copy_from_slice(&Hash::of(key).0[..ID_BYTES]),
        None => getrandom::fill(&mut id).map_err(Failure::internal)?,
    }
    Ok(format!("job-{}", hex::encode(id)))
}
