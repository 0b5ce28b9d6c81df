//! A pair of pipes, which no other process can open. Each message is JSON, ended by a zero byte.

use std::io;

use chromiumoxide::Method;
use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use chromiumoxide::cdp::browser_protocol::target::SessionId;
use chromiumoxide::types::{CallId, Message, MethodCall, MethodId};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWrite, AsyncWriteExt, BufReader, Split};
use tokio::process::{Child, ChildStderr};
use tokio::sync::mpsc;

use super::message::{RawEvent, blames_sandbox, exited_at_once};
use super::system::{Incoming, Pipes};

pub struct Wire {
    outbox: mpsc::UnboundedSender<MethodCall>,
    messages: Split<BufReader<Incoming>>,
    calls: usize,
}

impl Wire {
    /// Waits for Chromium's first answer.
    pub async fn open(chromium: &mut Child, Pipes { to_chromium, from_chromium }: Pipes) -> io::Result<Self> {
        let stderr = chromium.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let last_words = tokio::spawn(last_words(stderr));
        // Writing has a task of its own, so that a hung Chromium cannot block whoever is to end it.
        let (outbox, calls) = mpsc::unbounded_channel();
        tokio::spawn(write_calls(to_chromium, calls));
        let mut wire = Self { outbox, messages: BufReader::with_capacity(1 << 16, from_chromium).split(0), calls: 0 };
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

async fn write_calls(
    mut pipe: impl AsyncWrite + Unpin,
    mut calls: mpsc::UnboundedReceiver<MethodCall>,
) -> io::Result<()> {
    while let Some(call) = calls.recv().await {
        let mut message = serde_json::to_vec(&call)?;
        message.push(0);
        pipe.write_all(&message).await?;
        pipe.flush().await?;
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
