//! The `occamflow` binary: commands and MCP transports.

mod catalog;
mod commands;
mod mcp;
mod terminal;
mod transport;

use std::{num::NonZeroUsize, process::ExitCode, thread};

use clap::Parser;
use tokio::runtime::{Builder, Runtime};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = commands::Cli::parse().command;
    // A job over many hosts keeps more sockets open than the usual soft limit allows. It still runs if this fails.
    let _ = rlimit::increase_nofile_limit(65_536);
    let runtime = io_runtime();
    let outcome = runtime.block_on(command.run());
    // A read of stdin cannot be interrupted, so the runtime is not waited for.
    runtime.shutdown_background();
    outcome.unwrap_or_else(commands::Stop::report)
}

/// It takes half the cores. Heavy work runs on the CPU pool, and idle workers cost CPU by waking each other.
fn io_runtime() -> Runtime {
    let workers = thread::available_parallelism().map_or(1, NonZeroUsize::get).div_ceil(2);
    Builder::new_multi_thread().worker_threads(workers).enable_all().build().expect("the async runtime can be started")
}
