//! A WebSocket on loopback, for Windows, where handing a child more pipes takes unsafe code.

use std::io;
use std::path::Path;
use std::process::Stdio;

use chromiumoxide::Connection;
use chromiumoxide::cdp::browser_protocol::target::SessionId;
use chromiumoxide::error::CdpError;
use chromiumoxide::types::{CallId, Message, MethodId};
use futures_util::StreamExt;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

use super::message::{RawEvent, exited_at_once};

pub struct Wire(Connection<RawEvent>);

impl Wire {
    pub fn command(executable: &Path) -> Command {
        let mut command = Command::new(executable);
        command.arg("--remote-debugging-port=0").stdin(Stdio::null()).stdout(Stdio::null());
        command
    }

    /// Waits until Chromium says where it listens.
    pub async fn open(chromium: &mut Child) -> io::Result<Self> {
        let mut lines = BufReader::new(chromium.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?).lines();
        let mut last_words = String::new();
        while let Some(line) = lines.next_line().await? {
            if let Some(url) = line.strip_prefix("DevTools listening on ") {
                tokio::spawn(async move { tokio::io::copy(lines.get_mut(), &mut tokio::io::sink()).await });
                return Connection::connect(url).await.map(Self).map_err(io::Error::other);
            }
            last_words = line;
        }
        Err(exited_at_once(&last_words))
    }

    pub fn submit(&mut self, method: MethodId, session: Option<SessionId>, params: Value) -> CallId {
        self.0.submit_command(method, session, params).expect("a JSON value serializes")
    }

    /// The next message that can be parsed; `None` once Chromium has gone.
    pub async fn next(&mut self) -> Option<Message<RawEvent>> {
        loop {
            // chromiumoxide logs whole messages, and those hold a session's values.
            match self.0.next().with_subscriber(NoSubscriber::new()).await? {
                Err(CdpError::InvalidMessage(..)) => {}
                message => return message.ok(),
            }
        }
    }
}
