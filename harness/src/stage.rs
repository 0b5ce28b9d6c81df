//! Everything that one case has to itself: fixture hosts, a state folder, an environment and a server.

use std::{
    fs::{self, File},
    io,
    net::Ipv4Addr,
    path::Path,
    process::{Output, Stdio},
};

use indexmap::IndexMap;
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};
use tokio::{io::AsyncWriteExt, net::TcpSocket};
use toml::Spanned;

use crate::{
    case::{Answers, Case, Env, Files},
    config::Config,
    content::{Content, write_file},
    launch::{self, Server, Variables},
    mask::{Mask, without_secrets},
    mcp::{Client, Endpoint, Host, Introduction},
    problem::{Problem, Result},
    routes::{RouteSpec, WhenProblem},
    site::{Request, Site},
    snapshot::Snapshots,
    suite_file::SuiteFile,
    values::Values,
};

const MAX_SHOWN_LOG_LINES: usize = 20;

pub struct Stage<'a> {
    config: &'a Config,
    suite: &'a SuiteFile,
    pub values: Values,
    pub snapshots: Snapshots,
    pub variables: Variables,
    pub host: Host,
    target: Server,
    introduction: Introduction,
    server: Option<Client>,
    /// Whether the server is our own: by its command at first, and by its own word once it has started.
    is_own: bool,
    sites: IndexMap<u8, Site>,
    when_problem: WhenProblem,
    /// Bound and never listening, so that no other case is given the port.
    _closed: TcpSocket,
    log: NamedTempFile,
    state: TempDir,
}

impl<'a> Stage<'a> {
    /// Sets up all that the suite and the case declare. `here` is the folder of the case.
    pub async fn new(config: &'a Config, suite: &'a SuiteFile, case: &Case, here: &Path) -> Result<Self> {
        let mut sites = IndexMap::new();
        for host in [1].into_iter().chain(case.routes().map(RouteSpec::host)) {
            if !sites.contains_key(&host) {
                let site = Site::start(host).await;
                sites.insert(host, site.map_err(|error| cannot(&format!("listen on 127.0.0.{host}"), error))?);
            }
        }
        let mut stage =
            Self::with_sites(config, suite, here, sites).map_err(|error| cannot("set the case up", error))?;
        for (name, text) in &config.env {
            stage.variables.insert(name.clone(), Some(stage.values.fill_text(text)?));
        }
        stage.snapshots.masks.extend(suite.mask.iter().chain(&case.mask).cloned());
        stage.introduction = introduction(suite, case);
        let suite_folder = suite.folder().unwrap_or(here);
        stage
            .prepare(&suite.env, &suite.files, &suite.answers, suite_folder)
            .map_err(|problem| suite.blame(problem))?;
        stage.prepare(&case.env, &case.files, &case.answers, here)?;
        stage.serve(&case.serve)?;
        Ok(stage)
    }

    fn with_sites(
        config: &'a Config,
        suite: &'a SuiteFile,
        here: &Path,
        sites: IndexMap<u8, Site>,
    ) -> io::Result<Self> {
        let closed = TcpSocket::new_v4()?;
        closed.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let state = tempfile::Builder::new().prefix("golden-").tempdir()?;
        let here = std::path::absolute(here)?;

        let mut values = Values::default();
        let mut varying = vec![("closed".to_owned(), format!("http://{}", closed.local_addr()?))];
        let mut hosts = vec![closed.local_addr()?.to_string()];
        for (&host, site) in &sites {
            let suffix = if host == 1 { String::new() } else { host.to_string() };
            varying.push((format!("base{suffix}"), site.url("")));
            varying.push((format!("host{suffix}"), site.address().to_string()));
            values.set(format!("ip{suffix}"), site.address().ip().to_string());
            values.set(format!("port{suffix}"), site.address().port());
            hosts.push(site.address().to_string());
        }
        varying.push(("state".to_owned(), state.path().display().to_string()));
        varying.push(("here".to_owned(), here.display().to_string()));
        if let Some(folder) = suite.folder() {
            varying.push(("suite".to_owned(), folder.display().to_string()));
        }
        values.set("hosts", hosts.join(","));
        values.set("null", Value::Null);
        for (name, text) in &varying {
            values.set(name, text.as_str());
        }
        let masks = varying.into_iter().map(|(name, text)| Mask::Text(text, format!("{{{name}}}"))).collect();
        let target = Server::chosen(config, suite.server.as_ref());
        Ok(Self {
            config,
            suite,
            values,
            snapshots: Snapshots { folder: here, update: config.update, masks },
            variables: Variables::new(),
            host: Host::default(),
            is_own: matches!(&target, Server::Command(words) if launch::is_own_program(config, &words[0])),
            target,
            introduction: Introduction::default(),
            server: None,
            sites,
            when_problem: WhenProblem::default(),
            _closed: closed,
            log: NamedTempFile::new()?,
            state,
        })
    }

