//! Holding what a step gave to all that the step says about it.

use regex::Regex;
use serde_json::Value;
use toml::Spanned;

use crate::{
    case::{Action, Capture, Step},
    check::Checker,
    launch,
    matcher::{Matcher, Test},
    mcp::{Reply, Views},
    problem::{Kind, Problem, Result},
    site::Request,
    snapshot::Snapshots,
    stage::Stage,
    values::{Values, child},
};

/// What an action gave.
#[derive(Default)]
pub struct Outcome {
    pub value: Value,
    /// For a `tool` step.
    pub views: Option<Views>,
    reply: Option<Reply>,
}

impl From<Value> for Outcome {
    fn from(value: Value) -> Self {
        Self { value, ..Self::default() }
    }
}

impl Outcome {
    pub fn of_call(reply: Reply) -> Self {
        Self { value: reply.value(), views: Some(reply.views()), reply: Some(reply) }
    }

    pub fn of_request(reply: Reply) -> Self {
        Self { value: reply.result.clone(), views: None, reply: Some(reply) }
    }

    /// What a snapshot keeps.
    pub fn whole(&self) -> &Value {
        self.views.as_ref().map_or(&self.value, |views| &views.pinned)
    }
}

pub struct Verifier<'a> {
    step: &'a Step,
    stage: &'a Stage<'a>,
    snapshots: Snapshots,
}

impl<'a> Verifier<'a> {
    pub fn new(step: &'a Step, stage: &'a Stage<'a>) -> Result<Self> {
        let program = match step.action()? {
            Action::Run(command) => launch::words(command).map_err(Problem::malformed)?.into_iter().next(),
            _ => None,
        };
        Ok(Self { step, stage, snapshots: stage.snapshots_for(program.as_deref()) })
    }

    pub fn until(&self, outcome: &Outcome) -> Result<()> {
        self.check_value(&self.step.until, outcome)
    }

    pub fn verify(&self, outcome: &Outcome) -> Result<()> {
        let step = self.step;
        if matches!(step.action()?, Action::Run(_)) && !step.expectations().any(|matcher| matcher.names_field("exit")) {
            self.checker().check(&Test::Equals(0.into()).into(), "exit", outcome.value.get("exit"))?;
        }
        // Before any snapshot, so that `--update` does not record the error.
        let allows_error = step.result.is_some() || step.expectations().any(Matcher::expects_error);
        if outcome.reply.as_ref().is_some_and(Reply::is_error) && !allows_error {
            let hint = "if it should, say so with `isError = true`, `failure` or `ok = false` in `expect`";
            return Err(Problem::broken("the tool answered with an error").with("hint", hint));
        }
        self.check_value(&step.expect, outcome)?;
        if let Some(reply) = &outcome.reply {
            self.check(&step.result, "result", || reply.result.clone())?;
            self.check(&step.progress, "progress", || reply.progress.clone().into())?;
        }
        if let Some(file) = &step.snapshot {
            self.snapshots.check(file.get_ref(), outcome.whole()).map_err(|problem| problem.at(file.span()))?;
        }
        for (pattern, matcher) in &step.requests {
            self.check_requests(pattern, matcher.get_ref()).map_err(|problem| problem.at(matcher.span()))?;
        }
        if step.log.is_some() && self.stage.is_remote() {
            return Err(Problem::broken("a server at a URL has no `log` to match"));
        }
        self.check(&step.log, "log", || self.stage.log().into())
    }

    /// What the server has sent of its own accord.
    pub fn messages(&self) -> Result<()> {
        self.check(&self.step.notifications, "notifications", || self.stage.host.notifications())?;
        self.check(&self.step.asked, "asked", || self.stage.host.asked())
    }

    fn check_requests(&self, pattern: &str, matcher: &Matcher) -> Result<()> {
        let requests = self.stage.requests(&self.stage.values.fill_text(pattern)?)?;
        let seen = match matcher.literal() {
            Some(_) => requests.len().into(),
            None => requests.iter().map(Request::to_value).collect(),
        };
        self.checker().check(matcher, &format!("requests.{pattern}"), Some(&seen))
    }

    fn check_value(&self, matcher: &Option<Spanned<Matcher>>, outcome: &Outcome) -> Result<()> {
        let Some(matcher) = matcher else { return Ok(()) };
        let checker = Checker { views: outcome.views.as_ref(), ..self.checker() };
        checker.check(matcher.get_ref(), "", Some(&outcome.value)).map_err(|problem| problem.at(matcher.span()))
    }

    fn check(&self, matcher: &Option<Spanned<Matcher>>, path: &str, value: impl FnOnce() -> Value) -> Result<()> {
        let Some(matcher) = matcher else { return Ok(()) };
        self.checker().check(matcher.get_ref(), path, Some(&value())).map_err(|problem| problem.at(matcher.span()))
    }

    fn checker(&self) -> Checker<'_> {
        Checker { values: &self.stage.values, snapshots: &self.snapshots, views: None }
    }
}

pub fn captured(capture: &Capture, outcome: &Outcome, values: &Values) -> Result<String> {
    let path = capture.from.as_deref().unwrap_or("text");
    let first = path.split('.').next().unwrap_or_default();
    let root = Views::holder(outcome.views.as_ref(), &outcome.value, first);
    let text = path.split('.').try_fold(root, child).and_then(Value::as_str);
    let text = text.ok_or_else(|| Problem::broken(format!("there is no text at `{path}` to capture from")))?;
    let regex = Regex::new(&values.fill_text(&capture.regex)?).map_err(Problem::malformed)?;
    let found = regex.captures(text);
    let found = found.ok_or_else(|| Problem::new(Kind::Mismatch, format!("`{path}` has no match for /{regex}/")))?;
    Ok(found.get(1).unwrap_or(found.get_match()).as_str().to_owned())
}
