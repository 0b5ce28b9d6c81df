//! What a job is given: a list of URLs or saved pages, and its place in a cluster.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use jobs::{Cluster, Entry};
use runtime::Settings;

use super::{Stop, wrong_file};

#[derive(clap::Args)]
pub struct ClusterOptions {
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

impl ClusterOptions {
    pub fn process(&self) -> usize {
        self.process.unwrap_or(0)
    }

    pub async fn cluster(&self, settings: &Settings) -> Result<Option<Cluster>, Stop> {
        let Some(file) = &self.hosts else { return Ok(None) };
        let hosts = File::open(file)
            .and_then(|hosts| io::read_to_string(jobs::as_utf8(hosts)))
            .map_err(|error| wrong_file(file, error))?;
        let wait = Duration::from_secs(self.wait.into());
        let cluster = Cluster::new(&hosts, self.process(), settings.text("OCCAM_TOKEN"), wait).await;
        cluster.map(Some).map_err(|problem| wrong_file(file, problem))
    }
}

pub enum Input {
    List(PathBuf),
    /// Files and folders, by their absolute paths.
    Saved(Vec<PathBuf>),
}

impl Input {
    pub fn of(mut paths: Vec<PathBuf>) -> Result<Self, Stop> {
        if let Some(zipped) = paths.iter().find(|path| path.extension().is_some_and(|ending| ending == "wacz")) {
            return Err(wrong_file(zipped, "a WACZ is a zip file; unpack it, and give its folder `archive`"));
        }
        if paths.len() == 1 && !archive::is_saved(&paths[0]) {
            return Ok(Self::List(paths.remove(0)));
        }
        let absolute = |path: &PathBuf| {
            let absolute = path.canonicalize().map_err(|error| wrong_file(path, error))?;
            if !archive::is_saved(path) {
                return Err(wrong_file(path, "a job takes one list of URLs, or else folders, pages and WARC files"));
            }
            Ok(absolute)
        };
        paths.iter().map(absolute).collect::<Result<_, _>>().map(Self::Saved)
    }
}

/// The entries of a file, which may be gzipped, or for `-` those of stdin.
pub fn read_list(path: &Path) -> Result<impl Iterator<Item = io::Result<Entry>> + Send + use<>, Stop> {
    let name = path.to_string_lossy().to_lowercase();
    let is_named_csv = name.trim_end_matches(".gz").ends_with(".csv");
    let entries = if name == "-" {
        jobs::read_url_list(io::stdin(), false)
    } else if name.ends_with(".gz") {
        File::open(path).and_then(|file| jobs::read_url_list(flate2::read::MultiGzDecoder::new(file), is_named_csv))
    } else {
        File::open(path).and_then(|file| jobs::read_url_list(file, is_named_csv))
    };
    entries.map_err(|error| wrong_file(path, error))
}
