//! Jobs submitted over MCP: kept in the state folder, and run by whichever process is asked about them.

use std::sync::Arc;

use flow::{Call, Code, Failure, Object};
use jobs::{JobError, Ledger, Writer, visit_queue};

use super::{
    progress::{Progress, State},
    tool_visit::ToolVisit,
};
use crate::call::{CallContext, Caller};

pub fn job_failure(error: JobError) -> Failure {
    Failure::new(Code::StateUnavailable, format_args!("The job cannot be kept in the state folder: {error}"))
}

pub fn ledger_of(call: &Call, id: &str) -> Ledger {
    Ledger::new(&call.services().state_dir.join("jobs").join(id), 0)
}

pub fn existing_ledger(call: &Call, id: &str) -> Result<Ledger, Failure> {
    let is_id = id.strip_prefix("job-").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let ledger = ledger_of(call, id);
    if is_id && ledger.exists() { Ok(ledger) } else { Err(Failure::new(Code::JobNotFound, "No job has this `job_id`")) }
}

/// Its caller has no grants and no budget of its own: the budget in force at the submission is an argument.
pub fn background_visit(call: &Call, tool: &str, arguments: Object) -> Result<ToolVisit, Failure> {
    let toolbox = call.toolbox().clone();
    Ok(ToolVisit { tool: toolbox.plan(tool)?, toolbox, arguments, caller: Caller::CommandLine(Arc::default()) })
}

/// Says how far the job is, and takes it over if it is unfinished and no process runs it.
pub fn look_after(call: &Call, id: &str, ledger: &Ledger) -> Result<Progress, Failure> {
    let Some(description) = ledger.description().map_err(job_failure)? else {
        return Err(Failure::new(Code::JobNotFound, "The job was never fully submitted"));
    };
    let counts = ledger.counts().map_err(job_failure)?;
    let progress = |state, error| Progress { id: id.to_owned(), state, counts, error };
    if counts.reported() == counts.total {
        return Ok(progress(State::Done, None));
    }

    let visit = background_visit(call, &description.tool, description.arguments)?;
    let earlier_error = call.services().background.errors().remove(id);
    let claim = || {
        let writer = ledger.claim()?;
        // The tool's spec may have changed since the submission.
        ledger.describe(&visit.describe(description.scope, 1), &[])?;
        Ok(writer)
    };
    match claim() {
        Ok(writer) => start(id.to_owned(), visit, writer),
        Err(JobError::Busy) => return Ok(progress(State::Running, None)),
        Err(error) => return Ok(progress(State::Failed, Some(error.to_string()))),
    }
    let state = match earlier_error {
        Some(_) => State::Failed,
        None if counts.reported() == 0 => State::Queued,
        None => State::Running,
    };
    Ok(progress(state, earlier_error))
}

fn start(id: String, tool: ToolVisit, writer: Writer) {
    let running = tool.toolbox.services.background.running.subscribe();
    std::thread::spawn(move || {
        let visit = async |url: &str, _depth| tool.visit(url).await;
        let visited = tool.toolbox.runtime.block_on(visit_queue(&writer, &visit));
        if let Err(error) = visited.and_then(|_| writer.finish_for_good()) {
            tool.toolbox.services.background.errors().insert(id, error.to_string());
        }
        drop(running);
    });
}
