//! `occamflow session`: the sign-ins that `session_profile` names.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::Subcommand;
use runtime::{HostPattern, Import, Services, Settings};

use super::{Outcome, Stop, read_input};
use crate::terminal::say;

/// Save, list and remove the sign-ins that `session_profile` names
#[derive(Subcommand)]
#[command(after_help = "Examples:
  occamflow session import work cookies.txt --host '*.example.com'
  occamflow session import shop playwright-state.json
  occamflow session import api --host api.example.com --header 'Authorization: Bearer …'")]
pub enum SessionCommand {
    /// Make a session from a browser's export, replacing any of that name
    Import {
        name: String,
        /// A cookies.txt, a Playwright state file or a JSON list of cookies; `-` reads standard input
        #[arg(required_unless_present = "headers")]
        file: Option<PathBuf>,
        /// Keep only what is for this host (`*.` adds its subdomains). Default: every host in the file
        #[arg(long = "host", value_name = "HOST", value_delimiter = ',')]
        hosts: Vec<HostPattern>,
        /// Also send this header to the hosts
        #[arg(long = "header", value_name = "NAME: VALUE", requires = "hosts")]
        headers: Vec<String>,
        /// Let occam_browse click and type with this session, and so act as you
        #[arg(long)]
        allow_actions: bool,
    },
    /// Show each session's hosts, never its values
    List,
    /// Delete a session
    Remove { name: String },
}

impl SessionCommand {
    pub fn run(self, settings: Settings) -> Outcome {
        let services = Services::new(settings)?;
        let folder = services.sessions();
        match self {
            Self::Import { name, file, hosts, headers, allow_actions } => {
                let header =
                    |line: &String| line.split_once(':').map(|(name, value)| (name.into(), value.trim().into()));
                let headers = headers.iter().map(header).collect::<Option<_>>();
                let headers = headers.ok_or_else(|| Stop::usage("a header is written `Name: value`"))?;
                let export = file.as_deref().map(read).transpose()?.unwrap_or_default();
                let session = services
                    .import_session(&name, Import { export, hosts, headers, allow_actions })
                    .map_err(Stop::failed)?;
                say(format_args!("{name}: {session}"))?;
            }
            Self::List => {
                for name in folder.ids().map_err(Stop::failed)? {
                    match folder.load(&name) {
                        Ok(session) => say(format_args!("{name}: {session}"))?,
                        Err(error) => say(error)?,
                    }
                }
            }
            Self::Remove { name } => folder.remove(&name).map_err(Stop::failed)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn read(file: &Path) -> Result<Vec<u8>, Stop> {
    read_input(file).map_err(|error| Stop::failed(format_args!("cannot read {}: {error}", file.display())))
}
