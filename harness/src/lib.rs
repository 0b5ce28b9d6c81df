//! Golden suites for MCP servers: a client, a fixture server and a runner.
//!
//! The format of a case is described in `docs/golden-suites.md`. Nothing here knows what the server under test
//! does: what is particular to it arrives in a [`Config`].

mod case;
mod check;
mod config;
mod content;
mod contract;
mod coverage;
mod junit;
mod launch;
mod mask;
mod matcher;
mod mcp;
mod problem;
mod record;
mod report;
mod routes;
mod run;
mod site;
mod snapshot;
mod stage;
mod suite;
mod suite_file;
mod values;
mod verify;

pub use case::case_schema;
pub use config::Config;
pub use contract::{Change, Changes, Contract, Impact};
pub use coverage::Coverage;
pub use launch::Server;
pub use mcp::{Client, ClientError, Reply};
pub use record::{RecordError, Recording, record};
pub use report::{CaseResult, Report, Verdict};
pub use site::{Fault, Request, Route, Site};
pub use suite::{Selection, Suite, SuiteError, read_contract};
pub use suite_file::suite_schema;