    /// `folder` is that of the file which declares them.
    fn prepare(&mut self, env: &Env, files: &Files, answers: &Answers, folder: &Path) -> Result<()> {
        self.variables = self.variables_with(env)?;
        self.write_from(files, folder)?;
        self.script(answers)
    }

    pub fn here(&self) -> &Path {
        &self.snapshots.folder
    }

    /// Our own masks are for our own output alone: another server's `sig` may be the very thing under test.
    /// `program` is that of a command whose output is to be judged.
    pub fn snapshots_for(&self, program: Option<&str>) -> Snapshots {
        let is_own = self.is_own || program.is_some_and(|program| launch::is_own_program(self.config, program));
        self.snapshots.hiding(if is_own { &self.config.own_masks } else { &[] })
    }

    /// Replaces the answers to the questions that `answers` names.
    pub fn script(&self, answers: &Answers) -> Result<()> {
        for (question, script) in answers {
            let filled = script.get_ref().as_slice().iter().map(|answer| self.values.fill(&answer.clone().into()));
            self.host.script(*question, filled.collect::<Result<_>>().map_err(|problem| problem.at(script.span()))?);
        }
        Ok(())
    }

    /// Replaces the routes of the paths that `specs` name.
    pub fn serve(&self, specs: &[Spanned<RouteSpec>]) -> Result<()> {
        let mut by_path = IndexMap::<_, Vec<_>>::new();
        for spec in specs {
            let route = spec.get_ref().build(&self.values, self.here(), &self.when_problem);
            let route = route.map_err(|problem| problem.at(spec.span()))?;
            by_path.entry((spec.get_ref().host(), &spec.get_ref().path)).or_default().push(route);
        }
        for ((host, path), routes) in by_path {
            self.sites[&host].put_all(path, routes);
        }
        Ok(())
    }

    /// The requests for a path on any host, or for a URL.
    pub fn requests(&self, pattern: &str) -> Result<Vec<Request>> {
        if pattern.starts_with(['/', '*']) {
            return Ok(self.sites.values().flat_map(|site| site.requests(pattern)).collect());
        }
        for site in self.sites.values() {
            if let Some(path) = pattern.strip_prefix(&site.url("")) {
                return Ok(site.requests(path));
            }
        }
        Err(Problem::malformed(format!("`{pattern}` is not a path, the URL of a fixture host, or *")))
    }

    pub fn write(&self, files: &Files) -> Result<()> {
        self.write_from(files, self.here())
    }

    fn write_from(&self, files: &Files, folder: &Path) -> Result<()> {
        for (name, content) in files {
            self.write_one(name, content.get_ref(), folder).map_err(|problem| problem.at(content.span()))?;
        }
        Ok(())
    }

    fn write_one(&self, name: &str, content: &Content, folder: &Path) -> Result<()> {
        let path = self.state.path().join(self.values.fill_text(name)?);
        let bytes = content.bytes(&self.values, folder)?;
        write_file(&path, &bytes).map_err(|error| cannot(&format!("write {name}"), error))
    }

