use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use harness::{Contract, Impact};

use super::{Outcome, Stop, exit_code, read_text, tested_server::TestedServer};
use crate::terminal;

/// Pin an MCP server's tools, prompts and resources, and see what has changed since
#[derive(clap::Subcommand)]
#[command(after_help = r#"Examples:
  occamflow contract show --server "python -m my_server" > contract.json
  occamflow contract check contract.json --server "python -m my_server""#)]
pub enum ContractCommand {
    /// Print what the server offers, as JSON
    Show {
        /// Write it to this file instead
        file: Option<PathBuf>,
        #[command(flatten)]
        source: Source,
    },
    /// List what has changed since `show`. Exits with 1 if a change can break a client
    Check {
        /// What `show` wrote, or - for stdin
        file: PathBuf,
        #[command(flatten)]
        source: Source,
    },
}

#[derive(clap::Args)]
pub struct Source {
    #[command(flatten)]
    server: TestedServer,
    /// Start the server as the suite.toml in this folder says
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
}

impl ContractCommand {
    pub async fn run(self) -> Outcome {
        match self {
            Self::Show { file, source } => {
                let json = source.contract().await?.to_json();
                match file {
                    Some(path) => fs::write(&path, json + "\n")
                        .map_err(|error| Stop::failed(format_args!("cannot write {}: {error}", path.display())))?,
                    None => terminal::say(json)?,
                }
                Ok(ExitCode::SUCCESS)
            }
            Self::Check { file, source } => {
                let pinned = read_pinned(&file)?;
                let changes = source.contract().await?.changes_since(&pinned);
                // A closed pipe must not hide a breaking change.
                terminal::say(&changes).ok();
                Ok(exit_code(changes.count(Impact::Breaking) == 0))
            }
        }
    }
}

impl Source {
    async fn contract(&self) -> Result<Contract, Stop> {
        Ok(harness::read_contract(&self.server.config()?, self.suite.as_deref()).await?)
    }
}

fn read_pinned(path: &Path) -> Result<Contract, Stop> {
    let text = read_text(path).map_err(|error| Stop::usage(format_args!("cannot read {}: {error}", path.display())))?;
    Contract::parse(&text)
        .map_err(|error| Stop::usage(format_args!("{} is not from `contract show`: {error}", path.display())))
}
