//! Reads a PDF or an Office file in a child process of this binary, where a hostile file can be stopped.

use std::{process::Stdio, time::Duration};

use doc::Content;
use flow::{Call, Failure};
use formats::PageError;
use tokio::{io::AsyncWriteExt, process::Command, sync::Semaphore, time::Instant};

use super::attempt::Attempt;

/// The hidden command. It takes its time limit in seconds and a format, reads the file from stdin, and prints a
/// `Result<Content, PageError>` as JSON.
pub const CHILD_COMMAND: &str = "read-document";

static CHILDREN: Semaphore = Semaphore::const_new(2);

/// Dropping the future, as the deadline and cancellation do, kills the child.
pub async fn read(attempt: &Attempt, call: &Call) -> Result<Content, Failure> {
    let _turn = CHILDREN.acquire().await;
    let cannot_run = |error| Failure::internal(format_args!("The document reader cannot be run: {error}"));
    // The child keeps the time too, in case this process is killed first.
    let time_left = call.deadline().saturating_duration_since(Instant::now()) + Duration::from_secs(5);
    let mut command = Command::new(std::env::current_exe().map_err(cannot_run)?);
    command.args([CHILD_COMMAND, &time_left.as_secs().to_string()]).kill_on_drop(true);
    command.args(attempt.format().map(formats::Format::name));
    // The child ends too soon for huge pages to repay their clearing.
    command.env("MIMALLOC_ALLOW_THP", "0");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(cannot_run)?;
    if let Some(mut stdin) = child.stdin.take() {
        // If the child has died, its missing answer says so.
        _ = stdin.write_all(&attempt.body.bytes).await;
    }
    let output = child.wait_with_output().await.map_err(cannot_run)?;
    let answer = flow::on_cpu(move || Ok(serde_json::from_slice(&output.stdout).unwrap_or(Err(PageError::Damaged))));
    answer.await?.map_err(|error| attempt.unreadable(error))
}
