//! How a server or a command is named, and how it is started.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use indexmap::IndexMap;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;
use tokio::process::Command;

use crate::{
    config::Config,
    matcher::Strings,
    mcp::Endpoint,
    problem::{Problem, Result},
};

/// How long a server may take to exit once its client has left, before it is killed.
pub const MAX_EXIT_WAIT: Duration = Duration::from_secs(5);

/// Variables to set, or with `None` to unset.
pub type Variables = IndexMap<String, Option<String>>;

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Strings")]
pub enum Server {
    /// The program and arguments of a server on stdio.
    Command(Vec<String>),
    /// A Streamable HTTP endpoint.
    Url(String),
}

impl std::str::FromStr for Server {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Strings::One(text.to_owned()).try_into()
    }
}

impl TryFrom<Strings> for Server {
    type Error = &'static str;

    fn try_from(written: Strings) -> Result<Self, Self::Error> {
        if let Strings::One(text) = &written
            && let Some((scheme, _)) = text.trim().split_once("://")
            && matches!(scheme.to_ascii_lowercase().as_str(), "http" | "https")
        {
            return Ok(Self::Url(text.trim().to_owned()));
        }
        words(&written).map(Self::Command)
    }
}

impl Server {
    pub(crate) fn chosen(config: &Config, by_suite: Option<&Self>) -> Self {
        config.server.as_ref().or(by_suite).cloned().unwrap_or_else(|| Self::Command(config.own_server.clone()))
    }
}

/// The words of a command. A single string is split as a POSIX shell would.
pub fn words(command: &Strings) -> Result<Vec<String>, &'static str> {
    let words = match command {
        Strings::One(line) => shlex::split(line).ok_or("the command has an unclosed quote")?,
        Strings::Many(words) => words.clone(),
    };
    if words.is_empty() { Err("the command is empty") } else { Ok(words) }
}

pub fn is_own_program(config: &Config, program: &str) -> bool {
    Path::new(program).file_stem().is_some_and(|name| *name == *config.own_name)
}

/// A command with the caller's environment.
pub fn command(config: &Config, words: &[String]) -> Command {
    let program = &words[0];
    let mut command = Command::new(config.programs.get(program).cloned().unwrap_or(PathBuf::from(program)));
    command.args(&words[1..]).kill_on_drop(true);
    command
}

/// A command with a case's environment.
pub fn isolated_command(config: &Config, words: &[String], variables: &Variables) -> Command {
    let mut command = command(config, words);
    for (name, _) in std::env::vars_os().filter(|(name, _)| config.withholds(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}

pub fn http_endpoint(url: &str, headers: impl IntoIterator<Item = (String, String)>) -> Result<Endpoint> {
    let url = url.parse().map_err(|error| Problem::malformed(format!("the server's URL is wrong: {error}")))?;
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        // The value may be a secret, so the message leaves it out.
        let wrong = || Problem::malformed(format!("the header {name:?} has a character that HTTP does not allow"));
        map.insert(
            HeaderName::try_from(&name).map_err(|_| wrong())?,
            HeaderValue::try_from(value).map_err(|_| wrong())?,
        );
    }
    Ok(Endpoint::Http { url, headers: map })
}
