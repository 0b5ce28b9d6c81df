//! The Streamable HTTP transport. It learns the session, the revision and the tools from the messages that it carries.

use std::{
    collections::HashMap,
    error::Error,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use reqwest::{
    Body, Method, RequestBuilder, Response, StatusCode, Url,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
    redirect,
};
use serde_json::Value;
use sse_stream::SseStream;
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender},
    task::JoinSet,
    time::{sleep, timeout},
};

use super::{ClientError, META_VERSION, error::Result};
use crate::problem::shown;

const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";
const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";
const MAX_REDIRECTS: usize = 5;
/// Before a closed stream is opened again, unless the server names a time.
const RECONNECT_DELAY: Duration = Duration::from_millis(250);
/// How long requests are held back for the server's own stream to open. Some send no header before the first event.
const MAX_LISTEN_WAIT: Duration = Duration::from_secs(1);

pub struct Session {
    client: reqwest::Client,
    url: Url,
    received: UnboundedSender<Result<Vec<u8>>>,
    learned: Mutex<Learned>,
}

struct Learned {
    /// The caller's, and then the session's id and the negotiated revision.
    headers: HeaderMap,
    /// By the name of their tool.
    input_schemas: HashMap<String, Value>,
}

/// Where a stream of events broke off.
#[derive(Default)]
struct Position {
    last_id: Option<String>,
    delay: Option<Duration>,
}

impl Session {
    pub fn new(url: Url, headers: HeaderMap, received: UnboundedSender<Result<Vec<u8>>>) -> Result<Arc<Self>> {
        let client = client_for(&url).map_err(failed)?;
        let learned = Mutex::new(Learned { headers, input_schemas: HashMap::new() });
        Ok(Arc::new(Self { client, url, received, learned }))
    }

    /// Sends each message until there are no more, and then ends the session.
    pub async fn carry(self: Arc<Self>, mut messages: UnboundedReceiver<Vec<u8>>) {
        let mut streams = JoinSet::new();
        while let Some(body) = messages.recv().await {
            while streams.try_join_next().is_some() {}
            let message: Value = serde_json::from_slice(&body).unwrap_or_default();
            let session = self.clone();
            if message.get("id").is_some() && message.get("method").is_some() {
                streams.spawn(async move { session.report(session.request(&message, body).await) });
                continue;
            }
            // Awaited, so that no later request overtakes it.
            self.report(self.tell(&message, body).await);
            if message["method"] == "notifications/initialized" {
                let (opened, is_open) = tokio::sync::oneshot::channel::<()>();
                streams.spawn(async move {
                    let stream = session.open_stream(&Position::default()).await;
                    drop(opened);
                    session.report(session.listen(stream).await);
                });
                timeout(MAX_LISTEN_WAIT, is_open).await.ok();
            }
        }
        streams.shutdown().await;
        if self.learned().headers.contains_key(SESSION_HEADER) {
            // A server may refuse to end a session.
            self.start(Method::DELETE).send().await.ok();
        }
    }

    /// Posts a notification or a response.
    async fn tell(&self, message: &Value, body: Vec<u8>) -> Result<()> {
        let response = self.post(message, body).await?;
        if response.status().is_success() { Ok(()) } else { Err(refusal(response.status(), &bytes(response).await?)) }
    }

    async fn request(&self, request: &Value, body: Vec<u8>) -> Result<()> {
        let mut response = self.post(request, body).await?;
        let status = response.status();
        if !status.is_success() {
            let body = bytes(response).await?;
            let mut message: Value = serde_json::from_slice(&body).unwrap_or_default();
            if message["jsonrpc"] != "2.0" || message.get("error").is_none() {
                return Err(refusal(status, &body));
            }
            // An error that comes with an HTTP error status need not name its request.
            message["id"] = request["id"].clone();
            self.deliver(request, message.to_string().into_bytes());
            return Ok(());
        }
        if request["method"] == "initialize"
            && let Some(id) = response.headers().get(SESSION_HEADER)
        {
            self.learned().headers.insert(SESSION_HEADER, id.clone());
        }
        let unanswered = || ClientError::Protocol(format!("the HTTP response to {} has no answer", request["method"]));
        if has_type(&response, JSON) {
            return if self.deliver(request, bytes(response).await?) { Ok(()) } else { Err(unanswered()) };
        }
        let mut position = Position::default();
        while !self.read_events(request, response, &mut position).await? {
            if position.last_id.is_none() {
                return Err(unanswered());
            }
            sleep(position.delay.unwrap_or(RECONNECT_DELAY)).await;
            response = self.open_stream(&position).await?.ok_or_else(unanswered)?;
        }
        Ok(())
    }

    /// Follows the stream of messages that belong to no request, if the server has one.
    async fn listen(&self, stream: Result<Option<Response>>) -> Result<()> {
        let mut stream = stream?;
        let mut position = Position::default();
        while let Some(response) = stream {
            self.read_events(&Value::Null, response, &mut position).await?;
            sleep(position.delay.unwrap_or(RECONNECT_DELAY)).await;
            stream = self.open_stream(&position).await?;
        }
        Ok(())
    }

    async fn open_stream(&self, position: &Position) -> Result<Option<Response>> {
        let mut request = self.start(Method::GET).header(ACCEPT, EVENTS);
        if let Some(id) = &position.last_id {
            request = request.header("last-event-id", id);
        }
        let response = request.send().await.map_err(failed)?;
        Ok(if response.status().is_success() { Some(response) } else { None })
    }

