//! `job_status`: how far a job is.

use std::sync::Arc;

use flow::{Call, Object, Operator, Reads, Work};
use runtime::jobs::{Progress, existing_ledger, look_after};
use schemars::JsonSchema;
use serde::Deserialize;

pub struct JobStatus;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// What `submit_job` gave.
    job_id: String,
}

impl Operator for JobStatus {
    const NAME: &'static str = "job_status";
    const ABOUT: &'static str = "Says how far a job is, and resumes it if no process is running it.";
    type Settings = Settings;
    type Input = ();
    type Output = Progress;

    fn run((): (), Settings { job_id }: Settings, call: Arc<Call>) -> Work<Progress> {
        Work::cpu(move || look_after(&call, &job_id, &existing_ledger(&call, &job_id)?))
    }

    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Private
    }
}
