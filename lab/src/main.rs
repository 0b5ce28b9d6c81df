//! Trains, scores and times occamflow's extraction. docs/extraction.md says how to use it.

mod bench;
mod boost;
mod corpus;
mod held;
mod labels;
mod lesson;
mod lexicon;
mod score;
mod train;

use std::path::PathBuf;

use clap::Parser;

/// FOLDER is laid out as WCXB is: html/NAME.html.gz and ground-truth/NAME.json.gz.
#[derive(Parser)]
enum Command {
    /// Cross-validate by site, and with --write replace the built-in model
    Train {
        #[arg(required = true, value_name = "FOLDER")]
        folders: Vec<PathBuf>,
        #[arg(long)]
        write: bool,
        /// Another seed shows how much of a difference is noise
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// Write each page's units, with their labels and held-out probabilities, into this folder
        #[arg(long, value_name = "DIR")]
        explain: Option<PathBuf>,
    },
    /// Word F1 of the Markdown, and the verdicts and metadata, with the built-in model
    Score {
        folder: PathBuf,
        /// Score the fifth of the pages that training never sees, not the rest
        #[arg(long)]
        reserved: bool,
        /// List the wrong verdicts, titles, authors and dates
        #[arg(long, conflicts_with = "reserved")]
        misses: bool,
        /// Write each page's units, with their labels and probabilities, into this folder
        #[arg(long, value_name = "DIR", conflicts_with = "reserved")]
        explain: Option<PathBuf>,
    },
    /// How many pages would start a browser, or have a `more`, for what they hold back
    Held {
        folder: PathBuf,
        /// Name each such page, and why
        #[arg(long)]
        list: bool,
    },
    /// CPU time from bytes to Markdown; beside other extractors with `--features peers`
    Bench {
        /// Any folder of .html or .html.gz files
        folder: PathBuf,
        #[arg(long, default_value_t = 3)]
        rounds: usize,
        /// Take only every Nth page
        #[arg(long, default_value_t = 1, value_name = "N")]
        every: usize,
    },
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Train { folders, write, seed, explain } => {
            train::run(&corpus::load_for_training(&folders)?, seed, write, explain.as_deref())
        }
        Command::Score { folder, reserved, misses, explain } => {
            score::run(&corpus::load(&folder, reserved)?, misses, explain.as_deref())
        }
        Command::Held { folder, list } => held::run(&corpus::load(&folder, false)?, list),
        Command::Bench { folder, rounds, every } => bench::run(&folder, rounds, every),
    }
}
