//! MCP over stdio: one JSON-RPC message on each line.
//!
//! rmcp answers an oversized line without naming the limit, and only if its `id` comes early, which in the official
//! TypeScript client it does not. So lines are measured here, and rmcp gets those that pass.

use std::{
    error::Error,
    io::{self, BufRead, BufReader, Cursor, Read, Write},
    sync::Arc,
};

use futures_util::stream;
use rmcp::{
    ErrorData, RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage},
    service::ServerInitializeError,
    transport::{Transport, async_rw::AsyncRwTransport},
};
use runtime::Toolbox;
use serde::Deserialize;
use tokio::sync::{Mutex, mpsc};
use tokio_util::io::StreamReader;

use super::{MAX_MESSAGE_BYTES, size_limit};
use crate::{commands::Stop, mcp::Server};

/// Without it, each waiting message would hold a thread.
static STDOUT_TURN: Mutex<()> = Mutex::const_new(());

/// Serves until stdin closes.
pub async fn serve_stdio(toolbox: Arc<Toolbox>) -> Result<(), Stop> {
    let (lines, mut passed) = mpsc::channel(1);
    let (refusals, refused) = mpsc::channel(1);
    std::thread::spawn(move || route_lines(io::stdin().lock(), &lines, &refusals));
    let passed = StreamReader::new(stream::poll_fn(move |context| passed.poll_recv(context)));
    let inner = AsyncRwTransport::new_server(passed, tokio::io::stdout()).with_max_line_length(usize::MAX);
    match Server::new(toolbox).serve(SizeLimited { inner, refused }).await {
        Ok(service) => service.waiting().await.map(drop).map_err(Stop::failed),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Stop::failed(error)),
    }
}

/// Sends each line within the limit to `lines`. Of a longer request it sends the id, if it can be found, to `refusals`.
/// Returns when the input ends or nobody listens any more.
fn route_lines(
    mut input: impl BufRead,
    lines: &mpsc::Sender<io::Result<Cursor<Vec<u8>>>>,
    refusals: &mpsc::Sender<Option<RequestId>>,
) -> Result<(), Box<dyn Error + Send + Sync>> {
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<RequestId>,
    }

    loop {
        let mut line = Vec::new();
        input.by_ref().take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
        if line.is_empty() {
            return Ok(());
        }
        // The last message may come without a line break, and rmcp would drop it.
        if line.len() <= MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
            line.push(b'\n');
        }
        if line.ends_with(b"\n") {
            lines.blocking_send(Ok(Cursor::new(line)))?;
            continue;
        }

        tracing::warn!("{}", size_limit());
        let message = BufReader::new(Cursor::new(line).chain(RestOfLine(&mut input)));
        let envelope = serde_json::from_reader(message);
        input.skip_until(b'\n')?;
        match envelope {
            // A notification gets no answer.
            Ok(Envelope { id: None }) => {}
            Ok(Envelope { id }) => refusals.blocking_send(id)?,
            Err(_) => refusals.blocking_send(None)?,
        }
    }
}

/// Ends before the next line break, so that a broken message cannot swallow the one after it.
struct RestOfLine<R>(R);

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = self.0.fill_buf()?;
        let mut before_break = available.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let count = before_break.read(buffer)?;
        self.0.consume(count);
        Ok(count)
    }
}

/// A transport that also answers the requests that were too long.
struct SizeLimited<T> {
    inner: T,
    refused: mpsc::Receiver<Option<RequestId>>,
}

impl<T: Transport<RoleServer, Error = io::Error>> Transport<RoleServer> for SizeLimited<T> {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let id = tokio::select! {
                biased;
                Some(id) = self.refused.recv() => id,
                message = self.inner.receive() => return message,
            };
            let refusal = ServerJsonRpcMessage::error(ErrorData::invalid_request(size_limit(), None), id);
            // In a task, since rmcp drops this future whenever it has something else to do.
            tokio::spawn(self.send(refusal)).await.ok();
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}

/// tokio's stdout would hand the write to another thread, and then the flush.
async fn send(message: ServerJsonRpcMessage) -> io::Result<()> {
    let _turn = STDOUT_TURN.lock().await;
    tokio::task::spawn_blocking(move || write_line(&message)).await?
}

fn write_line(message: &ServerJsonRpcMessage) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line)?;
    stdout.flush()
}
