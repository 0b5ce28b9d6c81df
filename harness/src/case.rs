//! A case file, as it is written.

use std::{borrow::Cow, collections::BTreeMap, time::Duration};

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use toml::Spanned;

use crate::{
    content::Content,
    mask::{self, Mask},
    matcher::{Matcher, Strings},
    mcp::{Question, Version},
    problem::{Problem, Result},
    routes::RouteSpec,
};

pub type Env = IndexMap<String, Spanned<Setting>>;
pub type Files = IndexMap<String, Spanned<Content>>;
pub type Answers = IndexMap<Question, Spanned<Script>>;

/// Pages to serve, calls to make, and what must come back.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Golden case")]
pub struct Case {
    /// The rule that the case shows.
    pub about: Option<String>,
    /// Words for `--filter` and `--skip`.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Seconds for each step.
    #[serde(rename = "timeout_s")]
    #[schemars(with = "Option<f64>")]
    pub timeout: Option<Timeout>,
    /// The revision of MCP that the server must speak.
    pub protocol: Option<Version>,
    /// The client's capabilities, as MCP spells them.
    #[serde(default)]
    pub capabilities: Map<String, Value>,
    /// Results for the server's requests. Each also declares its capability.
    #[serde(default)]
    #[schemars(with = "BTreeMap<Question, Script>")]
    pub answers: Answers,
    /// What to hide in snapshots.
    #[serde(default)]
    #[schemars(with = "Vec<mask::Written>")]
    pub mask: Vec<Mask>,
    /// Variables for the server and for commands; `false` unsets one.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Setting>")]
    pub env: Env,
    /// Files to write into the state folder, by their path.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Content>")]
    pub files: Files,
    /// Routes of the fixture server.
    #[serde(default)]
    #[schemars(with = "Vec<RouteSpec>")]
    pub serve: Vec<Spanned<RouteSpec>>,
    /// Steps, in order. The first that fails ends the case.
    #[serde(default, rename = "step")]
    #[schemars(with = "Vec<Step>")]
    pub steps: Vec<Spanned<Step>>,
}

/// The JSON Schema of a case file.
pub fn case_schema() -> Value {
    schemars::schema_for!(Case).into()
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Timeout(pub Duration);

impl TryFrom<f64> for Timeout {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        if seconds > 0.0 && seconds <= 86_400.0 {
            Ok(Self(Duration::from_secs_f64(seconds)))
        } else {
            Err("expected seconds, above 0 and up to 86400")
        }
    }
}

/// The value of an environment variable; `None` unsets it.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Setting(pub Option<String>);

impl TryFrom<Value> for Setting {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => Ok(Self(Some(text))),
            Value::Number(number) => Ok(Self(Some(number.to_string()))),
            Value::Bool(false) => Ok(Self(None)),
            _ => Err("expected a string, or false to unset the variable"),
        }
    }
}

impl JsonSchema for Setting {
    fn schema_name() -> Cow<'static, str> {
        "Setting".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": ["string", "number"]}, {"const": false}]})
    }
}

/// A result as MCP spells it, or `{ error = { code, message } }`. A list is used in turn, and its last from then on.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an answer is a table, or a list of tables")]
pub enum Script {
    One(Map<String, Value>),
    Many(Vec<Map<String, Value>>),
}

impl Script {
    pub fn as_slice(&self) -> &[Map<String, Value>] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}

/// Text to take out of a step's value, for later steps.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Capture {
    /// The path of the text in the step's value, such as `stdout` or `json.message`; `text` by default.
    pub from: Option<String>,
    /// Its first match is taken, or the first group of that.
    pub regex: String,
}

/// One action, and what must hold after it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Step {
    /// Keeps the value for later steps, as `{NAME.field}`.
    pub name: Option<String>,
    /// First replaces the routes of these paths.
    #[schemars(with = "Vec<RouteSpec>")]
    pub serve: Vec<Spanned<RouteSpec>>,
    /// First writes these files into the state folder.
    #[schemars(with = "BTreeMap<String, Content>")]
    pub files: Files,
    /// First replaces the results for these requests of the server.
    #[schemars(with = "BTreeMap<Question, Script>")]
    pub answers: Answers,
    /// With `run`, for that command; with `restart` or `kill`, from then on.
    #[schemars(with = "BTreeMap<String, Setting>")]
    pub env: Env,

    /// Action: calls this tool with `args`.
    tool: Option<String>,
    /// Action: lists the tools, as `{names, tools}`.
    list_tools: bool,
    /// Action: sends this MCP request with `args`, such as `prompts/get`.
    request: Option<String>,
    /// Action: sends this notification with `args`.
    notify: Option<String>,
    /// Action: runs a command in the state folder, with no shell. It gives `{exit, stdout, stderr, json, lines}`.
    #[schemars(with = "Option<Strings>")]
    run: Option<Strings>,
    /// Action: reads the files of the state folder that match this glob, as `{text, json, lines}`.
    read: Option<String>,
    /// Action: closes the server's stdin and waits for its exit. The next call starts another.
    restart: bool,
    /// Action: kills the server. The next call starts another.
    kill: bool,
    /// Action: waits.
    sleep_ms: Option<u64>,

    /// A tool's arguments, or the params of a request or notification. They are sent as written.
    #[schemars(with = "Option<Map<String, Value>>")]
    pub args: Option<Spanned<Map<String, Value>>>,
    /// Sets parts of `args`, by dotted path, after values are filled in.
    #[schemars(with = "Map<String, Value>")]
    pub edit: IndexMap<String, Spanned<Value>>,
    /// The input of `run`.
    #[schemars(with = "Option<Content>")]
    pub stdin: Option<Spanned<Content>>,
    /// Does not wait for the answer. The value is the request's `{id}`, which is also its progress token.
    pub background: bool,

    /// Repeats the action until the value matches.
    #[schemars(with = "Option<Matcher>")]
    pub until: Option<Spanned<Matcher>>,
    /// What the value must match.
    #[schemars(with = "Option<Matcher>")]
    pub expect: Option<Spanned<Matcher>>,
    /// A file beside the case that pins the whole value.
    #[schemars(with = "Option<String>")]
    pub snapshot: Option<Spanned<String>>,
    /// Names for text inside the value, such as a hash. Later steps use them as `{NAME}`.
    #[schemars(with = "BTreeMap<String, Capture>")]
    pub capture: IndexMap<String, Spanned<Capture>>,
    /// By path, URL or `*`: a count of the fixture server's requests since the case began, or a matcher for them.
    #[schemars(with = "BTreeMap<String, Matcher>")]
    pub requests: IndexMap<String, Spanned<Matcher>>,
    /// What a call's raw MCP result must match.
    #[schemars(with = "Option<Matcher>")]
    pub result: Option<Spanned<Matcher>>,
    /// What the list of a call's progress notifications must match.
    #[schemars(with = "Option<Matcher>")]
    pub progress: Option<Spanned<Matcher>>,
    /// Waits until the server's notifications since the case began, a list of `{method, params}`, match.
    #[schemars(with = "Option<Matcher>")]
    pub notifications: Option<Spanned<Matcher>>,
    /// Waits until the server's requests since the case began, a list of `{method, params}`, match.
    #[schemars(with = "Option<Matcher>")]
    pub asked: Option<Spanned<Matcher>>,
    /// What the server's stderr so far must match.
    #[schemars(with = "Option<Matcher>")]
    pub log: Option<Spanned<Matcher>>,
}

