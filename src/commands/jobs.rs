//! `batch`, `export` and `crawl`: jobs that write to a folder and resume when run again.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use flow::{Object, object};
use indicatif::{ProgressBar, ProgressStyle};
use jobs::{Cluster, Counts, Ending, Job, JobError, Ledger, Visit, Work, crawl::Limits, manifest::Part};
use runtime::{
    Caller, Grants, Settings,
    jobs::{Scope, ToolVisit, listed_task, write_manifest},
};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{Outcome, Stop, exit_code, open_toolbox, read::ReadOptions};
use crate::{catalog::Catalog, terminal};

/// The shell's code for Ctrl-C.
const INTERRUPTED: u8 = 130;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// Read a list of URLs into DIR/*.jsonl; run it again to resume
#[derive(clap::Args)]
#[command(after_help = "Examples:
  occamflow batch urls.txt --out pages --max-tokens 2000
  OCCAM_TOKEN=… occamflow batch urls.txt --out pages --hosts hosts.txt --process 0")]
pub struct Batch {
    /// A URL on each line, or a CSV file with a column of them; - for stdin
    file: PathBuf,
    /// Call this tool with each URL; it may be one of your own
    #[arg(long, default_value = "occam_transcode")]
    tool: String,
    #[command(flatten)]
    job: JobOptions,
}

/// Read a list of URLs into a dataset with a signed manifest; run it again to resume
#[derive(clap::Args)]
#[command(after_help = "Examples:
  occamflow export urls.txt --out dataset
  occamflow verify --mode manifest dataset")]
pub struct Export {
    /// A URL on each line, or a CSV file with a column of them; - for stdin
    file: PathBuf,
    #[command(flatten)]
    job: JobOptions,
}

/// Read a site into DIR/*.jsonl, obeying robots.txt; run it again to resume or go further
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  occamflow crawl https://example.com/docs/ --out docs --include /docs/ --max-pages 5000"
)]
pub struct Crawl {
    url: String,
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    max_pages: u32,
    /// The most links away from URL
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(..=1000))]
    max_depth: u32,
    /// Follow only URLs that match; repeatable
    #[arg(long, value_name = "REGEX")]
    include: Vec<String>,
    /// Follow no URL that matches; repeatable
    #[arg(long, value_name = "REGEX")]
    exclude: Vec<String>,
    #[command(flatten)]
    job: JobOptions,
}

#[derive(clap::Args)]
struct JobOptions {
    /// The folder for the replies and the ledger
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    read: ReadOptions,
    /// Be one process of a cluster: a host:port on each line
    #[arg(long, value_name = "FILE", requires = "process")]
    hosts: Option<PathBuf>,
    /// This process's line of --hosts, counted from 0
    #[arg(long, value_name = "N", requires = "hosts")]
    process: Option<usize>,
    /// How long the other processes may take to start
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    wait: u32,
}

impl Batch {
    pub async fn run(self, settings: Settings) -> Outcome {
        let cluster = self.job.cluster(&settings).await?;
        let tool = self.job.tool(settings, &self.tool, Grants::default())?;
        let job = self.job.job(&tool, self.job.list(self.file)?, Object::new(), cluster);
        let ledger = job.ledger.clone();
        conclude(run(job, async move |url: &str, _| tool.visit(url).await).await, &ledger)
    }
}

impl Export {
    pub async fn run(self, settings: Settings) -> Outcome {
        let cluster = self.job.cluster(&settings).await?;
        let part = cluster.as_ref().map(|cluster| Part { process: self.job.process(), processes: cluster.processes() });
        let tool = self.job.tool(settings, "occam_transcode", Grants::default())?;
        let toolbox = tool.toolbox.clone();
        let job = self.job.job(&tool, self.job.list(self.file)?, Object::new(), cluster);
        let ledger = job.ledger.clone();
        let ending = run(job, async move |url: &str, _| tool.visit(url).await).await;
        if ending.is_ok() {
            let path = write_manifest(&toolbox.services, &ledger, part).map_err(Stop::failed)?;
            terminal::complain(format_args!("The manifest is {}", path.display()));
        }
        conclude(ending, &ledger)
    }
}

impl Crawl {
    pub async fn run(self, settings: Settings) -> Outcome {
        let Self { url, max_pages, max_depth, include, exclude, job: options } = self;
        let cluster = options.cluster(&settings).await?;
        let tool = options.tool(settings, "page_with_links", Grants::typing([url.as_str()]))?;
        let scope = Scope { url, focus_query: options.read.focus.clone(), include, exclude };
        let site = Arc::new(scope.open(tool.toolbox.clone(), tool.caller.clone(), None).await?);
        let work = Work::Crawl { site: site.clone(), limits: Limits { max_pages, max_depth } };
        let job = options.job(&tool, work, object(&scope), cluster);
        let ledger = job.ledger.clone();
        let visit =
            async move |url: &str, depth| tool.visit_in_crawl(url, depth, &site, scope.focus_query.as_deref()).await;
        conclude(run(job, visit).await, &ledger)
    }
}

impl JobOptions {
    fn process(&self) -> usize {
        self.process.unwrap_or(0)
    }

    async fn cluster(&self, settings: &Settings) -> Result<Option<Cluster>, Stop> {
        let Some(file) = &self.hosts else { return Ok(None) };
        let hosts = File::open(file)
            .and_then(|hosts| std::io::read_to_string(jobs::as_utf8(hosts)))
            .map_err(|error| wrong_file(file, error))?;
        let wait = Duration::from_secs(self.wait.into());
        let cluster = Cluster::new(&hosts, self.process(), settings.text("OCCAM_TOKEN"), wait).await;
        cluster.map(Some).map_err(|problem| wrong_file(file, problem))
    }

