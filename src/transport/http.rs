//! MCP over Streamable HTTP. A session is a connection: it has a budget of its own.

use std::{sync::Arc, time::Duration};

use axum::{
    http::{Method, StatusCode},
    middleware::{from_fn_with_state, map_response},
    response::Response,
    routing::{MethodRouter, any_service},
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use runtime::Toolbox;

use super::{
    MAX_MESSAGE_BYTES,
    sessions::{self, Sessions},
};
use crate::mcp::Server;

/// Long enough that a pause in a conversation does not lose the declared budget.
const SESSION_IDLE: Duration = Duration::from_secs(60 * 60);

pub fn endpoint(toolbox: Arc<Toolbox>) -> MethodRouter {
    let mut manager = LocalSessionManager::default();
    manager.session_config.keep_alive = Some(SESSION_IDLE);
    let manager = Arc::new(manager);
    let bound = from_fn_with_state(Arc::new(Sessions::new(manager.clone())), sessions::bound);
    // The gate checks hosts, for WebSocket too.
    let config =
        StreamableHttpServerConfig::default().disable_allowed_hosts().with_max_request_body_bytes(MAX_MESSAGE_BYTES);
    let connect = move || Ok(Server::new(toolbox.clone()).preferring_sessions());
    any_service(StreamableHttpService::new(connect, manager, config)).layer((bound, map_response(confirm_deletion)))
}

/// rmcp answers the end of a session with 202, which the official Python client reports as a failure.
async fn confirm_deletion(method: Method, mut response: Response) -> Response {
    if method == Method::DELETE && response.status() == StatusCode::ACCEPTED {
        *response.status_mut() = StatusCode::NO_CONTENT;
    }
    response
}
