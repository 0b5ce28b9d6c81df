//! What a run needs to know about the server under test.

use std::{path::PathBuf, time::Duration};

use indexmap::IndexMap;

use crate::launch::Server;

#[derive(Debug, Clone)]
pub struct Config {
    /// The server to test, in place of any that a suite file names.
    pub server: Option<Server>,
    /// For a server at a URL, on top of a suite file's.
    pub headers: IndexMap<String, String>,
    /// The command of our own server, which is tested when no other is named.
    pub own_server: Vec<String>,
    /// What our own server calls itself in the handshake, and what its program is called.
    pub own_name: String,
    /// Fields of our own replies that differ from run to run, and are masked in snapshots.
    pub own_masks: Vec<String>,
    /// Where to find programs that cases name, ahead of `PATH`.
    pub programs: IndexMap<String, PathBuf>,
    /// The caller's variables that start with one of these are not passed on.
    pub withheld_prefixes: Vec<String>,
    /// Variables that every case starts with. They may hold placeholders.
    pub env: IndexMap<String, String>,
    /// Record snapshots instead of comparing them.
    pub update: bool,
    pub jobs: usize,
    /// For each step of a case that sets none, in place of a suite file's.
    pub step_timeout: Option<Duration>,
}

impl Config {
    pub fn new(own_server: Vec<String>) -> Self {
        Self {
            server: None,
            headers: IndexMap::new(),
            own_name: own_server.first().cloned().unwrap_or_default(),
            own_server,
            own_masks: Vec::new(),
            programs: IndexMap::new(),
            withheld_prefixes: Vec::new(),
            env: IndexMap::new(),
            update: false,
            // Cases spend much of their time waiting on delays and process start-up.
            jobs: 2 * std::thread::available_parallelism().map_or(1, usize::from),
            step_timeout: None,
        }
    }

    pub(crate) fn withholds(&self, variable: &str) -> bool {
        // A proxy would take the requests that are meant for the fixture server.
        variable.to_ascii_lowercase().ends_with("_proxy")
            || self.withheld_prefixes.iter().any(|prefix| variable.starts_with(prefix))
    }
}
