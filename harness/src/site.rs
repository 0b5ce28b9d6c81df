//! The fixture server: a loopback web site that serves what it is given and records what it is asked.

use std::{
    collections::HashMap,
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use futures_util::{StreamExt, future, stream};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::{net::TcpListener, task::JoinHandle};

/// How a response goes wrong, after half of its body.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    Stall,
    Cut,
}

type Condition = Arc<dyn Fn(&Request) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub struct Route {
    pub body: Bytes,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub delay: Duration,
    pub fault: Option<Fault>,
    /// Which requests it answers; all by default.
    pub applies: Option<Condition>,
    /// How many more it answers.
    pub times: Option<usize>,
}

impl Route {
    pub fn new(content_type: &'static str, body: impl Into<Bytes>) -> Self {
        let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static(content_type))]);
        Self { body: body.into(), headers, ..Self::default() }
    }

    pub fn html(body: impl Into<Bytes>) -> Self {
        Self::new("text/html; charset=utf-8", body)
    }

    pub fn delayed(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    fn answers(&self, request: &Request) -> bool {
        self.times != Some(0) && self.applies.as_ref().is_none_or(|applies| applies(request))
    }

    async fn respond(mut self) -> Response {
        if !self.delay.is_zero() {
            tokio::time::sleep(self.delay).await;
        }
        let Some(fault) = self.fault else {
            return (self.status, self.headers, Body::from(self.body)).into_response();
        };
        self.headers.insert(header::CONTENT_LENGTH, self.body.len().into());
        let half = stream::iter([Ok(self.body.slice(..self.body.len() / 2))]);
        let end = stream::once(async move {
            match fault {
                Fault::Stall => future::pending().await,
                // The first half is flushed only once the body has had to wait.
                Fault::Cut => tokio::task::yield_now().await,
            }
            Err(io::Error::from(io::ErrorKind::ConnectionAborted))
        });
        (self.status, self.headers, Body::from_stream(half.chain(end))).into_response()
    }
}

#[derive(Debug, Clone)]
pub struct Request {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Request {
    /// Whether it asks for `pattern`: a path, a path with its query, or a prefix and `*`.
    pub fn is_for(&self, pattern: &str) -> bool {
        match pattern.strip_suffix('*') {
            Some(prefix) => self.target().starts_with(prefix),
            None => pattern == self.target() || pattern == self.uri.path(),
        }
    }

    fn target(&self) -> &str {
        self.uri.path_and_query().map_or("/", |target| target.as_str())
    }

    pub(crate) fn to_value(&self) -> Value {
        let query: Value = form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes()).collect();
        let joined = |name| {
            let values = self.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
            values.collect::<Vec<_>>().join(", ")
        };
        let headers: Map<_, _> = self.headers.keys().map(|name| (name.to_string(), joined(name).into())).collect();
        let mut value = json!({
            "method": self.method.as_str(),
            "path": self.uri.path(),
            "query": query,
            "headers": headers,
            "body": String::from_utf8_lossy(&self.body),
        });
        if let Ok(json) = serde_json::from_slice(&self.body) {
            value["json"] = json;
        }
        value
    }
}

#[derive(Default)]
struct Pages {
    routes: HashMap<String, Vec<Route>>,
    requests: Vec<Request>,
}

impl Pages {
    /// The most specific pattern goes first.
    fn answer(&mut self, request: &Request) -> Option<Route> {
        let target = request.target();
        let prefixes = (0..=target.len()).rev().filter_map(|end| Some(format!("{}*", target.get(..end)?)));
        let exact = [target.to_owned(), request.uri.path().to_owned()];
        for pattern in exact.into_iter().chain(prefixes) {
            let Some(routes) = self.routes.get_mut(&pattern) else { continue };
            if let Some(route) = routes.iter_mut().find(|route| route.answers(request)) {
                route.times = route.times.map(|left| left - 1);
                return Some(route.clone());
            }
        }
        None
    }
}

/// Serves until it is dropped.
pub struct Site {
    address: SocketAddr,
    pages: Arc<Mutex<Pages>>,
    server: JoinHandle<io::Result<()>>,
}

impl Site {
    /// Listens on a free port of 127.0.0.`host`.
    pub async fn start(host: u8) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::new(127, 0, 0, host), 0)).await?;
        let address = listener.local_addr()?;
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let pages = Arc::default();
        let router = Router::new().fallback(handle).layer(DefaultBodyLimit::disable()).with_state(Arc::clone(&pages));
        Ok(Self { address, pages, server: tokio::spawn(axum::serve(listener, router).into_future()) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Serves `route` at `path`, in place of what was there, and gives its URL.
    pub fn put(&self, path: &str, route: Route) -> String {
        self.put_all(path, vec![route]);
        self.url(path)
    }

    /// Of several routes for one path, the first that applies answers.
    pub fn put_all(&self, path: &str, routes: Vec<Route>) {
        lock(&self.pages).routes.insert(path.to_owned(), routes);
    }

    /// The requests so far for a pattern (see [`Request::is_for`]), oldest first.
    pub fn requests(&self, pattern: &str) -> Vec<Request> {
        lock(&self.pages).requests.iter().filter(|request| request.is_for(pattern)).cloned().collect()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.abort();
    }
}

fn lock(pages: &Mutex<Pages>) -> MutexGuard<'_, Pages> {
    pages.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn handle(
    State(pages): State<Arc<Mutex<Pages>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let request = Request { method, uri, headers, body };
    let route = {
        let mut pages = lock(&pages);
        let route = pages.answer(&request);
        pages.requests.push(request);
        route
    };
    match route {
        Some(route) => route.respond().await,
        None => (StatusCode::NOT_FOUND, "not found").into_response(),
    }
}
