//! The server over Streamable HTTP and WebSocket, on loopback, and the size limit on stdio.

use std::{process::Stdio, time::Duration};

use axum::{
    body::Body,
    http::{HeaderMap, Method, Request, Response, StatusCode},
};
use futures_util::{SinkExt, StreamExt, TryStreamExt, stream::SplitSink};
use harness::{ClientError, Route, Site};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    process::{Child, Command},
    sync::mpsc,
    time::timeout,
};
use tokio_tungstenite::{
    WebSocketStream, client_async,
    tungstenite::{self, Message, client::IntoClientRequest},
};
use tokio_util::io::StreamReader;

use crate::support::Sandbox;

const TRANSPORTS: [&str; 2] = ["--http", "--ws"];
const MESSAGE_LIMIT: usize = 16 << 20;
/// Far below a call's default deadline, which would end a call that was not cancelled.
const PATIENCE: Duration = Duration::from_secs(30);

struct Server {
    url: String,
    _process: Child,
    _sandbox: Sandbox,
}

impl Server {
    async fn start(transport: &str, settings: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        let mut command =
            Command::from(sandbox.command(&["serve", transport, "127.0.0.1:0", "--allow-host", "reader.test"]));
        command.env("OCCAM_ALLOW_PRIVATE_URLS", "1").envs(settings.iter().copied());
        let mut process = command.stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let mut announcement = String::new();
        BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut announcement).await.unwrap();
        Self { url: announcement.split_whitespace().last().unwrap().to_owned(), _process: process, _sandbox: sandbox }
    }

    /// A connection that has finished its handshake, or the status that refused it.
    async fn connect(&self, headers: &[(&'static str, &str)]) -> Result<Connection, StatusCode> {
        let mut headers: HeaderMap =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}).to_string();
        let (inbox, messages) = mpsc::unbounded_channel();
        let wire = if self.url.starts_with("ws") {
            let mut request = self.url.as_str().into_client_request().unwrap();
            headers.insert("sec-websocket-protocol", "mcp".parse().unwrap());
            request.headers_mut().extend(headers);
            let tcp = TcpStream::connect(request.uri().authority().unwrap().as_str()).await.unwrap();
            let (mut sink, mut frames) = match client_async(request, tcp).await {
                Err(tungstenite::Error::Http(refusal)) => return Err(refusal.status()),
                accepted => accepted.unwrap().0.split(),
            };
            tokio::spawn(async move {
                while let Some(Ok(frame)) = frames.next().await {
                    let text = frame.to_text().unwrap();
                    inbox.send(serde_json::from_str(text).unwrap_or(text.into())).ok();
                }
            });
            sink.send(Message::text(hello)).await.unwrap();
            Wire::WebSocket(sink)
        } else {
            let response = post(&self.url, &headers, hello).await;
            if !response.status().is_success() {
                return Err(response.status());
            }
            headers.insert("mcp-session-id", response.headers()["mcp-session-id"].clone());
            tokio::spawn(forward_events(response, inbox.clone()));
            Wire::Http { url: self.url.clone(), headers, inbox }
        };
        let mut connection = Connection { wire, messages };
        assert_eq!(connection.next().await["result"]["serverInfo"]["name"], "occamflow");
        connection.send(json!({"method": "notifications/initialized"})).await;
        Ok(connection)
    }
}

async fn post(url: &str, headers: &HeaderMap, body: String) -> Response<Body> {
    request(Method::POST, url, headers, body).await
}

async fn request(method: Method, url: &str, headers: &HeaderMap, body: String) -> Response<Body> {
    let request = Request::builder().method(method).uri(url).header("content-type", "application/json");
    let mut request = request.header("accept", "application/json, text/event-stream").body(body).unwrap();
    request.headers_mut().extend(headers.clone());
    Client::builder(TokioExecutor::new()).build_http().request(request).await.unwrap().map(Body::new)
}

async fn forward_events(response: Response<Body>, inbox: mpsc::UnboundedSender<Value>) {
    let mut lines = StreamReader::new(response.into_body().into_data_stream().map_err(std::io::Error::other)).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        if let Ok(message) = serde_json::from_str(line.trim_start_matches("data:")) {
            inbox.send(message).ok();
        }
    }
}

enum Wire {
    Http { url: String, headers: HeaderMap, inbox: mpsc::UnboundedSender<Value> },
    WebSocket(SplitSink<WebSocketStream<TcpStream>, Message>),
}

struct Connection {
    wire: Wire,
    messages: mpsc::UnboundedReceiver<Value>,
}

