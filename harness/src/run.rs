//! Carrying out the steps of one case.

use std::{path::Path, time::Duration};

use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep, timeout_at};

use crate::{
    case::{Action, Case, Step},
    config::Config,
    launch,
    matcher::Strings,
    mcp::{ClientError, Reply},
    problem::{Kind, Problem, Result, shown},
    stage::Stage,
    suite_file::SuiteFile,
    values::edit,
    verify::{Outcome, Verifier, captured},
};

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const CALL: &str = "tools/call";

/// `here` is the folder of the case.
pub async fn run_case(case: &Case, suite: &SuiteFile, here: &Path, config: &Config) -> Result<()> {
    let timeout = case.timeout.as_ref().map_or(suite.step_timeout(config), |timeout| timeout.0);
    let mut stage = Stage::new(config, suite, case, here).await?;
    let outcome = run_steps(case, &mut stage, timeout).await;
    stage.finish(outcome).await
}

async fn run_steps(case: &Case, stage: &mut Stage<'_>, timeout: Duration) -> Result<()> {
    for step in &case.steps {
        run_step(step.get_ref(), stage, timeout).await.map_err(|problem| problem.at(step.span()))?;
    }
    Ok(())
}

async fn run_step(step: &Step, stage: &mut Stage<'_>, timeout: Duration) -> Result<()> {
    if let Some(name) = step.name.iter().chain(step.capture.keys()).find(|name| stage.values.has(name)) {
        return Err(Problem::malformed(format!("the name `{name}` is taken")));
    }
    stage.serve(&step.serve)?;
    stage.write(&step.files)?;
    stage.script(&step.answers)?;
    let deadline = Instant::now() + timeout;
    let outcome = poll(step, stage, deadline, timeout).await?;
    if let Some(name) = &step.name {
        stage.values.set_step(name, outcome.value.clone(), outcome.views.as_ref());
    }
    let explained = |problem: Problem| match outcome.whole() {
        Value::Null => problem,
        value => problem.with("step gave", shown(value)),
    };
    Verifier::new(step, stage)?.verify(&outcome).map_err(explained)?;
    for (name, capture) in &step.capture {
        let text = captured(capture.get_ref(), &outcome, &stage.values);
        stage.values.set(name, text.map_err(|problem| explained(problem.at(capture.span())))?);
    }
    wait_for_messages(step, stage, deadline, timeout).await
}

/// Carries the action out, and again for as long as `until` does not hold.
async fn poll(step: &Step, stage: &mut Stage<'_>, deadline: Instant, timeout: Duration) -> Result<Outcome> {
    let mut unmet: Option<Problem> = None;
    while Instant::now() < deadline
        && let Ok(outcome) = timeout_at(deadline, act(step, stage)).await
    {
        let outcome = outcome?;
        match Verifier::new(step, stage)?.until(&outcome) {
            Err(problem) if problem.kind == Kind::Mismatch => unmet = Some(problem),
            checked => return checked.map(|()| outcome),
        }
        sleep(POLL_INTERVAL).await;
    }
    stage.kill_server().await?;
    Err(match unmet {
        Some(problem) => overdue(problem, timeout),
        None => Problem::broken(format!("the step did not finish within {timeout:?}")),
    })
}

/// A server's own messages keep no order with its answers, so they are waited for.
async fn wait_for_messages(step: &Step, stage: &Stage<'_>, deadline: Instant, timeout: Duration) -> Result<()> {
    if step.notifications.is_none() && step.asked.is_none() {
        return Ok(());
    }
    loop {
        match Verifier::new(step, stage)?.messages() {
            Err(problem) if problem.kind == Kind::Mismatch => {
                stage.server_health()?;
                if Instant::now() >= deadline {
                    return Err(overdue(problem, timeout));
                }
            }
            checked => return checked,
        }
        sleep(POLL_INTERVAL).await;
    }
}

fn overdue(problem: Problem, timeout: Duration) -> Problem {
    Problem { message: format!("after {timeout:?}, {}", problem.message), ..problem }
}

