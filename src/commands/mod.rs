//! The command line: one file per command.

mod ask;
mod call;
mod completions;
mod connect;
mod contract;
mod doctor;
mod duplicates;
mod index;
mod job_input;
mod jobs;
mod keys;
mod manual;
mod models;
mod read;
mod read_document;
mod receipts;
mod recording;
mod schema;
mod serve;
mod session;
mod spec;
mod test;
mod tested_server;
mod verify;
mod watch;

use std::{
    fmt::Display,
    io::{self, Read},
    path::Path,
    process::ExitCode,
    sync::Arc,
};

use clap::{Parser, Subcommand};
use flow::{Code, Failure, Header};
use net::Transport;
use runtime::{Services, SettingError, Settings, Toolbox};
use tracing::Level;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use crate::{catalog::Catalog, terminal};

/// The web reader for AI agents: a URL in, signed Markdown within an exact token budget out.
#[derive(Parser)]
#[command(
    version,
    after_help = r#"Examples:
  occamflow read https://example.com/manual --focus "rate limits" --max-tokens 500
  occamflow ask https://example.com/docs/ "how do I rotate a key?"
  occamflow connect claude-code
  occamflow doctor"#
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    Read(read::Read),
    Ask(ask::Ask),
    #[command(subcommand)]
    Index(index::IndexCommand),
    Serve(serve::Serve),
    Call(call::Call),
    #[command(name = runtime::CHILD_COMMAND, hide = true)]
    ReadDocument(read_document::ReadDocument),
    Batch(jobs::Batch),
    Crawl(jobs::Crawl),
    Export(jobs::Export),
    Duplicates(duplicates::Duplicates),
    Watch(watch::Watch),
    #[command(subcommand)]
    Spec(spec::SpecCommand),
    #[command(subcommand)]
    Session(session::SessionCommand),
    Test(test::Test),
    #[command(subcommand)]
    Contract(contract::ContractCommand),
    Verify(verify::Verify),
    #[command(subcommand)]
    Receipts(receipts::Receipts),
    #[command(subcommand)]
    Keys(keys::Keys),
    #[command(subcommand)]
    Models(models::ModelsCommand),
    Connect(connect::Connect),
    Doctor(doctor::Doctor),
    #[command(subcommand)]
    Manual(manual::Manual),
    #[command(subcommand)]
    Schema(schema::Schema),
    Completions(completions::Completions),
}

pub type Outcome = Result<ExitCode, Stop>;

impl Command {
    pub async fn run(self) -> Outcome {
        let settings = runtime::settings::from_env()?;
        start_log(&settings)?;
        match self {
            Self::Read(command) => command.run(settings).await,
            Self::Ask(command) => command.run(settings).await,
            Self::Index(command) => command.run(settings).await,
            Self::Serve(command) => command.run(settings).await,
            Self::ReadDocument(command) => command.run(),
            Self::Call(command) => command.run(settings).await,
            Self::Session(command) => command.run(settings),
            Self::Batch(command) => command.run(settings).await,
            Self::Crawl(command) => command.run(settings).await,
            Self::Export(command) => command.run(settings).await,
            Self::Duplicates(command) => command.run(settings).await,
            Self::Watch(command) => command.run(settings).await,
            Self::Spec(command) => command.run(&settings),
            Self::Test(command) => command.run().await,
            Self::Contract(command) => command.run().await,
            Self::Verify(command) => command.run(settings).await,
            Self::Receipts(command) => command.run(settings),
            Self::Keys(command) => command.run(settings),
            Self::Models(command) => command.run(settings).await,
            Self::Connect(command) => command.run().await,
            Self::Doctor(command) => command.run(settings).await,
            Self::Manual(command) => command.run(&settings),
            Self::Schema(command) => command.run(&settings),
            Self::Completions(command) => command.run(),
        }
    }
}

/// Why a command ends early.
pub enum Stop {
    /// The work failed: exit 1.
    Failed(String),
    /// The command or a setting is wrong: exit 2.
    Usage(String),
    /// Whoever read our output has had enough.
    Quiet,
}

impl Stop {
    pub fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn report(self) -> ExitCode {
        let (message, code) = match self {
            Self::Failed(message) => (message, 1),
            Self::Usage(message) => (message, 2),
            Self::Quiet => return ExitCode::SUCCESS,
        };
        terminal::complain(format_args!("occamflow: {message}"));
        ExitCode::from(code)
    }
}

impl From<SettingError> for Stop {
    fn from(error: SettingError) -> Self {
        Self::usage(error)
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        if failure.code == Code::InvalidArguments { Self::usage(&failure.message) } else { Self::failed(failure) }
    }
}

fn wrong_file(path: &Path, problem: impl Display) -> Stop {
    Stop::usage(format_args!("{}: {problem}", path.display()))
}

/// A file's bytes, or for `-` those of stdin.
fn read_input(path: &Path) -> io::Result<Vec<u8>> {
    if path != "-" {
        return std::fs::read(path);
    }
    let mut piped = Vec::new();
    io::stdin().read_to_end(&mut piped)?;
    Ok(piped)
}

/// The same as text: UTF-8, or what a byte order mark says, since PowerShell's `>` writes UTF-16.
fn read_text(path: &Path) -> io::Result<String> {
    let bytes = read_input(path)?;
    io::read_to_string(::jobs::as_utf8(bytes.as_slice()))
}

pub fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Only our own crates log: a library's debug output could hold a header or a key.
fn start_log(settings: &Settings) -> Result<(), SettingError> {
    let level = settings.parse("OCCAM_LOG")?.unwrap_or(Level::WARN);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("occamflow", level)).init();
    Ok(())
}

/// The `wanted` tools, ready to call. A broken spec is reported and the other tools keep working.
fn open_toolbox(
    settings: Settings,
    catalog: &mut Catalog,
    wanted: impl Fn(&Header) -> bool,
) -> Result<Arc<Toolbox>, Stop> {
    open_toolbox_on(Transport::Live, settings, catalog, wanted)
}

fn open_toolbox_on(
    transport: Transport,
    settings: Settings,
    catalog: &mut Catalog,
    wanted: impl Fn(&Header) -> bool,
) -> Result<Arc<Toolbox>, Stop> {
    let plans = catalog.plans(wanted);
    catalog.show_faults();
    Ok(Toolbox::new(Services::with_transport(settings, transport)?, catalog.library.clone(), plans))
}
