//! Runs the binary in a fresh folder, which is also its home and holds its state.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use harness::Client;
use tempfile::TempDir;

/// What programs need in order to run at all; the rest of the caller's environment is left out.
const INHERITED: [&str; 5] = ["PATH", "TMPDIR", "TEMP", "SYSTEMROOT", "LLVM_PROFILE_FILE"];
const MODEL_FOLDERS: [&str; 3] = ["XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"];

pub struct Sandbox(TempDir);

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_occamflow"));
        command.args(arguments).current_dir(&self.0).env_clear();
        command.envs(INHERITED.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command.env("HOME", self.0.path()).env("OCCAM_STATE_DIR", self.path("state"));
        // The models that `scripts/test` has fetched, and no others.
        command.env("XDG_CACHE_HOME", env::home_dir().unwrap().join(".cache")).env("HF_HUB_OFFLINE", "1");
        command.envs(MODEL_FOLDERS.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        run(&mut self.command(arguments))
    }

    /// A client of `occamflow serve` with these settings.
    pub async fn serve(&self, settings: &[(&str, &str)]) -> Client {
        let mut command = self.command(&["serve"]);
        command.envs(settings.iter().copied());
        Client::start(command).await.unwrap()
    }
}

/// Prints the command and its output, which the test runner shows if the test fails.
pub fn run(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    println!("$ {command:?}\n{stdout}{stderr}{}", output.status);
    Output { code: output.status.code(), stdout, stderr }
}

/// The same command, after a line of shell that sets its limits.
#[cfg(unix)]
pub fn limited(limits: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{limits}; exec \"$@\""), "sh"]).arg(command.get_program()).args(command.get_args());
    shell.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.current_dir(command.get_current_dir().unwrap());
    shell
}