impl Connection {
    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        match &mut self.wire {
            Wire::Http { url, headers, inbox } => {
                tokio::spawn(forward_events(post(url, headers, message.to_string()).await, inbox.clone()));
            }
            Wire::WebSocket(sink) => sink.send(Message::text(message.to_string())).await.unwrap(),
        }
    }

    async fn next(&mut self) -> Value {
        timeout(PATIENCE, self.messages.recv()).await.expect("a message in time").expect("an open connection")
    }

    async fn call(&mut self, id: u32, tool: &str, arguments: Value) -> Value {
        self.send(call(id, tool, arguments)).await;
        serde_json::from_str(self.next().await["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
    }
}

fn call(id: u32, tool: &str, arguments: Value) -> Value {
    json!({"id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

fn long_page() -> Route {
    let entries: String =
        (0..100).map(|n| format!("<p>Entry {n} of the log says what the crew saw that day.</p>")).collect();
    Route::html(format!("<main><h1>Log</h1>{entries}</main>"))
}

/// Starts a read of a page that never comes, and gives the page's end of the connection.
async fn stalled_read(connection: &mut Connection, id: u32) -> TcpStream {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut read = call(id, "occam_transcode", json!({"url": format!("http://{}/", listener.local_addr().unwrap())}));
    read["params"]["_meta"] = json!({"progressToken": "stalled"});
    connection.send(read).await;
    timeout(PATIENCE, listener.accept()).await.unwrap().unwrap().0
}

async fn assert_hung_up(mut page: TcpStream) {
    timeout(PATIENCE, page.read_to_end(&mut Vec::new())).await.expect("the fetch stops").ok();
}

#[tokio::test]
async fn each_connection_has_its_own_budget() {
    let site = Site::start(1).await.unwrap();
    let read = json!({"url": site.put("/log", long_page())});
    for transport in TRANSPORTS {
        let server = Server::start(transport, &[]).await;
        let mut small = server.connect(&[]).await.unwrap();
        let mut other = server.connect(&[]).await.unwrap();
        small.call(1, "occam_client_capabilities", json!({"context_tokens": 2048})).await;
        assert_eq!(small.call(2, "occam_transcode", read.clone()).await["compile"]["truncated"], true);
        assert!(
            other.call(1, "occam_transcode", read.clone()).await["markdown"].as_str().unwrap().contains("Entry 99")
        );
    }
}

#[tokio::test]
async fn a_long_call_reports_progress_and_stops_when_cancelled() {
    for transport in TRANSPORTS {
        let server = Server::start(transport, &[]).await;
        let mut connection = server.connect(&[]).await.unwrap();
        let page = stalled_read(&mut connection, 1).await;
        assert_eq!(connection.next().await["params"]["progressToken"], "stalled");
        connection.send(json!({"method": "notifications/cancelled", "params": {"requestId": 1}})).await;
        assert_hung_up(page).await;
    }
}

#[tokio::test]
async fn closing_a_websocket_stops_its_calls() {
    let server = Server::start("--ws", &[]).await;
    let mut connection = server.connect(&[]).await.unwrap();
    let page = stalled_read(&mut connection, 1).await;
    let Wire::WebSocket(sink) = &mut connection.wire else { unreachable!() };
    sink.close().await.unwrap();
    assert_hung_up(page).await;
}

#[tokio::test]
async fn deleting_an_http_session_stops_its_calls() {
    let server = Server::start("--http", &[]).await;
    let mut connection = server.connect(&[]).await.unwrap();
    let page = stalled_read(&mut connection, 1).await;
    let Wire::Http { url, headers, .. } = &connection.wire else { unreachable!() };
    assert_eq!(request(Method::DELETE, url, headers, String::new()).await.status(), StatusCode::NO_CONTENT);
    assert_hung_up(page).await;
}

#[tokio::test]
async fn strangers_are_refused() {
    let token = ("authorization", "Bearer secret");
    for transport in TRANSPORTS {
        let server = Server::start(transport, &[("OCCAM_TOKEN", "secret")]).await;
        for (headers, refusal) in [
            (vec![token], None),
            (vec![token, ("host", "reader.test"), ("origin", "https://reader.test")], None),
            (vec![], Some(StatusCode::UNAUTHORIZED)),
            (vec![("authorization", "Bearer secre")], Some(StatusCode::UNAUTHORIZED)),
            (vec![token, ("origin", "https://other.test")], Some(StatusCode::FORBIDDEN)),
            (vec![token, ("host", "other.test")], Some(StatusCode::FORBIDDEN)),
        ] {
            assert_eq!(server.connect(&headers).await.err(), refusal, "{transport} {headers:?}");
        }
    }
}

#[tokio::test]
async fn http_steers_clients_to_a_protocol_that_has_sessions() {
    let server = Server::start("--http", &[]).await;
    let headers = [("mcp-protocol-version", "2026-07-28"), ("mcp-method", "server/discover")];
    let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let discover = json!({"jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": {"_meta": meta}});
    let (inbox, mut messages) = mpsc::unbounded_channel();
    forward_events(post(&server.url, &headers, discover.to_string()).await, inbox).await;
    let answer = messages.recv().await.unwrap();
    assert_eq!(
        answer["result"]["supportedVersions"].as_array().unwrap().iter().filter_map(Value::as_str).max(),
        Some("2025-11-25")
    );
}

#[tokio::test]
async fn a_bad_or_oversized_message_is_refused() {
    let server = Server::start("--http", &[]).await;
    let refusal = post(&server.url, &HeaderMap::new(), " ".repeat(MESSAGE_LIMIT + 1)).await;
    assert_eq!(refusal.status(), StatusCode::PAYLOAD_TOO_LARGE);

    let server = Server::start("--ws", &[]).await;
    let mut connection = server.connect(&[]).await.unwrap();
    let Wire::WebSocket(sink) = &mut connection.wire else { unreachable!() };
    sink.send(Message::text("{")).await.unwrap();
    sink.send(Message::text(" ".repeat(MESSAGE_LIMIT + 1))).await.ok();
    assert_eq!(connection.next().await["error"]["code"], -32700);
    assert!(connection.next().await.as_str().unwrap().contains(&MESSAGE_LIMIT.to_string()));

    let sandbox = Sandbox::new();
    let stdio = sandbox.serve(&[]).await;
    let refusal = stdio.call("occam_transcode", json!({"url": " ".repeat(MESSAGE_LIMIT)})).await;
    assert!(matches!(&refusal, Err(ClientError::Rpc(error)) if names_the_limit(error)), "{refusal:?}");
    assert!(stdio.list_tools().await.is_ok());
}

fn names_the_limit(error: &Value) -> bool {
    error["code"] == -32600 && error["message"].as_str().unwrap().contains(&MESSAGE_LIMIT.to_string())
}

#[tokio::test]
async fn on_stdio_an_oversized_request_is_answered_wherever_its_id_stands() {
    let sandbox = Sandbox::new();
    let mut server = Command::from(sandbox.command(&["serve"]));
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let large = format!(r#"{{"jsonrpc":"2.0","method":"ping","params":{{"id":1,"a":"{}"}}"#, " ".repeat(MESSAGE_LIMIT));
    let ping = r#"{"jsonrpc":"2.0","method":"ping","id":3}"#;
    // A request with its id last, a notification, one cut short, and one of exactly the limit with no line break.
    let input =
        format!("{large},\"id\":\"last\"}}\n{large}}}\n{large}\n{ping}{}", " ".repeat(MESSAGE_LIMIT - ping.len()));
    server.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
    let output = server.wait_with_output().await.unwrap().stdout;
    let answers: Vec<Value> = serde_json::Deserializer::from_slice(&output).into_iter().map(Result::unwrap).collect();
    assert_eq!(
        answers.iter().map(|answer| &answer["id"]).collect::<Vec<_>>(),
        [&json!("last"), &Value::Null, &json!(3)]
    );
    assert!(answers[..2].iter().all(|answer| names_the_limit(&answer["error"])) && answers[2]["result"].is_object());
}

#[tokio::test]
async fn the_session_that_was_silent_longest_makes_room_for_a_new_one() {
    let server = Server::start("--http", &[]).await;
    let mut waiting = server.connect(&[]).await.unwrap();
    let _page = stalled_read(&mut waiting, 1).await;
    let active = server.connect(&[]).await.unwrap();
    let silent = server.connect(&[]).await.unwrap();
    // A refused DELETE does not take a session out of the count.
    let Wire::Http { url, headers, .. } = &silent.wire else { unreachable!() };
    let mut headers = headers.clone();
    headers.insert("mcp-protocol-version", "1999-01-01".parse().unwrap());
    assert!(request(Method::DELETE, url, &headers, String::new()).await.status().is_client_error());
    let ping = async |connection: &Connection| {
        let Wire::Http { url, headers, .. } = &connection.wire else { unreachable!() };
        post(url, headers, json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}).to_string()).await.status()
    };
    assert_eq!(ping(&active).await, StatusCode::OK);
    for _ in 3..=512 {
        server.connect(&[]).await.unwrap();
    }
    assert_eq!(ping(&waiting).await, StatusCode::OK);
    assert_eq!([ping(&active).await, ping(&silent).await], [StatusCode::OK, StatusCode::NOT_FOUND]);
}

#[tokio::test]
async fn a_connection_with_too_many_calls_is_refused_and_another_is_not() {
    let site = Site::start(1).await.unwrap();
    let stalled = json!({"url": site.put("/stalled", long_page().delayed(PATIENCE))});
    let server = Server::start("--ws", &[]).await;
    let mut busy = server.connect(&[]).await.unwrap();
    for id in 1..=256 {
        busy.send(call(id, "occam_transcode", stalled.clone())).await;
    }
    assert_eq!(busy.call(257, "occam_transcode", stalled).await["failure"]["code"], "server_busy");
    let mut other = server.connect(&[]).await.unwrap();
    assert_eq!(other.call(1, "occam_client_capabilities", json!({"context_tokens": 2048})).await["ok"], true);
}
