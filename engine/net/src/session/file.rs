//! Sessions on disk: one `<id>.json` each. No error here repeats what a file holds.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use codes::Code;
use cookie_store::RawCookie;
use reqwest::header::{COOKIE, HeaderName, HeaderValue};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::state::{Cookie, State, domain_of};
use super::{Import, Session};
use crate::access::HostPattern;

const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error("there is no session named `{0}`")]
    NotFound(String),
    #[error("session `{id}`: {problem}")]
    Invalid { id: String, problem: String },
}

impl SessionError {
    pub fn code(&self) -> Code {
        match self {
            Self::NotFound(_) => Code::SessionProfileNotFound,
            Self::Invalid { .. } => Code::InvalidSessionProfile,
        }
    }

    fn invalid(id: &str, problem: impl ToString) -> Self {
        Self::Invalid { id: id.to_owned(), problem: problem.to_string() }
    }

    fn from_io(id: &str, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound(id.to_owned()),
            _ => Self::invalid(id, error),
        }
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SessionFile {
    /// A file written by hand may leave it out.
    version: Option<u32>,
    hosts: Vec<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    storage_state: Option<StorageState>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    allow_actions: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum StorageState {
    /// Relative to the sessions folder.
    File(PathBuf),
    Inline(State),
}

impl SessionFile {
    pub fn new(hosts: &[HostPattern], headers: BTreeMap<String, String>, state: State, allow_actions: bool) -> Self {
        let hosts = hosts.iter().map(ToString::to_string).collect();
        Self { version: Some(VERSION), hosts, headers, storage_state: Some(StorageState::Inline(state)), allow_actions }
    }

    fn open(self, folder: &Path) -> Result<Session, String> {
        if let Some(version) = self.version.filter(|version| *version > VERSION) {
            return Err(format!("it has format version {version}, which needs a newer occamflow"));
        }
        let hosts = self.hosts.iter().map(|host| host.parse().map_err(|problem| format!("`hosts`: {problem}")));
        let hosts: Vec<HostPattern> = hosts.collect::<Result<_, _>>()?;
        if hosts.is_empty() {
            return Err("`hosts` is empty, so its values could go nowhere".into());
        }
        let mut state = match self.storage_state {
            None => State::default(),
            Some(StorageState::Inline(state)) => state,
            Some(StorageState::File(path)) => {
                read_state(&folder.join(path)).map_err(|problem| format!("`storageState`: {problem}"))?
            }
        };
        let mut headers = Vec::new();
        for (name, text) in &self.headers {
            let name = HeaderName::try_from(name.trim()).map_err(|_| "`headers` has an invalid name")?;
            let mut value = HeaderValue::try_from(text.trim()).map_err(|_| format!("header `{name}` is invalid"))?;
            value.set_sensitive(true);
            if name == COOKIE {
                state.cookies.extend(cookies_in_header(text, &hosts));
            } else {
                headers.push((name, value));
            }
        }
        let State { cookies, origins } = state.within(&hosts);
        Ok(Session { hosts, headers, cookies, origins, allows_actions: self.allow_actions })
    }
}

fn read_state(path: &Path) -> Result<State, String> {
    let bytes = fs::read(path).map_err(|error| error.to_string())?;
    parse_json(&decode(&bytes))
}

/// A browser takes no `Cookie` header, so each of its pairs becomes a cookie for each host.
fn cookies_in_header(header: &str, hosts: &[HostPattern]) -> Vec<Cookie> {
    let mut cookies = Vec::new();
    for pair in RawCookie::split_parse(header).flatten() {
        for host in hosts {
            cookies.push(Cookie {
                name: pair.name().into(),
                value: pair.value().into(),
                domain: domain_of(host),
                ..Cookie::default()
            });
        }
    }
    cookies
}

pub(super) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// serde quotes the value that it could not use, so only its other messages are passed on.
pub(super) fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| match error.to_string() {
        message if !error.is_data() || message.starts_with("missing field") => message,
        _ => format!("a value of the wrong kind at line {} column {}", error.line(), error.column()),
    })
}

/// The folder that holds the sessions.
#[derive(Clone, Debug)]
pub struct SessionFolder(pub PathBuf);

impl SessionFolder {
    pub fn load(&self, id: &str) -> Result<Session, SessionError> {
        let bytes = fs::read(self.path(id)?).map_err(|error| SessionError::from_io(id, error))?;
        self.open(id, &bytes)
    }

    /// Replaces any session of that name in one step, with a file that only its owner can read. The folder has to exist.
    pub fn save(&self, id: &str, import: Import) -> Result<Session, SessionError> {
        let path = self.path(id)?;
        let file = import.into_file().map_err(|problem| SessionError::invalid(id, problem))?;
        let json = serde_json::to_vec_pretty(&file).map_err(|error| SessionError::invalid(id, error))?;
        let session = self.open(id, &json)?;
        store::replace_file(&path, &json, None)
            .map_err(|error| SessionError::invalid(id, format!("cannot be written: {error}")))?;
        Ok(session)
    }

    pub fn remove(&self, id: &str) -> Result<(), SessionError> {
        fs::remove_file(self.path(id)?).map_err(|error| SessionError::from_io(id, error))
    }

    pub fn ids(&self) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?.flatten(),
        };
        let ids = entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned()));
        let mut ids: Vec<_> = ids.collect();
        ids.sort();
        Ok(ids)
    }

    fn open(&self, id: &str, bytes: &[u8]) -> Result<Session, SessionError> {
        let session = parse_json(&decode(bytes)).and_then(|file: SessionFile| file.open(&self.0));
        session.map_err(|problem| SessionError::invalid(id, problem))
    }

    fn path(&self, id: &str) -> Result<PathBuf, SessionError> {
        let is_plain = id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if !is_plain || id.is_empty() || id.starts_with('.') {
            return Err(SessionError::invalid(id, "a name has only letters, digits, `-`, `_` and inner dots"));
        }
        Ok(self.0.join(format!("{id}.json")))
    }
}
