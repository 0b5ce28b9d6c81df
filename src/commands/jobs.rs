//! `batch`, `export` and `crawl`: jobs that write to a folder and resume when run again.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::PathBuf,
    sync::Arc,
};

use flow::{Object, object};
use futures_util::FutureExt;
use indicatif::ProgressBar;
use jobs::{Cluster, Counts, Ending, Job, JobError, Ledger, SavedPages, Visit, Work, crawl::Limits, manifest::Part};
use net::Transport;
use runtime::{
    Caller, Grants, Settings,
    jobs::{CrawlVisit, Scope, ToolVisit, listed_task, write_manifest},
};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{
    Outcome, Stop, exit_code,
    job_input::{ClusterOptions, Input, read_list},
    open_toolbox_on,
    read::ReadOptions,
    recording::RecordingOptions,
};
use crate::{
    catalog::Catalog,
    terminal::{self, PROGRESS_INTERVAL, counted},
};

/// The shell's code for Ctrl-C.
const INTERRUPTED: u8 = 130;

/// Read a list of URLs, or saved pages, into DIR/*.jsonl; run it again to resume
#[derive(clap::Args)]
#[command(after_help = "Examples:
  occamflow batch urls.txt --out pages --max-tokens 2000
  occamflow batch crawl/*.warc.gz --out pages
  OCCAM_TOKEN=… occamflow batch urls.txt --out pages --hosts hosts.txt --process 0")]
pub struct Batch {
    #[command(flatten)]
    pages: Pages,
}

/// Read a list of URLs, or saved pages, into a dataset with a signed manifest; run it again to resume
#[derive(clap::Args)]
#[command(after_help = "Examples:
  occamflow export urls.txt --out dataset
  occamflow verify --mode manifest dataset")]
pub struct Export {
    #[command(flatten)]
    pages: Pages,
}

#[derive(clap::Args)]
struct Pages {
    /// A URL on each line, a CSV file with a column of them, or - for stdin; or else folders, pages and WARC files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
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
    /// List in each row the pages that it links to
    #[arg(long)]
    links: bool,
    #[command(flatten)]
    job: JobOptions,
}

#[derive(clap::Args)]
struct JobOptions {
    /// The folder for the replies and the ledger
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Call this tool with each page, in place of occam_transcode; it may be one of your own
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    recording: RecordingOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

/// What a job's `total` counts.
#[derive(Clone, Copy)]
enum Unit {
    Urls,
    Files,
}

/// A job that has stopped, for whatever reason.
struct Stopped {
    ending: Result<Ending, JobError>,
    ledger: Ledger,
    unit: Unit,
}

impl Batch {
    pub async fn run(self, settings: Settings) -> Outcome {
        let cluster = self.pages.job.cluster.cluster(&settings).await?;
        let (stopped, _) = self.pages.read(settings, cluster).await?;
        conclude(stopped)
    }
}

impl Export {
    pub async fn run(self, settings: Settings) -> Outcome {
        let cluster = self.pages.job.cluster.cluster(&settings).await?;
        let process = self.pages.job.cluster.process();
        let part = cluster.as_ref().map(|cluster| Part { process, processes: cluster.processes() });
        let (stopped, tool) = self.pages.read(settings, cluster).await?;
        if stopped.ending.is_ok() {
            let path = write_manifest(&tool.toolbox.services, &stopped.ledger, part).map_err(Stop::failed)?;
            terminal::complain(format_args!("The manifest is {}", path.display()));
        }
        conclude(stopped)
    }
}

impl Pages {
    async fn read(self, settings: Settings, cluster: Option<Cluster>) -> Result<(Stopped, ToolVisit), Stop> {
        let Self { files, job: options } = self;
        let input = Input::of(files)?;
        let transport = match input {
            Input::List(_) => options.recording.open(&settings)?,
            Input::Saved(_) => options.recording.open_offline(&settings)?,
        };
        let tool = options.tool(settings, transport, "occam_transcode", Grants::default())?;
        check_arguments(&tool)?;
        let (work, scope) = match input {
            Input::List(path) => (options.list(path)?, Object::new()),
            Input::Saved(roots) => (options.saved_pages(roots, &tool), object(json!({ "saved": true }))),
        };
        let visitor = tool.clone();
        let stopped =
            options.run(&tool, work, scope, cluster, async move |url: &str, _| visitor.visit(url).await).await?;
        Ok((stopped, tool))
    }
}

impl Crawl {
    pub async fn run(self, settings: Settings) -> Outcome {
        let Self { url, max_pages, max_depth, include, exclude, links, job: options } = self;
        let cluster = options.cluster.cluster(&settings).await?;
        let transport = options.recording.open(&settings)?;
        let mut tool = options.tool(settings, transport, "page_with_links", Grants::typing([url.as_str()]))?;
        let focus = options.read.focus.clone();
        if focus.is_some() {
            // It also orders the links, so the tool need not take it.
            let is_of_the_focus = |name: &str| ["focus_query", "fit_markdown"].contains(&name);
            tool.arguments.retain(|name, _| !is_of_the_focus(name) || tool.tool.args().contains_key(name));
        }
        check_arguments(&tool)?;

        let scope = Scope { url, focus_query: focus.clone(), include, exclude };
        let site = Arc::new(scope.open(tool.toolbox.clone(), tool.caller.clone(), None).await?);
        let mut scope = object(&scope);
        if links {
            scope.insert("links".into(), true.into());
        }
        let work = Work::Crawl { site: site.clone(), limits: Limits { max_pages, max_depth } };
        let replies_with_findings = options.tool.is_none();
        let crawl = CrawlVisit { tool: tool.clone(), replies_with_findings, site, focus, lists_links: links };
        let visit = async move |url: &str, depth| crawl.visit(url, depth).await;
        conclude(options.run(&tool, work, scope, cluster, visit).await?)
    }
}

/// A wrong option is said once, now, and not in every row.
fn check_arguments(ToolVisit { tool, arguments, .. }: &ToolVisit) -> Result<(), Stop> {
    tool.bind(arguments.clone().into_iter().chain(object(json!({ "url": "https://example.com" }))).collect())?;
    Ok(())
}

impl JobOptions {
    fn tool(&self, settings: Settings, transport: Transport, usual: &str, grants: Grants) -> Result<ToolVisit, Stop> {
        if self.out.is_file() {
            return Err(Stop::usage(format_args!("--out is a folder, and {} is a file", self.out.display())));
        }
        let mut catalog = Catalog::load(&settings);
        let toolbox = open_toolbox_on(transport, settings, &mut catalog, |_| false)?;
        let tool = toolbox.plan(self.tool.as_deref().unwrap_or(usual))?;
        Ok(ToolVisit { toolbox, tool, arguments: self.read.arguments(), caller: Caller::CommandLine(Arc::new(grants)) })
    }

    /// Only the first process reads the list, so the others need not have it.
    fn list(&self, path: PathBuf) -> Result<Work, Stop> {
        if self.cluster.process() > 0 {
            return Ok(Work::List { path, tasks: Box::new(std::iter::empty()) });
        }
        let tasks = read_list(&path)?.map(|entry| entry.map(listed_task));
        Ok(Work::List { path, tasks: Box::new(tasks) })
    }

    fn saved_pages(&self, roots: Vec<PathBuf>, tool: &ToolVisit) -> Work {
        let services = &tool.toolbox.services;
        let ours = [self.out.clone(), services.state_dir.clone()];
        // The listing starts once the job has made its folder.
        let files = roots.into_iter().flat_map(move |root| {
            archive::files_in(root, ours.iter().filter_map(|folder| folder.canonicalize().ok()).collect())
        });
        let max_page_bytes = services.net.config().max_response_bytes;
        let tool = Arc::new(tool.clone());
        let read = move |page| {
            let tool = tool.clone();
            async move { tool.read_saved(page).await }.boxed()
        };
        Work::Saved(SavedPages { files: Box::new(files), max_page_bytes, read: Box::new(read) })
    }

    async fn run(
        &self,
        tool: &ToolVisit,
        work: Work,
        mut scope: Object,
        cluster: Option<Cluster>,
        visit: impl AsyncFn(&str, u32) -> Visit + Send + 'static,
    ) -> Result<Stopped, Stop> {
        let transport = &tool.toolbox.services.net.config().transport;
        let unit = if matches!(work, Work::Saved(_)) { Unit::Files } else { Unit::Urls };
        let ledger = Ledger::new(&self.out, self.cluster.process());
        scope.extend(self.recording.scope());
        let job = Job {
            description: tool.describe(scope, cluster.as_ref().map_or(1, Cluster::processes)),
            work,
            ledger: ledger.clone(),
            cluster,
            is_replay: transport.is_replaying(),
            stop: CancellationToken::new(),
        };
        let ending = run_with_progress(job, unit, visit).await;
        self.recording.finish(transport)?;
        Ok(Stopped { ending, ledger, unit })
    }
}

/// Runs the job with a progress bar, until its end or Ctrl-C.
async fn run_with_progress(
    job: Job,
    unit: Unit,
    visit: impl AsyncFn(&str, u32) -> Visit + Send + 'static,
) -> Result<Ending, JobError> {
    let ledger = job.ledger.clone();
    let stop = job.stop.clone();
    let bar = progress_bar(unit);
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
fn conclude(Stopped { ending, ledger, unit }: Stopped) -> Outcome {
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
        && let Some(cause) = first_failure(&ledger)
    {
        terminal::complain(format_args!("The first failure: {cause}\nTo try it again, choose another --out."));
    }
    if ending == Ending::GaveUpOnAHost {
        terminal::complain(format_args!("The job gave up on a host. {resume}"));
    }
    terminal::complain(format_args!(
        "{}. The replies are in {}",
        summary(counts, unit),
        ledger.replies_path().display()
    ));
    Ok(exit_code(ending == Ending::EveryUrlTried))
}

fn summary(
    Counts { total, succeeded, failed, failing, skipped, copies, passed_over, .. }: Counts,
    unit: Unit,
) -> String {
    let mut summary = match unit {
        Unit::Urls => format!("{}: {succeeded} read, {} failed", counted(total, "URL"), failed + failing + skipped),
        Unit::Files => format!("{}: {} read, {failed} failed", counted(total, "file"), counted(succeeded, "page")),
    };
    if failing + skipped > 0 {
        summary += &format!(", of which a rerun tries {} again", failing + skipped);
    }
    if skipped > 0 {
        summary += &format!(" ({skipped} were not requested)");
    }
    if copies > 0 {
        summary += &format!("; {copies} more gave a page that is already stored");
    }
    if passed_over > 0 {
        summary += &format!("; {passed_over} passed over (images, scripts, redirects and the like)");
    }
    summary
}

fn first_failure(ledger: &Ledger) -> Option<String> {
    let line = BufReader::new(File::open(ledger.replies_path()).ok()?).lines().next()?.ok()?;
    let failure = serde_json::from_str::<Object>(&line).ok()?.remove("failure")?;
    Some(format!("{}: {}", failure["code"].as_str()?, failure["message"].as_str()?))
}

fn progress_bar(unit: Unit) -> ProgressBar {
    terminal::progress_bar(match unit {
        Unit::Urls => "{wide_bar} {human_pos}/{human_len}, {msg}, {eta} left",
        // How many pages a file holds is only known at its end.
        Unit::Files => "{spinner} {human_pos} pages from {human_len} files, {per_sec}",
    })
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