    /// The text of the files in the state folder that match a glob, in the order of their names.
    pub fn read(&self, pattern: &str) -> Result<Option<String>> {
        let folder = glob::Pattern::escape(&self.state.path().to_string_lossy());
        let paths = glob::glob(&Path::new(&folder).join(pattern).to_string_lossy()).map_err(Problem::malformed)?;
        let files = paths.map(|path| fs::read(path?));
        let files = files.collect::<io::Result<Vec<_>>>().map_err(|error| cannot(&format!("read {pattern}"), error))?;
        if files.is_empty() {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&files.concat()).into_owned()))
    }

    /// The case's variables with `env` on top.
    pub fn variables_with(&self, env: &Env) -> Result<Variables> {
        let mut variables = self.variables.clone();
        for (name, setting) in env {
            let text = setting.get_ref().0.as_ref().map(|text| self.values.fill_text(text));
            variables.insert(name.clone(), text.transpose().map_err(|problem| problem.at(setting.span()))?);
        }
        Ok(variables)
    }

    pub async fn run(&self, words: &[String], variables: &Variables, input: &[u8]) -> Result<Output> {
        let mut command = launch::isolated_command(self.config, words, variables);
        command.current_dir(&self.state).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().map_err(|error| cannot(&format!("run `{}`", words[0]), error))?;
        let mut stdin = process.stdin.take().expect("stdin is piped");
        // A command is free to leave its input unread.
        let (_, output) = tokio::join!(async move { stdin.write_all(input).await }, process.wait_with_output());
        output.map_err(|error| cannot("read the command's output", error))
    }

    /// The server, started if it is not running.
    pub async fn server(&mut self) -> Result<&Client> {
        let server = match self.server.take() {
            Some(server) => server,
            None => {
                let connection = Client::connect(self.endpoint()?, self.introduction.clone(), self.host.clone());
                connection.await.map_err(Problem::broken)?
            }
        };
        self.is_own = server.greeting()["serverInfo"]["name"] == self.config.own_name;
        Ok(self.server.insert(server))
    }

    fn endpoint(&self) -> Result<Endpoint> {
        match &self.target {
            Server::Url(url) => {
                let mut headers = Vec::new();
                for (name, text) in &self.suite.headers {
                    if !self.config.headers.keys().any(|given| given.eq_ignore_ascii_case(name)) {
                        headers.push((name.clone(), self.values.fill_text(text)?));
                    }
                }
                headers.extend(self.config.headers.clone());
                launch::http_endpoint(&self.values.fill_text(url)?, headers)
            }
            Server::Command(words) => {
                let log = File::options().append(true).open(&self.log).map_err(|error| cannot("open a log", error))?;
                let mut command =
                    launch::isolated_command(self.config, &self.values.fill_each(words)?, &self.variables);
                command.stderr(log);
                if self.config.server.is_none()
                    && let Some(folder) = self.suite.folder()
                {
                    command.current_dir(folder.join(self.values.fill_text(self.suite.cwd.as_deref().unwrap_or("."))?));
                }
                Ok(Endpoint::Stdio(Box::new(command)))
            }
        }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.target, Server::Url(_))
    }

    pub fn server_health(&self) -> Result<()> {
        let Some(server) = &self.server else { return Ok(()) };
        server.health().map_err(Problem::broken)
    }

    pub async fn close_server(&mut self) -> Result<()> {
        let Some(server) = self.server.take() else { return Ok(()) };
        server.close().await.map_err(Problem::broken)
    }

    pub async fn kill_server(&mut self) -> Result<()> {
        let Some(server) = self.server.take() else { return Ok(()) };
        server.kill().await.map_err(Problem::broken)
    }

    /// What the case's servers have written to stderr.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Lets the server clean up after itself before its folder goes. A breach of the protocol after the last step
    /// still fails the case, and a failure gets the end of the server's log.
    pub async fn finish<T>(mut self, outcome: Result<T>) -> Result<T> {
        let closed = match self.server.take() {
            Some(server) => server.close_within(launch::MAX_EXIT_WAIT).await.map_err(Problem::broken),
            None => Ok(()),
        };
        // If a step failed too, the route that did not answer is the likely cause.
        if let Some(problem) = self.when_problem.take() {
            return Err(self.explained(problem));
        }
        outcome.and_then(|value| closed.map(|()| value)).map_err(|problem| self.explained(problem))
    }

    fn explained(&self, mut problem: Problem) -> Problem {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        let earlier = lines.len().saturating_sub(MAX_SHOWN_LOG_LINES);
        if earlier > 0 {
            problem = problem.with("stderr", format!("… {earlier} earlier lines\n{}", lines[earlier..].join("\n")));
        } else if !lines.is_empty() {
            problem = problem.with("stderr", lines.join("\n"));
        }
        for text in problem.details.iter_mut().map(|(_, text)| text).chain([&mut problem.message]) {
            *text = without_secrets(&self.snapshots.masks, std::mem::take(text));
        }
        problem
    }
}

fn introduction(suite: &SuiteFile, case: &Case) -> Introduction {
    let questions = suite.answers.keys().chain(case.questions());
    let implied = questions.map(|question| (question.name().to_owned(), question.capability()));
    let capabilities = implied.chain(suite.capabilities.clone()).chain(case.capabilities.clone()).collect();
    Introduction { version: case.protocol.or(suite.protocol), capabilities }
}

fn cannot(what: &str, error: io::Error) -> Problem {
    Problem::broken(format!("cannot {what}: {error}"))
}
