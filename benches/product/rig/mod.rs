//! What the topics share: the product under measurement, pages to feed it, and a table for the results.

pub mod bodies;
pub mod documents;
mod pages;
mod product;
mod usage;

use std::{
    cell::Cell,
    fmt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

pub use pages::{article, escaped, read_file, read_rows, text, wcxb_page};
pub use product::{Product, Server};

pub struct Bench {
    binary: PathBuf,
    pages: Option<PathBuf>,
    data: Option<PathBuf>,
    missed: Cell<bool>,
}

/// What one round takes.
#[derive(Debug, Clone, Copy)]
pub struct Cost {
    /// The median.
    pub wall_ms: f64,
    /// The product's own, on average. Unlike wall time, it hardly changes on a busy machine.
    pub cpu_ms: f64,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:>9.2} ms CPU {:>9.2} ms wall", self.cpu_ms, self.wall_ms)
    }
}

impl Bench {
    pub fn new(binary: &Path, pages: Option<PathBuf>, data: Option<PathBuf>) -> Self {
        Self { binary: binary.canonicalize().expect("the binary exists"), pages, data, missed: Cell::new(false) }
    }

    /// The product with a fresh state folder, every tool on, loopback allowed, and these settings.
    pub fn product(&self, settings: &[(&str, &str)]) -> Product {
        Product::new(&self.binary, settings)
    }

    pub fn data(&self) -> Option<&Path> {
        self.data.as_deref()
    }

    /// Up to `limit` HTML pages, from the smallest to the largest.
    pub fn pages(&self, limit: usize) -> Vec<Vec<u8>> {
        let mut pages =
            self.pages.as_deref().map_or_else(|| pages::generated(limit), |folder| pages::load(folder, limit));
        pages.sort_by_key(Vec::len);
        pages
    }

    /// The folder that `--pages` names.
    pub fn pages_folder(&self) -> Option<&Path> {
        self.pages.as_deref()
    }

    /// Prints a figure that has no target.
    pub fn figure(&self, name: &str, value: impl fmt::Display) {
        println!("{name:<60} {value}");
    }

    /// Prints a ratio beside its target, such as `..=1.5` or `2.0..`. A miss fails the run.
    pub fn ratio(&self, name: &str, ratio: f64, target: impl std::ops::RangeBounds<f64> + fmt::Debug) {
        let met = target.contains(&ratio);
        self.missed.set(self.missed.get() || !met);
        self.figure(name, format!("{ratio:>9.2}x  target {target:?}  {}", if met { "met" } else { "MISSED" }));
    }

    pub fn missed_a_target(&self) -> bool {
        self.missed.get()
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Runs `round` once to warm up and then `rounds` times, reading the product's CPU time from `cpu`.
async fn cost(rounds: usize, cpu: impl Fn() -> Duration, mut round: impl AsyncFnMut()) -> Cost {
    round().await;
    let before = cpu();
    let mut walls = Vec::new();
    for _ in 0..rounds {
        let started = Instant::now();
        round().await;
        walls.push(started.elapsed().as_secs_f64() * 1e3);
    }
    Cost { wall_ms: median(walls), cpu_ms: (cpu() - before).as_secs_f64() * 1e3 / rounds as f64 }
}
