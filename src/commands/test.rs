use std::{
    fs::File,
    path::{Path, PathBuf},
    process::ExitCode,
};

use harness::{Config, RecordError, Selection, Suite, Verdict};

use super::{Outcome, Stop, tested_server::TestedServer};
use crate::terminal;

/// Run golden suites, against this or any MCP server
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  occamflow test golden/ --skip browser
  occamflow test golden/cache/fragments.toml --update
  occamflow test suite/ --server "python -m mcp_server_fetch" --junit report.xml
  occamflow test suite/ --server https://example.com/mcp --header "Authorization: Bearer $TOKEN"
  occamflow test --record suite/ --server "python -m my_server"

Exits with 0 if all passed, 1 if a case failed or coverage has a gap, 2 if a case is malformed or none was found."#)]
pub struct Test {
    /// Case files, or folders of them
    #[arg(required_unless_present = "record", value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    server: TestedServer,
    /// Run only the cases with this word in their path or among their tags
    #[arg(long, value_name = "WORD")]
    filter: Vec<String>,
    /// Leave out the cases with this word in their path or among their tags
    #[arg(long, value_name = "WORD")]
    skip: Vec<String>,
    /// Record snapshots instead of comparing them
    #[arg(long)]
    update: bool,
    /// How many cases run at a time [default: twice the cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<usize>,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also fail if no case exercises one of the server's tools, prompts, resources, arguments or failure codes
    #[arg(long)]
    coverage: bool,
    /// The values that some case must expect [default: occamflow's failure codes, or none for another server]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "coverage")]
    must_expect: Option<Vec<String>>,
    /// Stand between a client on stdio and the server, and write its calls into this folder as a case
    #[arg(long, value_name = "DIR", requires = "server", conflicts_with_all = ["paths", "filter", "skip", "update", "junit", "coverage"])]
    record: Option<PathBuf>,
}

impl Test {
    pub async fn run(self) -> Outcome {
        let defaults = self.server.config()?;
        if let Some(folder) = &self.record {
            return record(&defaults, folder).await;
        }
        let config = Config { update: self.update, jobs: self.jobs.unwrap_or(defaults.jobs), ..defaults };
        let suite = Suite::load(&self.paths)?;
        let selection = Selection { only: self.filter, skip: self.skip };
        // A closed pipe must not hide a failure, so the run goes on to its exit code.
        let show = |text: &dyn std::fmt::Display| drop(terminal::say(text));
        let show_failure = |result: &harness::CaseResult| {
            if result.verdict != Verdict::Passed {
                show(result);
            }
        };
        let report = suite.run(&config, &selection, show_failure).await?;
        let mut verdict = report.verdict();
        if self.coverage {
            let is_own = config.server.is_none() && !suite.names_a_server();
            let values = self.must_expect.unwrap_or_else(|| if is_own { failure_codes() } else { Vec::new() });
            let coverage = suite.coverage(&config, &values).await?;
            show(&coverage);
            if !coverage.gaps.is_empty() {
                verdict = verdict.max(Verdict::Failed);
            }
        }
        show(&report);
        if let Some(path) = &self.junit {
            let written = File::create(path).and_then(|file| report.write_junit(file));
            written.map_err(|error| Stop::failed(format_args!("cannot write {}: {error}", path.display())))?;
        }
        Ok((verdict as u8).into())
    }
}

/// stdout belongs to the client, so the outcome goes to stderr.
async fn record(config: &Config, folder: &Path) -> Outcome {
    match harness::record(config, folder, tokio::io::stdin(), tokio::io::stdout()).await {
        Ok(Some(case)) => terminal::complain(format_args!("recorded {} steps in {}", case.steps, case.path.display())),
        Ok(None) => terminal::complain("the client made no call, so nothing was recorded"),
        Err(RecordError::Malformed(message)) => return Err(Stop::usage(message)),
        Err(error) => return Err(Stop::failed(error)),
    }
    Ok(ExitCode::SUCCESS)
}

/// Those that a case can provoke: `internal_error` takes a bug, and `http_5xx` stands for statuses such as 500.
fn failure_codes() -> Vec<String> {
    let codes = runtime::failure_codes().map(|(code, _)| code).filter(|code| *code != "internal_error");
    codes.map(|code| code.replace("xx", "00")).collect()
}
