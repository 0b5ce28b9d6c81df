use std::{
    fs, io,
    path::{Path, PathBuf},
};

use jobs::duplicates::{Findings, Search};
use runtime::Settings;
use serde_json::json;

use super::{Outcome, Stop, exit_code, job_input::ClusterOptions, wrong_file};
use crate::terminal;

/// Below this the join would miss too many pairs.
const MIN_THRESHOLD: f64 = 0.5;

/// List the pages of a job that nearly repeat an earlier one, as JSON lines
#[derive(clap::Args)]
#[command(after_help = "Example:
  occamflow batch crawl.warc.gz --out pages
  occamflow duplicates pages > duplicates.jsonl")]
pub struct Duplicates {
    /// The --out folder of batch, export or crawl
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The least share of their three-word runs that two pages have in common, from 0.5 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.7, value_parser = threshold)]
    threshold: f64,
    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Duplicates {
    pub async fn run(self, settings: Settings) -> Outcome {
        let cluster = self.cluster.cluster(&settings).await?;
        let mut parts = parts_in(&self.folder).map_err(|error| wrong_file(&self.folder, error))?;
        if let Some(cluster) = &cluster {
            parts.retain(|(part, _)| part % cluster.processes() == self.cluster.process());
        }
        let search = Search { parts, threshold: self.threshold, cluster };
        let Findings { pages, rows_without_text, duplicates } = search.run().await.map_err(Stop::failed)?;
        if pages == 0 && rows_without_text > 0 {
            return Err(wrong_file(&self.folder, "its rows have no `markdown` to compare"));
        }
        if self.cluster.process() > 0 {
            terminal::complain("Process 0 has the result.");
            return Ok(exit_code(true));
        }
        for duplicate in &duplicates {
            terminal::say(json!(duplicate))?;
        }
        let mut summary = format!("{pages} pages: {} nearly repeat an earlier one", duplicates.len());
        if rows_without_text > 0 {
            summary += &format!("; {rows_without_text} more have no words to compare");
        }
        terminal::complain(summary);
        Ok(exit_code(true))
    }
}

fn threshold(text: &str) -> Result<f64, String> {
    match text.parse() {
        Ok(share) if (MIN_THRESHOLD..=1.0).contains(&share) => Ok(share),
        _ => Err(format!("it is a number from {MIN_THRESHOLD} to 1")),
    }
}

/// Each `part-N.jsonl`, with its N.
fn parts_in(folder: &Path) -> io::Result<Vec<(usize, PathBuf)>> {
    let mut parts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if let Some(part) = path.file_name().and_then(jobs::part_number) {
            parts.push((part, path));
        }
    }
    if parts.is_empty() {
        return Err(io::Error::other("it has no part-N.jsonl; give the --out folder of batch, export or crawl"));
    }
    Ok(parts)
}
