//! A pair of pipes, which no other process can open. Each message is JSON, ended by a zero byte.

use std::io;
use std::path::Path;
use std::process::Stdio;

use chromiumoxide::Method;
use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use chromiumoxide::cdp::browser_protocol::target::SessionId;
use chromiumoxide::types::{CallId, Message, MethodCall, MethodId};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Split};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc;

use super::message::{RawEvent, blames_sandbox, exited_at_once};

pub struct Wire {
    outbox: mpsc::UnboundedSender<MethodCall>,
    messages: Split<BufReader<ChildStdout>>,
    calls: usize,
}

impl Wire {
    /// Chromium reads descriptor 3 and writes 4. A shell moves the pipes there, and then becomes Chromium.
    ///
    /// It also limits the writable memory of each of Chromium's processes to 1 GiB, since V8's own limit leaves out
    /// ArrayBuffers. That can only fail where the limit is lower already.
    pub fn command(executable: &Path) -> Command {
        const SCRIPT: &str =
            r#"ulimit -d 1048576 2>/dev/null; exec "$@" --remote-debugging-pipe 3<&0 4>&1 </dev/null >/dev/null"#;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT, "sh"]).arg(executable).stdin(Stdio::piped()).stdout(Stdio::piped());
        command
    }

    /// Waits for Chromium's first answer.
    pub async fn open(chromium: &mut Child) -> io::Result<Self> {
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (chromium.stdin.take(), chromium.stdout.take(), chromium.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let last_words = tokio::spawn(last_words(stderr));
        // Writing has a task of its own, so that a hung Chromium cannot block whoever is to end it.
        let (outbox, calls) = mpsc::unbounded_channel();
        tokio::spawn(write_calls(stdin, calls));
        let mut wire = Self { outbox, messages: BufReader::with_capacity(1 << 16, stdout).split(0), calls: 0 };
        wire.submit(GetVersionParams {}.identifier(), None, json!({}));
        match wire.next().await {
            Some(_) => Ok(wire),
            None => Err(exited_at_once(&last_words.await?)),
        }
    }

    pub fn submit(&mut self, method: MethodId, session: Option<SessionId>, params: Value) -> CallId {
        self.calls += 1;
        let id = CallId::new(self.calls);
        // If the pipe has broken, `next` says so.
        let _ = self.outbox.send(MethodCall { id, method, session_id: session.map(Into::into), params });
        id
    }

    /// The next message that can be parsed; `None` once Chromium has gone. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Option<Message<RawEvent>> {
        loop {
            let bytes = tokio::select! {
                bytes = self.messages.next_segment() => bytes.ok()??,
                () = self.outbox.closed() => return None,
            };
            if let Ok(message) = serde_json::from_slice(&bytes) {
                return Some(message);
            }
        }
    }
}

async fn write_calls(mut pipe: ChildStdin, mut calls: mpsc::UnboundedReceiver<MethodCall>) -> io::Result<()> {
    while let Some(call) = calls.recv().await {
        let mut message = serde_json::to_vec(&call)?;
        message.push(0);
        pipe.write_all(&message).await?;
    }
    Ok(())
}

/// The line that blames the sandbox, which a stack trace may follow, or else the last one.
async fn last_words(stderr: ChildStderr) -> String {
    let mut lines = BufReader::new(stderr).split(b'\n');
    let mut last = String::new();
    while let Ok(Some(line)) = lines.next_segment().await {
        if !blames_sandbox(&last) {
            last = String::from_utf8_lossy(&line).into_owned();
        }
    }
    last
}
