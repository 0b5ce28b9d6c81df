use std::{
    io::{self, Read, Write},
    process, thread,
    time::{Duration, Instant},
};

use doc::Content;
use formats::{Format, PageError};

use super::{Outcome, Stop};

const MAX_MEGABYTES: usize = 512;

/// The child process in which a PDF or an Office file is read
#[derive(clap::Args)]
pub struct ReadDocument {
    seconds: u64,
    format: String,
}

impl ReadDocument {
    pub fn run(self) -> Outcome {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map_err(Stop::failed)?;
        thread::spawn(move || Self::watch(self.seconds));
        answer(&Format::read_in_child(&self.format, bytes))
    }

    /// Ends the process when it passes its time or its memory. Memory is polled, since allocators reserve far more
    /// address space than they use, and not every system can limit it.
    fn watch(seconds: u64) -> ! {
        let start = Instant::now();
        while start.elapsed().as_secs() < seconds {
            if memory_stats::memory_stats().is_some_and(|used| used.physical_mem > MAX_MEGABYTES << 20) {
                answer(&Err(PageError::Oversized(MAX_MEGABYTES)));
            }
            thread::sleep(Duration::from_millis(10));
        }
        process::exit(1)
    }
}

/// Holds stdout until the process ends, so that there is one answer.
fn answer(result: &Result<Content, PageError>) -> ! {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    let written = serde_json::to_writer(&mut stdout, result).is_ok() && stdout.flush().is_ok();
    process::exit(if written { 0 } else { 1 })
}