    /// A wrong option is said once, now, and not in every row.
    fn tool(&self, settings: Settings, name: &str, grants: Grants) -> Result<ToolVisit, Stop> {
        if self.out.is_file() {
            return Err(Stop::usage(format_args!("--out is a folder, and {} is a file", self.out.display())));
        }
        let mut catalog = Catalog::load(&settings);
        let toolbox = open_toolbox(settings, &mut catalog, |_| false)?;
        let tool = toolbox.plan(name)?;
        let arguments = self.read.arguments();
        tool.bind(arguments.clone().into_iter().chain(object(json!({ "url": "https://example.com" }))).collect())?;
        Ok(ToolVisit { toolbox, tool, arguments, caller: Caller::CommandLine(Arc::new(grants)) })
    }

    /// Only the first process reads the list, so the others need not have it.
    fn list(&self, path: PathBuf) -> Result<Work, Stop> {
        let entries = if self.process() > 0 {
            jobs::read_url_list(std::io::empty(), false)
        } else if path.as_os_str() == "-" {
            jobs::read_url_list(std::io::stdin(), false)
        } else {
            let is_named_csv = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
            File::open(&path).and_then(|file| jobs::read_url_list(file, is_named_csv))
        };
        let entries = entries.map_err(|error| wrong_file(&path, error))?;
        Ok(Work::List { path, tasks: Box::new(entries.map(|entry| entry.map(listed_task))) })
    }

    fn job(&self, tool: &ToolVisit, work: Work, scope: Object, cluster: Option<Cluster>) -> Job {
        let description = tool.describe(scope, cluster.as_ref().map_or(1, Cluster::processes));
        Job {
            description,
            work,
            ledger: Ledger::new(&self.out, self.process()),
            cluster,
            stop: CancellationToken::new(),
        }
    }
}

fn wrong_file(path: &Path, problem: impl std::fmt::Display) -> Stop {
    Stop::usage(format_args!("{}: {problem}", path.display()))
}

/// Runs the job with a progress bar, until its end or Ctrl-C.
async fn run(job: Job, visit: impl AsyncFn(&str, u32) -> Visit + Send + 'static) -> Result<Ending, JobError> {
    let ledger = job.ledger.clone();
    let stop = job.stop.clone();
    let bar = progress_bar();
    let interrupt = async {
        if tokio::signal::ctrl_c().await.is_ok() {
            stop.cancel();
        }
        std::future::pending().await
    };
    let ending = tokio::select! {
        ending = job.run(visit) => ending,
        never = show_progress(&bar, &ledger) => match never {},
        never = interrupt => never,
    };
    bar.finish_and_clear();
    ending
}

/// Says how the job ended, with its counts on the last line.
fn conclude(ending: Result<Ending, JobError>, ledger: &Ledger) -> Outcome {
    let resume = "Nothing is lost: run the same command again to go on.";
    let ending = match ending {
        Ok(ending) => ending,
        Err(JobError::Interrupted) => {
            terminal::complain(format_args!("Interrupted. {resume}"));
            return Ok(INTERRUPTED.into());
        }
        Err(error @ (JobError::Mismatch(_) | JobError::Busy)) => return Err(Stop::usage(error)),
        Err(error) => return Err(Stop::failed(format_args!("{error}\n{resume}"))),
    };
    let counts = ledger.counts().map_err(Stop::failed)?;
    // When nothing was read, the cause is usually one for all.
    if counts.succeeded == 0
        && counts.failed > 0
        && let Some(cause) = first_failure(ledger)
    {
        terminal::complain(format_args!("The first failure: {cause}\nTo try it again, choose another --out."));
    }
    if ending == Ending::GaveUpOnAHost {
        terminal::complain(format_args!("The job gave up on a host. {resume}"));
    }
    terminal::complain(format_args!("{}. The replies are in {}", summary(counts), ledger.replies_path().display()));
    Ok(exit_code(ending == Ending::EveryUrlTried))
}

fn summary(Counts { total, succeeded, failed, failing, skipped, copies, .. }: Counts) -> String {
    let mut summary = format!("{total} URLs: {succeeded} read, {} failed", failed + failing + skipped);
    if failing + skipped > 0 {
        summary += &format!(", of which a rerun tries {} again", failing + skipped);
    }
    if skipped > 0 {
        summary += &format!(" ({skipped} were not requested)");
    }
    if copies > 0 {
        summary += &format!("; {copies} more gave a page that is already stored");
    }
    summary
}

fn first_failure(ledger: &Ledger) -> Option<String> {
    let line = BufReader::new(File::open(ledger.replies_path()).ok()?).lines().next()?.ok()?;
    let failure = serde_json::from_str::<Object>(&line).ok()?.remove("failure")?;
    Some(format!("{}: {}", failure["code"].as_str()?, failure["message"].as_str()?))
}

/// Drawn only if stderr is a terminal.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len}, {msg}, {eta} left");
    ProgressBar::no_length().with_style(style.expect("a valid template"))
}

async fn show_progress(bar: &ProgressBar, ledger: &Ledger) -> std::convert::Infallible {
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        if !bar.is_hidden()
            && let Ok(counts) = ledger.counts()
        {
            bar.set_length(counts.total.into());
            bar.set_position(counts.reported().into());
            bar.set_message(format!("{} failed, {} to try again", counts.failed, counts.failing));
        }
    }
}
