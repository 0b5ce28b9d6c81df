use std::{process::ExitCode, sync::Arc, time::Duration};

use flow::Failure;
use indicatif::{HumanBytes, HumanDuration};
use runtime::{
    Caller, Grants, Settings, Toolbox,
    sites::{SiteIndex, Status, Wanted, index_failure, names_of},
    url_argument,
};
use tokio::time::Instant;
use url::Url;

use super::{Outcome, Stop, exit_code, open_toolbox};
use crate::{
    catalog::Catalog,
    terminal::{self, PROGRESS_INTERVAL},
};

pub const DAY_S: u64 = 86_400;
pub const SITEMAP_PARTIAL: &str =
    "A sitemap could not be read to its end, so pages that nothing links to may be missing.";
const DEFAULT_MAX_PAGES: u32 = 1000;
const PROGRESS_TEMPLATE: &str = "{msg} {wide_bar} {human_pos}/{human_len} pages";

/// The indexes that `ask` and occam_ask answer from
#[derive(clap::Subcommand)]
#[command(after_help = "Examples:
  occamflow index add https://docs.python.org/3/
  occamflow index refresh")]
pub enum IndexCommand {
    /// Index the pages under a URL's folder, by their words and then their meaning. If stopped, it loses nothing
    Add {
        url: String,
        #[command(flatten)]
        limit: PageLimit,
    },
    /// Print each index, the most recently used first
    List,
    /// Fetch what has changed on one site, or on all
    Refresh { url: Option<String> },
    /// Delete an index
    Remove { url: String },
}

#[derive(clap::Args)]
pub struct PageLimit {
    /// Index at most this many pages
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_PAGES, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub max_pages: u32,
}

impl IndexCommand {
    pub async fn run(self, settings: Settings) -> Outcome {
        let toolbox = open_toolbox(settings, &mut Catalog::built_in(), |_| false)?;
        let shelf = &toolbox.services.indexes;
        match self {
            Self::Add { url, limit } => {
                let grants = Grants::typing([url.as_str()]);
                let wanted = Wanted { url, focus_query: None, max_age_s: DAY_S, max_pages: limit.max_pages };
                return Ok(exit_code(complete(wanted, grants, &toolbox).await?));
            }
            Self::List => {
                for shelved in shelf.list().map_err(index_failure)? {
                    let state =
                        match shelf.peek(&shelved.root).and_then(|index| index.as_ref().map(Status::of).transpose()) {
                            Ok(Some(status)) => summary(&status),
                            Ok(None) => continue,
                            Err(error) => format!("cannot be read: {error}"),
                        };
                    terminal::say(format_args!("{}  {state}, {}", shelved.root, HumanBytes(shelved.bytes)))?;
                }
            }
            Self::Refresh { url } => {
                let roots = match url {
                    Some(url) => vec![existing(&url, &toolbox)?],
                    None => {
                        shelf.list().map_err(index_failure)?.into_iter().map(|shelved| shelved.root).rev().collect()
                    }
                };
                let mut all_fresh = true;
                for root in roots {
                    all_fresh &= refresh(&root, &toolbox).await.unwrap_or_else(|failure| {
                        terminal::complain(format_args!("occamflow: {root}: {failure}"));
                        false
                    });
                }
                return Ok(exit_code(all_fresh));
            }
            Self::Remove { url } => {
                let root = existing(&url, &toolbox)?;
                shelf.remove(&root).map_err(index_failure)?;
                terminal::say(format_args!("Removed the index of {root}"))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The root of the index that holds `url`.
fn existing(url: &str, toolbox: &Toolbox) -> Result<Url, Stop> {
    let names = names_of(&url_argument("url", url)?);
    let root = names.first().filter(|root| toolbox.services.indexes.has(root)).cloned();
    root.ok_or_else(|| {
        Stop::failed(format_args!("there is no index of {url}; `occamflow index list` names those there are"))
    })
}

async fn refresh(root: &Url, toolbox: &Arc<Toolbox>) -> Result<bool, Failure> {
    let index = toolbox.services.indexes.peek(root).ok().flatten();
    let status = index.and_then(|index| Status::of(&index).ok()).unwrap_or_default();
    // An agent may have chosen this URL, so only one that was allowed to be private before may be so now.
    let grants = if status.is_private { Grants::typing([root.as_str()]) } else { Grants::default() };
    let max_pages = if status.max_pages > 0 { status.max_pages } else { DEFAULT_MAX_PAGES };
    complete(Wanted { url: root.to_string(), focus_query: None, max_age_s: 0, max_pages }, grants, toolbox).await
}

/// Fetches and embeds all pages, and says how that went. Gives false if the site could not be read to its end.
async fn complete(wanted: Wanted, grants: Grants, toolbox: &Arc<Toolbox>) -> Result<bool, Failure> {
    let caller = Caller::CommandLine(Arc::new(grants));
    let site = fetch_pages(&wanted, toolbox, &caller).await?;
    let bar = terminal::progress_bar(PROGRESS_TEMPLATE).with_message("embedding");
    let mut embedding = std::pin::pin!(site.finish_embedding());
    let embedded = loop {
        if let Ok(embedded) = tokio::time::timeout(PROGRESS_INTERVAL, &mut embedding).await {
            break embedded?;
        }
        let status = site.status().await?;
        bar.set_length(status.pages.into());
        bar.set_position((status.pages - status.unembedded).into());
    };
    bar.finish_and_clear();

    let status = site.status().await?;
    terminal::complain(format_args!("{}  {}", site.root(), summary(&status)));
    if let Err(cause) = embedded {
        terminal::complain(format_args!("It is searched by its words alone: {cause}"));
    }
    if status.is_sitemap_partial {
        terminal::complain(SITEMAP_PARTIAL);
    }
    if status.is_full {
        terminal::complain("The site is larger than OCCAM_INDEX_MAX_BYTES allows.");
    }
    if let Some(cause) = &status.stopped {
        terminal::complain(format_args!("It could not be brought up to date. {cause}"));
    }
    Ok(status.stopped.is_none() && !status.is_full)
}

/// Waits, with a progress bar, until every page is searchable by its words.
pub async fn fetch_pages(wanted: &Wanted, toolbox: &Arc<Toolbox>, caller: &Caller) -> Result<SiteIndex, Failure> {
    let mut filling = wanted.open(toolbox, caller).await?;
    let bar = terminal::progress_bar(PROGRESS_TEMPLATE).with_message("reading");
    while !filling.wait(Some(Instant::now() + PROGRESS_INTERVAL), Duration::MAX).await? {
        if !bar.is_hidden()
            && let Ok(status) = filling.site.status().await
        {
            let done = if filling.is_stale() { status.pages.saturating_sub(status.waiting) } else { status.pages };
            bar.set_length((done + status.waiting).into());
            bar.set_position(done.into());
        }
    }
    Ok(filling.site)
}

fn summary(status: &Status) -> String {
    let mut summary = terminal::counted(status.pages, "page");
    let parts = [
        (status.waiting, "to fetch"),
        (status.unembedded, "by words only"),
        (status.failed, "failed"),
        (status.unvisited, "left out"),
    ];
    for (count, what) in parts.into_iter().filter(|(count, _)| *count > 0) {
        summary += &format!(", {count} {what}");
    }
    summary + &format!(", {} old", HumanDuration(Duration::from_secs(status.age_s)))
}