async fn act(step: &Step, stage: &mut Stage<'_>) -> Result<Outcome> {
    match step.action()? {
        Action::Tool(tool) => {
            let params = json!({"name": tool, "arguments": arguments(step, stage)?});
            request(step, stage, CALL, params, Outcome::of_call).await
        }
        Action::Request(method) => {
            let params = arguments(step, stage)?;
            request(step, stage, method, params, Outcome::of_request).await
        }
        Action::Notify(method) => {
            let params = arguments(step, stage)?;
            stage.server().await?.notify(method, params).map_err(Problem::broken)?;
            Ok(Outcome::default())
        }
        Action::ListTools => {
            let tools = stage.server().await?.list_tools().await.map_err(Problem::broken)?;
            let names: Vec<_> = tools.iter().map(|tool| tool["name"].as_str().unwrap_or_default().to_owned()).collect();
            Ok(json!({"names": names, "tools": names.iter().cloned().zip(tools).collect::<Map<_, _>>()}).into())
        }
        Action::Run(command) => run_command(command, step, stage).await.map(Outcome::from),
        Action::Read(pattern) => {
            let text = stage.read(&stage.values.fill_text(pattern)?)?;
            Ok(text.map_or(json!({}), |text| with_parsed(json!({"text": text}), &text)).into())
        }
        action @ (Action::Restart | Action::Kill) => {
            if matches!(action, Action::Kill) {
                stage.kill_server().await?;
            } else {
                stage.close_server().await?;
            }
            stage.variables = stage.variables_with(&step.env)?;
            Ok(Outcome::default())
        }
        Action::Sleep(milliseconds) => {
            sleep(Duration::from_millis(milliseconds)).await;
            Ok(Outcome::default())
        }
    }
}

async fn request(
    step: &Step,
    stage: &mut Stage<'_>,
    method: &str,
    params: Value,
    outcome_of: fn(Reply) -> Outcome,
) -> Result<Outcome> {
    let server = stage.server().await?;
    if step.background {
        return Ok(json!({"id": server.begin(method, params).map_err(Problem::broken)?}).into());
    }
    let answer = match method {
        CALL => server.checked_call(params, step.progress.is_some()).await,
        _ => server.request(method, params).await,
    };
    match answer {
        Ok(reply) => Ok(outcome_of(reply)),
        Err(ClientError::Rpc(error)) if step.expectations().any(|matcher| matcher.names_field("rpcError")) => {
            Ok(json!({"rpcError": error}).into())
        }
        Err(error) => Err(Problem::broken(error)),
    }
}

fn arguments(step: &Step, stage: &Stage) -> Result<Value> {
    let mut arguments = match &step.args {
        Some(args) => stage.values.fill(&args.get_ref().clone().into()).map_err(|problem| problem.at(args.span()))?,
        None => json!({}),
    };
    for (path, value) in &step.edit {
        let at_value = |problem: Problem| problem.at(value.span());
        let filled = stage.values.fill(value.get_ref()).map_err(at_value)?;
        edit(&mut arguments, path, filled).map_err(at_value)?;
    }
    Ok(arguments)
}

async fn run_command(command: &Strings, step: &Step, stage: &Stage<'_>) -> Result<Value> {
    // Split before filling, so that a value is always one word.
    let words = stage.values.fill_each(&launch::words(command).map_err(Problem::malformed)?)?;
    let input = match &step.stdin {
        Some(content) => {
            content.get_ref().bytes(&stage.values, stage.here()).map_err(|problem| problem.at(content.span()))?
        }
        None => Vec::new(),
    };
    let output = stage.run(&words, &stage.variables_with(&step.env)?, &input).await?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    Ok(with_parsed(json!({"exit": output.status.code(), "stdout": stdout, "stderr": stderr}), &stdout))
}

/// Adds `json` and `lines`, the readings of some output.
fn with_parsed(mut value: Value, text: &str) -> Value {
    if let Ok(json) = serde_json::from_str(text) {
        value["json"] = json;
    }
    value["lines"] =
        text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| Value::from(line))).collect();
    value
}
