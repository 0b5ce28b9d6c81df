//! Writing a transcript as a case, with its snapshots and a suite file.

use std::{
    collections::BTreeSet,
    fmt::Display,
    fs,
    io::{self, ErrorKind},
    path::{Component, Path, PathBuf},
};

use serde_json::{Value, json};

use super::{
    RecordError, Recording,
    secrets::Secrets,
    transcript::{Exchange, Transcript},
};
use crate::{config::Config, launch::Server, mask::Mask, mcp::Reply, snapshot::Snapshots, suite_file};

pub struct Writer<'a> {
    config: &'a Config,
    server: Server,
    folder: &'a Path,
    secrets: Secrets,
    /// The variables whose values a snapshot would have held.
    masked: BTreeSet<String>,
    /// The case's name, once it has a step.
    name: Option<String>,
    /// Each as TOML.
    steps: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(config: &'a Config, server: Server, folder: &'a Path, secrets: Secrets) -> Result<Self, RecordError> {
        let writer = Self { config, server, folder, secrets, masked: BTreeSet::new(), name: None, steps: Vec::new() };
        fs::create_dir_all(folder).map_err(|error| writer.unwritable(error))?;
        Ok(writer)
    }

    /// Adds what has finished since the last time.
    pub fn save(&mut self, transcript: &mut Transcript) -> Result<Option<Recording>, RecordError> {
        if self.name.is_none() && !transcript.finished.is_empty() {
            self.name = Some(self.begin().map_err(|error| self.unwritable(error))?);
        }
        let Some(name) = self.name.clone() else { return Ok(None) };
        let is_own = transcript.server_name == self.config.own_name;
        for exchange in std::mem::take(&mut transcript.finished) {
            let step = self.step(&name, exchange, is_own)?;
            self.steps.push(step);
        }
        let path = self.folder.join(format!("{name}.toml"));
        let text = format!("{}\n{}", self.head(transcript), self.steps.join("\n"));
        self.replace(&format!("{name}.toml"), &text).map_err(|error| self.unwritable(error))?;
        Ok(Some(Recording { path, steps: self.steps.len() }))
    }

    /// In one move, since the client may kill this process at any moment.
    fn replace(&self, file: &str, text: &str) -> io::Result<()> {
        let draft = self.folder.join(format!(".{}-{file}", std::process::id()));
        fs::write(&draft, text)?;
        fs::rename(draft, self.folder.join(file))
    }

    /// Claims a name that no earlier recording has, and writes the suite file if there is none.
    fn begin(&self) -> io::Result<String> {
        if !self.folder.join(suite_file::FILE_NAME).exists() {
            self.replace(suite_file::FILE_NAME, &self.suite_file()?)?;
        }
        let mut number = 1;
        loop {
            let name = format!("recorded-{number}");
            number += 1;
            if self.folder.join(format!("{name}.toml")).exists() {
                continue;
            }
            // The claim is the folder of its snapshots, since an empty case would fail the suite.
            match fs::create_dir(self.folder.join(&name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return created.map(|()| name),
            }
        }
    }

    fn suite_file(&self) -> io::Result<String> {
        Ok(match &self.server {
            Server::Command(words) => {
                self.line("server", &json!(words)) + &self.line("cwd", &json!(current_folder_from(self.folder)?))
            }
            Server::Url(url) => self.line("server", &json!(url)) + &self.line("headers", &json!(self.config.headers)),
        })
    }

    fn head(&self, transcript: &Transcript) -> String {
        let mut head = self.line("about", &"A client's calls, as they were recorded.".into());
        head += &self.line("protocol", &transcript.version);
        head += &self.line("capabilities", &transcript.capabilities);
        let masks: Value = self.secrets.masks(&self.masked).iter().map(|(name, _)| json!({"env": name})).collect();
        head += &self.line("mask", &masks);
        for (question, answers) in &transcript.answers {
            head += &self.line(&format!("answers.{}", question.name()), &json!(answers));
        }
        head
    }

    fn step(&mut self, case: &str, exchange: Exchange, is_own: bool) -> Result<String, RecordError> {
        let Exchange { method, params, response } = exchange;
        let is_call = method == "tools/call";
        let (action, name, args) = match response {
            None => ("notify", method.as_str(), &params),
            Some(_) if is_call => ("tool", params["name"].as_str().unwrap_or_default(), &params["arguments"]),
            Some(_) => ("request", method.as_str(), &params),
        };
        let mut step = format!("[[step]]\n{action} = {}\n{}", toml::Value::from(name), self.line("args", args));
        let Some(mut response) = response else { return Ok(step) };
        if let Some(error) = response.get("error") {
            return Ok(step + &self.line("expect.rpcError.code", &error["code"]));
        }
        let reply = Reply { result: response["result"].take(), progress: Vec::new() };
        if reply.is_error() {
            step += &self.line("expect.isError", &true.into());
        }
        let label = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let file = format!("{case}/{:02}-{label:.60}.json", self.steps.len() + 1);
        self.pin(&file, &if is_call { reply.views().pinned } else { reply.result }, is_own)?;
        Ok(step + &self.line("snapshot", &file.into()))
    }

    fn pin(&mut self, file: &str, value: &Value, is_own: bool) -> Result<(), RecordError> {
        self.masked.extend(self.secrets.found_in(value));
        // A replay stores the folder of the case as its placeholder.
        let here = std::path::absolute(self.folder).map_err(|error| self.unwritable(error))?;
        let mut masks = vec![Mask::Text(here.components().as_path().display().to_string(), "{here}".to_owned())];
        masks.extend(self.secrets.masks(&self.masked).into_iter().map(|(_, mask)| mask));
        let snapshots = Snapshots { folder: self.folder.to_owned(), update: true, masks };
        let snapshots = if is_own { snapshots.hiding(&self.config.own_masks) } else { snapshots };
        snapshots.check(file, value).map_err(|problem| self.unwritable(problem.message))
    }

    /// `key = value`, or nothing if the value is null or empty.
    fn line(&self, key: &str, value: &Value) -> String {
        if [Value::Null, json!({}), json!([])].contains(value) {
            return String::new();
        }
        format!("{key} = {}\n", self.secrets.toml(value))
    }

    fn unwritable(&self, cause: impl Display) -> RecordError {
        RecordError::Unwritable { folder: self.folder.to_owned(), cause: cause.to_string() }
    }
}

/// The current folder as seen from `folder`. It is relative if `folder` is inside it, so that both can move together.
fn current_folder_from(folder: &Path) -> io::Result<String> {
    let current = std::env::current_dir()?.canonicalize()?;
    let way: PathBuf = match folder.canonicalize()?.strip_prefix(&current) {
        Ok(inside) => inside.components().map(|_| Component::ParentDir).collect(),
        Err(_) => current,
    };
    Ok(way.to_string_lossy().into_owned())
}
