//! Bounds the HTTP sessions that a server keeps. Many clients never end theirs, and each costs about 150 KB.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, Method, StatusCode},
    middleware::Next,
    response::Response,
};
use futures_util::StreamExt;
use rmcp::transport::streamable_http_server::{SessionId, SessionManager, session::local::LocalSessionManager};

const MAX_SESSIONS: usize = 512;

pub struct Sessions {
    manager: Arc<LocalSessionManager>,
    uses: Mutex<HashMap<SessionId, Use>>,
}

struct Use {
    last: Instant,
    /// Each answer that is still on its way holds a clone.
    answering: Arc<()>,
}

impl Sessions {
    pub fn new(manager: Arc<LocalSessionManager>) -> Self {
        Self { manager, uses: Mutex::default() }
    }

    fn uses(&self) -> MutexGuard<'_, HashMap<SessionId, Use>> {
        self.uses.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn touch(&self, id: &SessionId) -> Option<Arc<()>> {
        let mut uses = self.uses();
        let session = uses.get_mut(id)?;
        session.last = Instant::now();
        Some(session.answering.clone())
    }

    /// Returns the sessions to end to make room for this one. A session with a call in flight is never among them.
    fn add(&self, id: SessionId) -> Vec<SessionId> {
        let mut uses = self.uses();
        let mut ended = Vec::new();
        while uses.len() >= MAX_SESSIONS {
            let idle = uses.iter().filter(|(_, session)| Arc::strong_count(&session.answering) == 1);
            let Some(oldest) = idle.min_by_key(|(_, session)| session.last).map(|(id, _)| id.clone()) else { break };
            uses.remove(&oldest);
            ended.push(oldest);
        }
        uses.insert(id, Use { last: Instant::now(), answering: Arc::default() });
        ended
    }
}

/// Ends the session that has been silent longest. Its client gets a 404, on which MCP has it start a new one.
pub async fn bound(State(sessions): State<Arc<Sessions>>, request: Request, next: Next) -> Response {
    let Some(id) = session_id(request.headers()) else {
        let response = next.run(request).await;
        let Some(new_id) = session_id(response.headers()) else { return response };
        for ended in sessions.add(new_id) {
            if let Err(error) = sessions.manager.close_session(&ended).await {
                tracing::debug!(%error, "an idle session had already ended");
            }
        }
        return response;
    };
    let method = request.method().clone();
    let answering = sessions.touch(&id);
    let response = next.run(request).await;
    // A DELETE that is refused leaves the session alive, so it still counts.
    let is_gone = response.status().is_success() || response.status() == StatusCode::NOT_FOUND;
    if method == Method::DELETE && is_gone {
        sessions.uses().remove(&id);
    }
    if method != Method::POST || response.status() != StatusCode::OK {
        return response;
    }
    // The closure holds `answering` until the whole body has been sent.
    response.map(|body| Body::from_stream(body.into_data_stream().inspect(move |_| _ = answering.as_ref())))
}

fn session_id(headers: &HeaderMap) -> Option<SessionId> {
    Some(headers.get("mcp-session-id")?.to_str().ok()?.into())
}
