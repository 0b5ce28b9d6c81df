//! Bounds the HTTP sessions that a server keeps. Many clients never end theirs, and each costs about 150 KB.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, Method},
    middleware::Next,
    response::Response,
};
use rmcp::transport::streamable_http_server::{SessionId, SessionManager, session::local::LocalSessionManager};

const MAX_SESSIONS: usize = 512;

pub struct Sessions {
    manager: Arc<LocalSessionManager>,
    last_used: Mutex<HashMap<SessionId, Instant>>,
}

impl Sessions {
    pub fn new(manager: Arc<LocalSessionManager>) -> Self {
        Self { manager, last_used: Mutex::default() }
    }

    fn touch(&self, id: &SessionId, is_ending: bool) {
        let mut last_used = self.last_used.lock().unwrap_or_else(PoisonError::into_inner);
        if is_ending {
            last_used.remove(id);
        } else if let Some(time) = last_used.get_mut(id) {
            *time = Instant::now();
        }
    }

    /// Gives the session that has to make room.
    fn add(&self, id: SessionId) -> Option<SessionId> {
        let mut last_used = self.last_used.lock().unwrap_or_else(PoisonError::into_inner);
        last_used.insert(id, Instant::now());
        if last_used.len() <= MAX_SESSIONS {
            return None;
        }
        let oldest = last_used.iter().min_by_key(|(_, time)| **time)?.0.clone();
        last_used.remove(&oldest);
        Some(oldest)
    }
}

/// Ends the session that has been silent longest. Its client gets a 404, on which MCP has it start a new one.
pub async fn bound(State(sessions): State<Arc<Sessions>>, request: Request, next: Next) -> Response {
    if let Some(id) = session_id(request.headers()) {
        sessions.touch(&id, request.method() == Method::DELETE);
        return next.run(request).await;
    }
    let response = next.run(request).await;
    if let Some(id) = session_id(response.headers())
        && let Some(oldest) = sessions.add(id)
        && let Err(error) = sessions.manager.close_session(&oldest).await
    {
        tracing::debug!(%error, "an idle session had already ended");
    }
    response
}

fn session_id(headers: &HeaderMap) -> Option<SessionId> {
    Some(headers.get("mcp-session-id")?.to_str().ok()?.into())
}
