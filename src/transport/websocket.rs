//! MCP over WebSocket: one JSON-RPC message in each frame.

use std::{error::Error, sync::Arc};

use axum::{
    extract::{
        WebSocketUpgrade,
        ws::{CloseFrame, Message, WebSocket, close_code},
    },
    routing::{MethodRouter, get},
};
use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use rmcp::{
    ErrorData, RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use runtime::Toolbox;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::{MAX_MESSAGE_BYTES, size_limit};
use crate::mcp::Server;

pub fn endpoint(toolbox: Arc<Toolbox>) -> MethodRouter {
    get(async move |upgrade: WebSocketUpgrade| {
        let upgrade = upgrade.protocols(["mcp"]).max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
        upgrade.on_upgrade(move |socket| serve(Server::new(toolbox), socket))
    })
}

async fn serve(server: Server, socket: WebSocket) {
    let (sink, stream) = socket.split();
    let closed = CancellationToken::new();
    let socket = Socket { sink: Arc::new(Mutex::new(sink)), stream, closed: closed.clone() };
    match server.serve_with_ct(socket, closed).await {
        Ok(service) => drop(service.waiting().await),
        Err(error) => tracing::debug!(%error, "a WebSocket client left before its handshake was done"),
    }
}

struct Socket {
    sink: Arc<Mutex<SplitSink<WebSocket, Message>>>,
    stream: SplitStream<WebSocket>,
    /// Stops the connection's calls, since nobody is left to hear their answers.
    closed: CancellationToken,
}

impl Transport<RoleServer> for Socket {
    type Error = axum::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = Result<(), Self::Error>> + 'static {
        let sink = Arc::clone(&self.sink);
        async move {
            let text = serde_json::to_string(&message).map_err(axum::Error::new)?;
            sink.lock().await.send(Message::text(text)).await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.stream.next().await {
                Some(Ok(Message::Ping(_) | Message::Pong(_))) => {}
                Some(Ok(frame @ (Message::Text(_) | Message::Binary(_)))) => {
                    match serde_json::from_slice(&frame.into_data()) {
                        Ok(message) => return Some(message),
                        Err(error) => {
                            let error = if error.is_data() {
                                ErrorData::invalid_request("Not an MCP message", None)
                            } else {
                                ErrorData::parse_error(error.to_string(), None)
                            };
                            self.send(ServerJsonRpcMessage::error(error, None)).await.ok();
                        }
                    }
                }
                Some(Err(error)) if is_too_large(&error) => {
                    let frame = CloseFrame { code: close_code::SIZE, reason: size_limit().into() };
                    self.sink.lock().await.send(Message::Close(Some(frame))).await.ok();
                    break;
                }
                Some(Ok(Message::Close(_)) | Err(_)) | None => break,
            }
        }
        self.closed.cancel();
        None
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.sink.lock().await.close().await
    }
}

fn is_too_large(error: &axum::Error) -> bool {
    matches!(error.source().and_then(|cause| cause.downcast_ref()), Some(tungstenite::Error::Capacity(_)))
}
