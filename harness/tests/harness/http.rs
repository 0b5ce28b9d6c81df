//! Streamable HTTP, against scripted responses on loopback.

use std::sync::Arc;

use axum::http::{HeaderMap, Method, StatusCode};
use occamflow_harness::{Config, Request, Route, Site};
use serde_json::{Value, json};

use crate::support::{config, folder_of, run};

const EVENTS: &str = "text/event-stream";

fn answering(method: &'static str, route: Route) -> Route {
    let applies = move |request: &Request| {
        serde_json::from_slice::<Value>(&request.body).is_ok_and(|message| message["method"] == method)
    };
    Route { applies: Some(Arc::new(applies)), ..route }
}

fn response(id: u32, result: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string()
}

/// Runs a ping against a server that shakes hands and has these routes besides.
async fn ping(routes: Vec<Route>) -> (String, Vec<Request>) {
    let greeting =
        json!({"protocolVersion": "2025-03-26", "capabilities": {}, "serverInfo": {"name": "a", "version": "1"}});
    let mut hello = Route::new("application/json", response(1, greeting));
    hello.headers.insert("mcp-session-id", "s1".parse().unwrap());
    let accepted = Route { status: StatusCode::ACCEPTED, ..Route::default() };
    let handshake = [answering("initialize", hello), answering("notifications/initialized", accepted)];
    let not_allowed = Route { status: StatusCode::METHOD_NOT_ALLOWED, ..Route::default() };
    let site = Site::start(1).await.unwrap();
    site.put_all("/mcp", handshake.into_iter().chain(routes).chain([not_allowed]).collect::<Vec<_>>());

    let headers = [("Authorization".into(), "Bearer plum".into())].into();
    let config = Config { server: site.url("/mcp").parse().ok(), headers, ..config() };
    let report = run(&folder_of(&["[[step]]\nrequest = 'ping'"]), &config).await;
    (report.results[0].to_string(), site.requests("/mcp"))
}

#[tokio::test]
async fn a_session_is_carried_resumed_and_ended() {
    let is_resuming = |request: &Request| request.headers.get("last-event-id").is_some_and(|id| id == "e1");
    let rest = Route::new(EVENTS, format!("event: message\r\ndata: {}\r\n\r\n", response(2, json!({}))));
    let (result, requests) = ping(vec![
        answering("ping", Route::new(EVENTS, "id: e1\nretry: 1\ndata:\n\n")),
        Route { applies: Some(Arc::new(is_resuming)), ..rest },
    ])
    .await;
    assert!(result.starts_with("ok"), "{result}");
    assert!(requests.iter().all(|request| request.headers["authorization"] == "Bearer plum"));
    for request in &requests[1..] {
        assert_eq!(request.headers["mcp-session-id"], "s1");
        assert_eq!(request.headers["mcp-protocol-version"], "2025-03-26");
    }
    assert_eq!(requests.last().unwrap().method, Method::DELETE);
}

#[tokio::test]
async fn a_response_that_is_no_answer_fails_at_once() {
    let elsewhere = Site::start(1).await.unwrap();
    let location = HeaderMap::from_iter([("location".parse().unwrap(), elsewhere.url("/").parse().unwrap())]);
    for (route, words) in [
        (Route::html("<p>Welcome"), "of type text/html"),
        (Route::new(EVENTS, ": nothing\n\n"), "has no answer"),
        (Route { status: StatusCode::UNAUTHORIZED, ..Route::html("Who?") }, "401 Unauthorized, \"Who?\""),
        (Route { status: StatusCode::TEMPORARY_REDIRECT, headers: location, ..Route::default() }, "307"),
    ] {
        let (result, _) = ping(vec![answering("ping", route)]).await;
        assert!(result.starts_with("FAILED") && result.contains(words), "{result}");
    }
    assert!(elsewhere.requests("*").is_empty());
}