    /// Whether the answer to `request` came before the stream ended.
    async fn read_events(&self, request: &Value, response: Response, position: &mut Position) -> Result<bool> {
        if !has_type(&response, EVENTS) {
            let found = content_type(&response).unwrap_or("none");
            return Err(ClientError::NotMcp(format!("an HTTP {} response of type {found}", response.status())));
        }
        let mut events = SseStream::new(Body::from(response));
        while let Some(event) = events.next().await {
            let event = match event {
                Ok(event) => event,
                Err(sse_stream::Error::Body(_)) => break,
                Err(error) => return Err(ClientError::NotMcp(format!("a stream of events with {error}"))),
            };
            position.last_id = event.id.or(position.last_id.take());
            position.delay = event.retry.map(Duration::from_millis).or(position.delay);
            let data = event.data.unwrap_or_default();
            let is_message = event.event.is_none_or(|name| name == "message") && !data.is_empty();
            if is_message && self.deliver(request, data.into_bytes()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Passes a message on, and tells whether it answers `request`.
    fn deliver(&self, request: &Value, body: Vec<u8>) -> bool {
        let message: Value = serde_json::from_slice(&body).unwrap_or_default();
        let batch = message.as_array().map_or(std::slice::from_ref(&message), Vec::as_slice);
        let answer = batch.iter().find(|one| one.get("method").is_none() && one["id"] == request["id"]);
        if let Some(answer) = answer {
            self.learn(request, &answer["result"]);
        }
        self.received.send(Ok(body)).ok();
        answer.is_some()
    }

    fn learn(&self, request: &Value, result: &Value) {
        let mut learned = self.learned();
        if request["method"] == "initialize"
            && let Some(Ok(version)) = result["protocolVersion"].as_str().map(HeaderValue::from_str)
        {
            learned.headers.insert(VERSION_HEADER, version);
        }
        if request["method"] == "tools/list" {
            for tool in result["tools"].as_array().into_iter().flatten() {
                let name = tool["name"].as_str().unwrap_or_default();
                learned.input_schemas.insert(name.to_owned(), tool["inputSchema"].clone());
            }
        }
    }

    async fn post(&self, message: &Value, body: Vec<u8>) -> Result<Response> {
        let mut request = self.start(Method::POST).header(CONTENT_TYPE, JSON);
        for (name, value) in self.mirrored(message) {
            request = request.header(name, header_text(&value));
        }
        request.header(ACCEPT, format!("{JSON}, {EVENTS}")).body(body).send().await.map_err(failed)
    }

    /// The fields that a stateless revision repeats as headers.
    fn mirrored(&self, message: &Value) -> Vec<(String, Value)> {
        let params = &message["params"];
        let Some(version) = params["_meta"].get(META_VERSION) else { return Vec::new() };
        let mut fields =
            vec![(VERSION_HEADER.into(), version.clone()), ("mcp-method".into(), message["method"].clone())];
        match message["method"].as_str() {
            Some("tools/call" | "prompts/get") => fields.push(("mcp-name".into(), params["name"].clone())),
            Some("resources/read") => fields.push(("mcp-name".into(), params["uri"].clone())),
            _ => {}
        }
        if message["method"] == "tools/call"
            && let Some(schema) = self.learned().input_schemas.get(params["name"].as_str().unwrap_or_default())
        {
            mirror_arguments(schema, &params["arguments"], &mut fields);
        }
        fields.retain(|(_, value)| !value.is_null());
        fields
    }

    fn start(&self, method: Method) -> RequestBuilder {
        self.client.request(method, self.url.clone()).headers(self.learned().headers.clone())
    }

    fn report(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.received.send(Err(error)).ok();
        }
    }

    fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().expect("no panic while locked")
    }
}

fn client_for(url: &Url) -> reqwest::Result<reqwest::Client> {
    #[allow(deprecated, reason = "ring builds anywhere with only a C compiler")]
    rustls::crypto::ring::default_provider().install_default().ok();
    // The headers may hold a token, so they stay with the origin that they were given for.
    let origin = url.origin();
    let redirects = redirect::Policy::custom(move |attempt| {
        let allowed = attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS;
        if allowed { attempt.follow() } else { attempt.stop() }
    });
    let mut builder = reqwest::Client::builder().redirect(redirects);
    if url.scheme() == "http" {
        // Plain HTTP is for a server nearby. It needs neither a proxy nor the system's certificates.
        builder = builder.no_proxy().tls_certs_only([]);
    }
    builder.build()
}

fn mirror_arguments(schema: &Value, value: &Value, fields: &mut Vec<(String, Value)>) {
    if let Some(name) = schema["x-mcp-header"].as_str() {
        fields.push((format!("mcp-param-{name}"), value.clone()));
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        mirror_arguments(property, &value[name], fields);
    }
}

fn header_text(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text;
    if is_plain && !text.starts_with("=?base64?") {
        text
    } else {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
    }
}

fn content_type(response: &Response) -> Option<&str> {
    response.headers().get(CONTENT_TYPE)?.to_str().ok()
}

fn has_type(response: &Response, wanted: &str) -> bool {
    content_type(response).is_some_and(|found| found.to_ascii_lowercase().starts_with(wanted))
}

async fn bytes(response: Response) -> Result<Vec<u8>> {
    Ok(response.bytes().await.map_err(failed)?.into())
}

fn refusal(status: StatusCode, body: &[u8]) -> ClientError {
    ClientError::Http(format!("it answered {status}, {}", shown(&String::from_utf8_lossy(body).into())))
}

/// Names the root cause, and not the URL, which may hold a key.
fn failed(error: reqwest::Error) -> ClientError {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source());
    ClientError::Http(causes.last().unwrap_or(&error).to_string())
}
