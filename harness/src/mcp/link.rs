//! Messages to and from a server, as bytes, whatever carries them.

use std::{io, process::Stdio};

use reqwest::{Url, header::HeaderMap};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, ChildStdout, Command},
    sync::mpsc::{self, UnboundedReceiver, UnboundedSender},
};

use super::{ClientError, http};

/// A server that writes without ever ending its line must not take all memory.
const MAX_LINE_BYTES: u64 = 256 << 20;

pub enum Endpoint {
    Stdio(Box<Command>),
    Http { url: Url, headers: HeaderMap },
}

pub struct Link {
    /// Dropping it closes the server's stdin, or ends the session.
    pub outgoing: UnboundedSender<Vec<u8>>,
    pub incoming: UnboundedReceiver<Result<Vec<u8>, ClientError>>,
    /// Dropping it kills the server.
    pub process: Option<Child>,
}

impl Link {
    pub fn open(endpoint: Endpoint) -> Result<Self, ClientError> {
        let (outgoing, to_send) = mpsc::unbounded_channel();
        let (received, incoming) = mpsc::unbounded_channel();
        let process = match endpoint {
            Endpoint::Stdio(mut command) => {
                let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn();
                let mut process = spawned.map_err(|error| ClientError::Spawn {
                    program: command.as_std().get_program().to_string_lossy().into_owned(),
                    cause: error.to_string(),
                })?;
                // Each direction has a task: a server may not read on until its own output has been read.
                tokio::spawn(write_lines(process.stdin.take().expect("stdin is piped"), to_send));
                tokio::spawn(read_lines(process.stdout.take().expect("stdout is piped"), received));
                Some(process)
            }
            Endpoint::Http { url, headers } => {
                tokio::spawn(http::Session::new(url, headers, received)?.carry(to_send));
                None
            }
        };
        Ok(Self { outgoing, incoming, process })
    }
}

async fn write_lines(mut stdin: ChildStdin, mut messages: UnboundedReceiver<Vec<u8>>) -> io::Result<()> {
    while let Some(mut message) = messages.recv().await {
        message.push(b'\n');
        stdin.write_all(&message).await?;
    }
    Ok(())
}

async fn read_lines(stdout: ChildStdout, received: UnboundedSender<Result<Vec<u8>, ClientError>>) -> io::Result<()> {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = Vec::new();
        let length = (&mut stdout).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await?;
        if length == 0 {
            return Ok(());
        }
        if line.pop_if(|last| *last == b'\n').is_none() && length as u64 == MAX_LINE_BYTES {
            let error = ClientError::NotMcp(format!("a line past the limit of {} MiB", MAX_LINE_BYTES >> 20));
            received.send(Err(error)).ok();
            return Ok(());
        }
        // Reading goes on with nobody listening: a server that is finishing must not meet a closed pipe.
        received.send(Ok(line)).ok();
    }
}
