//! `suite.toml`: what the cases in and below its folder share.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    case::{Answers, Env, Files, Script, Setting, Timeout, parse_toml},
    config::Config,
    content::Content,
    launch::Server,
    mask::{self, Mask},
    matcher::Strings,
    mcp::{Question, Version},
    problem::{Problem, Result},
};

pub const FILE_NAME: &str = "suite.toml";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What the golden cases in and below this file's folder share. A case's own keys go on top.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Golden suite")]
pub struct SuiteFile {
    /// The command of a server on stdio, as a line or a list of words, or the URL of a Streamable HTTP server.
    /// It may hold placeholders such as `{state}`.
    #[schemars(with = "Option<Strings>")]
    pub server: Option<Server>,
    /// Where the command starts, from this file's folder.
    pub cwd: Option<String>,
    /// Headers for a server at a URL, such as `Authorization = "Bearer {env.TOKEN}"`.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    pub headers: IndexMap<String, String>,
    /// The revision of MCP that the server must speak.
    pub protocol: Option<Version>,
    /// The client's capabilities, as MCP spells them.
    #[serde(default)]
    pub capabilities: Map<String, Value>,
    /// Results for the server's requests. Each also declares its capability.
    #[serde(default)]
    #[schemars(with = "BTreeMap<Question, Script>")]
    pub answers: Answers,
    /// Seconds for each step; 60 by default.
    #[serde(rename = "timeout_s")]
    #[schemars(with = "Option<f64>")]
    timeout: Option<Timeout>,
    /// What to hide in snapshots.
    #[serde(default)]
    #[schemars(with = "Vec<mask::Written>")]
    pub mask: Vec<Mask>,
    /// Variables for the server and for commands; `false` unsets one.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Setting>")]
    pub env: Env,
    /// Files to write into each case's state folder, by their path.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Content>")]
    pub files: Files,

    /// Absolute. `None` for the defaults that hold where there is no file.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    #[serde(skip)]
    source: String,
}

/// The JSON Schema of `suite.toml`.
pub fn suite_schema() -> Value {
    schemars::schema_for!(SuiteFile).into()
}

impl SuiteFile {
    /// The nearest suite file at or above an absolute folder.
    pub fn find(folder: &Path) -> Option<PathBuf> {
        let above = folder.ancestors().skip(1).take_while(|folder| !is_shared(folder));
        [folder].into_iter().chain(above).map(|folder| folder.join(FILE_NAME)).find(|path| Self::is_one(path))
    }

    /// A file of this name that has steps is a case.
    pub fn is_one(path: &Path) -> bool {
        let has_steps = |source: String| source.parse::<toml::Table>().is_ok_and(|table| table.contains_key("step"));
        path.ends_with(FILE_NAME) && path.is_file() && !fs::read_to_string(path).is_ok_and(has_steps)
    }

    pub fn load(path: PathBuf) -> Result<Self> {
        let mut place = Self { path: Some(path.clone()), ..Self::default() };
        place.source = fs::read_to_string(path).map_err(|error| place.blame(Problem::malformed(error)))?;
        let file: Self = parse_toml(&place.source).map_err(|problem| place.blame(problem))?;
        Ok(Self { path: place.path, source: place.source, ..file })
    }

    pub fn folder(&self) -> Option<&Path> {
        self.path.as_deref()?.parent()
    }

    pub fn step_timeout(&self, config: &Config) -> Duration {
        config.step_timeout.or(self.timeout.as_ref().map(|timeout| timeout.0)).unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Says that a problem is at its line in this file, and not in the case that met it.
    pub fn blame(&self, problem: Problem) -> Problem {
        let Some(path) = &self.path else { return problem };
        let message = format!("{}:{}: {}", path.display(), problem.line_in(&self.source), problem.message);
        Problem { message, offset: None, ..problem }
    }
}

/// A suite file names a command to run, so the search stops at a folder such as /tmp, where anyone could leave one.
#[cfg(unix)]
fn is_shared(folder: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    const STICKY: u32 = 0o1000;
    fs::metadata(folder).is_ok_and(|folder| folder.permissions().mode() & STICKY != 0)
}

#[cfg(not(unix))]
fn is_shared(folder: &Path) -> bool {
    folder.parent().is_none()
}
