//! Benchmarks that drive the built binary, through MCP and the command line.
//!
//! `cargo bench --bench product -- [TOPIC…] [--binary PATH] [--pages FOLDER]`

mod rig;

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use rig::Bench;

/// Each topic is a file with `pub async fn run(bench: &Bench)`.
macro_rules! topics {
    ($($topic:ident,)*) => {
        const TOPICS: &[&str] = &[$(stringify!($topic)),*];

        async fn run(topic: &str, bench: &Bench) {
            $(if topic == stringify!($topic) {
                $topic::run(bench).await;
            })*
        }
    };
}

mod ask;
mod bodies;
mod browser;
mod budget;
mod claims;
mod digest;
mod documents;
mod focus;
mod jobs;
mod questions;
mod receipts;
mod tokens;
mod wide;

topics! {
    ask,
    browser,
    bodies,
    budget,
    claims,
    digest,
    documents,
    focus,
    jobs,
    questions,
    receipts,
    tokens,
    wide,
}

#[derive(Parser)]
struct Options {
    /// All by default
    #[arg(value_parser = TOPICS.to_vec())]
    topics: Vec<String>,
    /// Measure this build of occamflow
    #[arg(long, default_value = env!("CARGO_BIN_EXE_occamflow"))]
    binary: PathBuf,
    /// A folder of real pages, as .html or .html.gz; generated ones are used without it
    #[arg(long)]
    pages: Option<PathBuf>,
    /// A folder of labelled questions and claims, for the topics that judge answers
    #[arg(long)]
    data: Option<PathBuf>,
    /// Passed by `cargo bench`, and not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main]
async fn main() -> ExitCode {
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let options = Options::parse();
    let bench = Bench::new(&options.binary, options.pages, options.data);
    for topic in TOPICS.iter().filter(|topic| options.topics.is_empty() || options.topics.contains(&topic.to_string()))
    {
        println!("\n## {topic}\n");
        run(topic, &bench).await;
    }
    if bench.missed_a_target() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
