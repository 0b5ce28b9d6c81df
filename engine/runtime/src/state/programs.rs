//! The users' own programs, each started once and kept. A row goes in as a line of JSON, and one line comes back.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    process::Stdio,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use doc::text::shortened;
use flow::{Code, Failure, Json, Object};
use futures_util::future::try_join;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter, Take},
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    task::JoinHandle,
    time::{Instant, timeout, timeout_at},
};

/// Numbers each row, and has to come back. Without it, one line too many would shift every answer to the wrong row.
const ROW_NUMBER: &str = "_row";
/// Of the answers to one call's rows.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const MAX_STDERR_BYTES: usize = 1500;
const MAX_SHOWN_LINE_CHARS: usize = 100;
/// How long a program that has failed gets to finish its last words.
const LAST_WORDS: Duration = Duration::from_millis(200);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Program {
    /// The program, and then its arguments.
    pub words: Vec<String>,
    pub folder: PathBuf,
}

/// Empty until the program is first needed, while a call uses it, and after it has failed.
type Slot = tokio::sync::Mutex<Option<Running>>;

#[derive(Default)]
pub struct Programs(Mutex<HashMap<Program, Arc<Slot>>>);

impl Programs {
    /// The rows that `program` gives for `rows`. Calls take turns, and `patience` counts from this one's turn.
    pub async fn pipe(
        &self,
        program: &Program,
        rows: &[Arc<Object>],
        patience: Duration,
        deadline: Instant,
    ) -> Result<Vec<Object>, Failure> {
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(program.clone()).or_default().clone();
        let mut slot = slot.lock().await;
        // It is taken out, so that a call that is cancelled half-way ends it and leaves no answers for the next.
        let kept = slot.take().and_then(Running::if_alive);
        let mut running = match kept {
            Some(running) => running,
            None => Running::start(program).map_err(|error| program.failure(&format!("cannot be started: {error}")))?,
        };
        let fault = match timeout_at(deadline.min(Instant::now() + patience), running.exchange(rows)).await {
            Ok(Ok(answers)) => {
                *slot = Some(running);
                return Ok(answers);
            }
            Ok(Err(fault)) => fault,
            Err(_) => "did not answer in time. It has to print one line for each row, and flush it".to_owned(),
        };
        Err(program.failure(&format!("{fault}.{}", running.end().await)))
    }
}

impl Program {
    fn failure(&self, what: &str) -> Failure {
        Failure::new(Code::CommandFailed, format_args!("`{}` {what}", self.words.join(" ")))
    }

    /// A bare name is looked for on `PATH`. Systems differ on where a relative path starts, so it is made whole.
    fn path(&self) -> PathBuf {
        let written = Path::new(&self.words[0]);
        if written.components().count() > 1 { self.folder.join(written) } else { written.to_owned() }
    }
}

struct Running {
    child: Child,
    stdin: BufWriter<ChildStdin>,
    stdout: Take<BufReader<ChildStdout>>,
    stderr: JoinHandle<String>,
    rows_sent: u64,
}

impl Running {
    fn start(program: &Program) -> io::Result<Self> {
        let mut command = Command::new(program.path());
        command.args(&program.words[1..]).current_dir(&program.folder).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Python would hold its output back, and on Windows read another encoding.
        command.env("PYTHONUNBUFFERED", "1").env("PYTHONUTF8", "1");
        let mut child = command.spawn()?;
        let stdin = BufWriter::new(child.stdin.take().expect("it is piped"));
        let stdout = BufReader::new(child.stdout.take().expect("it is piped")).take(0);
        let stderr = tokio::spawn(last_words(child.stderr.take().expect("it is piped")));
        Ok(Self { child, stdin, stdout, stderr, rows_sent: 0 })
    }

    fn if_alive(mut self) -> Option<Self> {
        matches!(self.child.try_wait(), Ok(None)).then_some(self)
    }

    /// Writes and reads at once, since a pipe holds only a few rows. An error is the rest of a sentence.
    async fn exchange(&mut self, rows: &[Arc<Object>]) -> Result<Vec<Object>, String> {
        let numbers = self.rows_sent..self.rows_sent + rows.len() as u64;
        self.rows_sent = numbers.end;
        let write = async {
            // If the program has stopped reading, its missing answers say so.
            _ = write_rows(&mut self.stdin, numbers.clone().zip(rows)).await;
            Ok(())
        };
        let read = async {
            self.stdout.set_limit(MAX_OUTPUT_BYTES);
            let mut answers = Vec::new();
            for number in numbers.clone() {
                answers.extend(read_answer(&mut self.stdout, number).await?);
            }
            if !self.stdout.get_ref().buffer().is_empty() {
                return Err("printed more lines than it was given".to_owned());
            }
            Ok(answers)
        };
        Ok(try_join(write, read).await?.1)
    }

    /// Stops the program, and says how it ended and what it wrote to stderr.
    async fn end(mut self) -> String {
        let mut report = String::new();
        match timeout(LAST_WORDS, self.child.wait()).await {
            Ok(Ok(status)) => report += &format!(" It ended with {status}."),
            _ => _ = self.child.kill().await,
        }
        if let Ok(Ok(stderr)) = timeout(LAST_WORDS, self.stderr).await
            && !stderr.is_empty()
        {
            report += &format!(" Its stderr: {stderr}");
        }
        report
    }
}

async fn write_rows(
    stdin: &mut BufWriter<ChildStdin>,
    rows: impl Iterator<Item = (u64, &Arc<Object>)>,
) -> io::Result<()> {
    for (number, row) in rows {
        let mut numbered = Object::clone(row);
        numbered.insert(ROW_NUMBER.into(), number.into());
        let mut line = serde_json::to_vec(&numbered)?;
        line.push(b'\n');
        stdin.write_all(&line).await?;
    }
    stdin.flush().await
}

/// `None` if the program drops the row.
async fn read_answer(stdout: &mut Take<BufReader<ChildStdout>>, number: u64) -> Result<Option<Object>, String> {
    let mut line = String::new();
    stdout.read_line(&mut line).await.map_err(|error| format!("printed what cannot be read: {error}"))?;
    if stdout.limit() == 0 {
        return Err(format!("printed more than the limit of {MAX_OUTPUT_BYTES} bytes for one call"));
    }
    if line.is_empty() {
        return Err("stopped before it had answered every row".to_owned());
    }
    let shown = || shortened(line.trim(), MAX_SHOWN_LINE_CHARS);
    match serde_json::from_str(&line) {
        Ok(Json::Null) => Ok(None),
        Ok(Json::Object(mut answer)) => {
            if answer.shift_remove(ROW_NUMBER) != Some(number.into()) {
                return Err(format!("has to answer with the same `{ROW_NUMBER}`, {number}, but printed `{}`", shown()));
            }
            Ok(Some(answer))
        }
        _ => Err(format!("printed `{}`, which is neither a JSON object nor null", shown())),
    }
}

/// Reads until the stream closes, so that the program never blocks on it, and keeps the end.
async fn last_words(mut stderr: ChildStderr) -> String {
    let mut kept = Vec::new();
    while stderr.read_buf(&mut kept).await.is_ok_and(|count| count > 0) {
        kept.drain(..kept.len().saturating_sub(MAX_STDERR_BYTES));
    }
    String::from_utf8_lossy(&kept).trim().to_owned()
}