#[derive(Debug, Clone, Copy)]
pub enum Action<'a> {
    Tool(&'a str),
    ListTools,
    Request(&'a str),
    Notify(&'a str),
    Run(&'a Strings),
    Read(&'a str),
    Restart,
    Kill,
    Sleep(u64),
}

pub fn parse_toml<T: DeserializeOwned>(source: &str) -> Result<T> {
    toml::from_str(source).map_err(|error| Problem::malformed(error.message()).at(error.span().unwrap_or_default()))
}

impl Case {
    pub fn parse(source: &str) -> Result<Self> {
        let case: Self = parse_toml(source)?;
        if case.steps.is_empty() {
            return Err(Problem::malformed("a case needs at least one [[step]]"));
        }
        for step in &case.steps {
            step.get_ref().validate().map_err(|problem| problem.at(step.span()))?;
        }
        Ok(case)
    }

    /// Every route of the case, its steps' included.
    pub fn routes(&self) -> impl Iterator<Item = &RouteSpec> {
        self.serve.iter().chain(self.steps.iter().flat_map(|step| &step.get_ref().serve)).map(Spanned::get_ref)
    }

    /// Every question that the case answers, at any step.
    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        self.answers.keys().chain(self.steps.iter().flat_map(|step| step.get_ref().answers.keys()))
    }
}

impl Step {
    pub fn action(&self) -> Result<Action<'_>> {
        let actions = [
            self.tool.as_deref().map(Action::Tool),
            self.list_tools.then_some(Action::ListTools),
            self.request.as_deref().map(Action::Request),
            self.notify.as_deref().map(Action::Notify),
            self.run.as_ref().map(Action::Run),
            self.read.as_deref().map(Action::Read),
            self.restart.then_some(Action::Restart),
            self.kill.then_some(Action::Kill),
            self.sleep_ms.map(Action::Sleep),
        ];
        match actions.into_iter().flatten().collect::<Vec<_>>()[..] {
            [action] => Ok(action),
            _ => Err(Problem::malformed(
                "a step needs exactly one of tool, list_tools, request, notify, run, read, restart, kill and sleep_ms",
            )),
        }
    }

    /// The matchers that are about the step's own value.
    pub fn expectations(&self) -> impl Iterator<Item = &Matcher> {
        [&self.until, &self.expect].into_iter().flatten().map(Spanned::get_ref)
    }

    /// Refuses keys that the action would ignore.
    fn validate(&self) -> Result<()> {
        use Action::*;
        let action = self.action()?;
        let has_value = !matches!(action, Notify(_) | Restart | Kill | Sleep(_));
        let has_args = matches!(action, Tool(_) | Request(_) | Notify(_));
        let has_result = matches!(action, Tool(_)) && !self.background;
        let is_judged = has_value && !self.background;
        let keys = [
            ("args", self.args.is_some(), has_args),
            ("edit", !self.edit.is_empty(), has_args),
            ("background", self.background, matches!(action, Tool(_) | Request(_))),
            ("result", self.result.is_some(), has_result),
            ("progress", self.progress.is_some(), has_result),
            ("stdin", self.stdin.is_some(), matches!(action, Run(_))),
            ("env", !self.env.is_empty(), matches!(action, Run(_) | Restart | Kill)),
            ("name", self.name.is_some(), has_value),
            ("until", self.until.is_some(), is_judged),
            ("expect", self.expect.is_some(), is_judged),
            ("snapshot", self.snapshot.is_some(), is_judged),
            ("capture", !self.capture.is_empty(), is_judged),
        ];
        match keys.into_iter().find(|&(_, given, applies)| given && !applies) {
            Some((key, ..)) => Err(Problem::malformed(format!("`{key}` means nothing with this step's action"))),
            None => Ok(()),
        }
    }
}
