//! The server that `test` and `contract` talk to, and what the harness is told about occamflow.

use std::time::Duration;

use harness::{Config, Server, SuiteError};
use runtime::settings;

use super::Stop;

const OURSELVES: &str = "occamflow";
/// Reply fields that differ between two runs of a case.
const VARYING_FIELDS: [&str; 11] = [
    "ts",
    "sig",
    "keyId",
    "toolchain",
    "capsule",
    "latencyMs",
    "elapsedMs",
    "cacheAgeS",
    "jobId",
    "materializationKey",
    "receipt.id",
];
const CASE_SETTINGS: [(&str, &str); 4] = [
    ("OCCAM_STATE_DIR", "{state}"),
    ("OCCAM_ALLOW_PRIVATE_URLS", "{hosts}"),
    ("OCCAM_PROFILE", "full"),
    ("OCCAM_RECEIPTS", "on"),
];

#[derive(clap::Args)]
pub struct TestedServer {
    /// The command that starts the server, or its Streamable HTTP URL [default: the suite file's, or occamflow serve]
    #[arg(long, value_name = "CMD|URL")]
    server: Option<Server>,
    /// A header for a server at a URL; repeatable
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// For each step of a case that sets no timeout_s, or for a listing [default: the suite file's, or 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
}

impl TestedServer {
    pub fn config(&self) -> Result<Config, Stop> {
        if !self.header.is_empty() && matches!(self.server, Some(Server::Command(_))) {
            return Err(Stop::usage("--header is for a server at a URL"));
        }
        let headers = self.header.iter().map(|line| match line.split_once(':') {
            Some((name, value)) => Ok((name.trim().to_owned(), value.trim().to_owned())),
            None => Err(Stop::usage("--header takes \"NAME: VALUE\"")),
        });
        let gates = settings::manual().into_keys().filter(|name| name.ends_with("_MCP")).map(|gate| (gate, "1".into()));
        Ok(Config {
            server: self.server.clone(),
            headers: headers.collect::<Result<_, _>>()?,
            own_masks: VARYING_FIELDS.map(Into::into).into(),
            programs: [(OURSELVES.into(), std::env::current_exe().map_err(Stop::failed)?)].into(),
            withheld_prefixes: vec!["OCCAM_".into()],
            env: CASE_SETTINGS.into_iter().map(|(name, value)| (name.into(), value.into())).chain(gates).collect(),
            step_timeout: self.timeout.map(|seconds| Duration::from_secs(seconds.into())),
            ..Config::new(vec![OURSELVES.into(), "serve".into()])
        })
    }
}

impl From<SuiteError> for Stop {
    fn from(error: SuiteError) -> Self {
        match error {
            SuiteError::NoContract(_) => Self::failed(error),
            SuiteError::Unreadable { .. } | SuiteError::NoCases | SuiteError::Malformed(_) => Self::usage(error),
        }
    }
}
