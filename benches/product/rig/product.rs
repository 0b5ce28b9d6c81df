//! The binary under measurement, as a server and as a command.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use harness::Client;
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use super::{Cost, cost, usage};

const GATES: [&str; 5] = ["BATCH", "WATCH", "CONSENSUS", "ATLAS", "CRAWL"];

pub struct Product {
    binary: PathBuf,
    settings: Vec<(String, String)>,
    /// Holds the state, and is where commands run.
    pub folder: TempDir,
}

impl Product {
    pub(super) fn new(binary: &Path, settings: &[(&str, &str)]) -> Self {
        let settings = settings.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { binary: binary.to_owned(), settings, folder: TempDir::new().unwrap() }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args(arguments)
            .current_dir(&self.folder)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
            .env("OCCAM_STATE_DIR", self.folder.path())
            .env("OCCAM_PROFILE", "full")
            .env("OCCAM_ALLOW_PRIVATE_URLS", "1");
        command.envs(std::env::vars().filter(|(name, _)| locates_models(name)));
        command.envs(GATES.map(|gate| (format!("OCCAM_{gate}_MCP"), "1"))).envs(self.settings.iter().cloned());
        command
    }

    /// Runs a command that must succeed, and gives its output.
    pub async fn run(&self, arguments: &[&str]) -> String {
        output_of(self.command(arguments)).await
    }

    /// `occamflow call`, with the arguments on stdin, since they may not fit a command line.
    pub async fn call(&self, tool: &str, arguments: &Value) -> String {
        let file = self.folder.path().join("arguments.json");
        fs::write(&file, arguments.to_string()).unwrap();
        let mut command = self.command(&["call", tool, "-"]);
        command.stdin(fs::File::open(file).unwrap());
        output_of(command).await
    }

    /// Runs a long command that must succeed, and gives its peak memory as last seen.
    pub async fn peak_memory_mb(&self, arguments: &[&str]) -> f64 {
        let mut process = self.command(arguments).stdout(Stdio::null()).spawn().unwrap();
        let mut peak = 0.0;
        while let Some(so_far) = process.id().and_then(usage::peak_memory_mb) {
            peak = so_far;
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        assert!(process.wait().await.unwrap().success(), "occamflow {} failed", arguments[0]);
        peak
    }

    /// The cost of a round that runs commands to their end.
    pub async fn cost(&self, rounds: usize, round: impl AsyncFnMut()) -> Cost {
        cost(rounds, usage::cpu_of_children, round).await
    }

    pub async fn serve(&self) -> Server {
        let client = Client::start(self.command(&["serve"])).await.unwrap();
        Server { process: client.process_id().unwrap(), client }
    }
}

fn locates_models(variable: &str) -> bool {
    variable.starts_with("HF_") || ["HOME", "XDG_CACHE_HOME"].contains(&variable)
}

async fn output_of(mut command: Command) -> String {
    let output = command.output().await.unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{:?} failed: {stdout}{stderr}", command.as_std().get_args());
    stdout
}

pub struct Server {
    pub client: Client,
    process: u32,
}

impl Server {
    /// The reply to a call that must succeed.
    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        let reply = self.client.call(tool, arguments).await.unwrap();
        assert!(!reply.is_error(), "{tool} failed: {}", reply.value());
        reply.value()
    }

    /// The cost of a round that calls this server.
    pub async fn cost(&self, rounds: usize, round: impl AsyncFnMut()) -> Cost {
        cost(rounds, || self.cpu(), round).await
    }

    /// So far, not counting child processes.
    pub fn cpu(&self) -> Duration {
        usage::cpu(self.process)
    }

    pub fn peak_memory_mb(&self) -> f64 {
        usage::peak_memory_mb(self.process).expect("the server is running")
    }
}
