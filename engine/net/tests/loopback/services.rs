//! Each stand-in answers in the form that the service documents.

use std::time::{Duration, Instant};

use occamflow_net::{Client, Response, SearchResult, ServiceError};
use serde_json::{Value, json};

use crate::site::{Site, answer, client, get};

const KEY: &str = "key-plum-42";

async fn stand_in(status: u16, headers: &'static [&str], body: Value) -> Site {
    Site::start(move |_| answer(status, headers, body.to_string())).await
}

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(30)
}

async fn search(provider: &str, url: &str) -> Result<Vec<SearchResult>, ServiceError> {
    let client =
        client(&[("OCCAM_SEARCH_PROVIDER", provider), ("OCCAM_SEARCH_URL", url), ("OCCAM_SEARCH_API_KEY", KEY)]);
    assert!(!format!("{:?}", client.config()).contains(KEY));
    client.config().search.as_ref().unwrap().find(client.http(), "tides & moon", 50, deadline()).await
}

fn managed(provider: &str, site: &Site) -> Client {
    client(&[
        ("OCCAM_MANAGED_PROVIDER", provider),
        ("OCCAM_MANAGED_BASE_URL", &site.url("")),
        ("OCCAM_MANAGED_API_KEY", KEY),
        ("OCCAM_MANAGED_DOMAINS", "example.com, example.org"),
    ])
}

async fn read(provider: &str, site: &Site) -> Result<Response, ServiceError> {
    let client = managed(provider, site);
    client.config().managed.as_ref().unwrap().fetch(client.http(), &get("https://example.com/a?b=1")).await
}

#[tokio::test]
async fn each_search_provider_is_asked_in_its_own_way() {
    let listed = json!({ "results": [{ "title": "Tides", "url": "https://example.com/", "content": "High at noon" }] });
    let brave = json!({ "type": "search", "web": { "results":
        [{ "title": "Tides", "url": "https://example.com/", "description": "High at noon" }] } });
    for (provider, given, body, expected) in [
        ("searxng", "/sx/", &listed, ["get /sx/search?q=tides+%26+moon&format=json ", "accept: application/json"]),
        ("searxng", "/search", &listed, ["get /search?q=", "format=json"]),
        (
            "Brave",
            "/res/v1",
            &brave,
            ["get /res/v1/web/search?q=tides+%26+moon&count=20", "x-subscription-token: key-"],
        ),
        ("tavily", "", &listed, [r#"{"query":"tides & moon","max_results":20}"#, "authorization: bearer key-"]),
    ] {
        let site = stand_in(200, &[], body.clone()).await;
        let results = search(provider, &site.url(given)).await.unwrap();
        assert_eq!(results[0].snippet.as_deref(), Some("High at noon"));
        assert!(expected.iter().all(|part| site.requests()[0].contains(part)), "{:?}", site.requests());
    }
    let nothing = stand_in(200, &[], json!({ "type": "search" })).await;
    assert_eq!(search("brave", &nothing.url("")).await.unwrap(), []);
    assert!(matches!(search("tavily", &nothing.url("")).await, Err(ServiceError::Malformed("tavily"))));
}

#[tokio::test]
async fn a_refusal_gives_the_reason_and_the_wait_but_never_the_key() {
    let site = stand_in(429, &["X-RateLimit-Reset: 1, 1419704"], json!({ "error": { "detail": "Slow down" } })).await;
    let error = search("brave", &site.url("")).await.unwrap_err();
    assert_eq!(error.to_string(), "brave answered 429: Slow down");
    assert!(matches!(error, ServiceError::Refused { retry_after: Some(wait), .. } if wait.as_secs() == 1));

    let site = stand_in(401, &[], json!({ "detail": { "error": format!("Bad key {KEY}") } })).await;
    assert_eq!(search("tavily", &site.url("")).await.unwrap_err().to_string(), "tavily answered 401: Bad key REDACTED");

    let site = stand_in(403, &[], Value::Null).await;
    assert!(search("searxng", &site.url("")).await.unwrap_err().to_string().contains("search.formats"));

    let site = stand_in(402, &[], json!({ "success": false, "error": "No credits" })).await;
    assert_eq!(read("firecrawl", &site).await.unwrap_err().to_string(), "firecrawl answered 402: No credits");

    let site = stand_in(429, &[], json!({ "data": null, "code": 429, "message": "Too many" })).await;
    assert_eq!(read("jina", &site).await.unwrap_err().to_string(), "jina answered 429: Too many");
}

#[tokio::test]
async fn a_provider_reports_the_status_of_the_page_and_not_its_own() {
    let metadata = json!({ "url": "https://example.com/moved", "statusCode": 403 });
    let site =
        stand_in(200, &[], json!({ "success": true, "data": { "rawHtml": "<p>No", "metadata": metadata } })).await;
    let response = read("firecrawl", &site).await.unwrap();
    assert_eq!((response.status, response.url.path(), &response.body[..]), (403, "/moved", &b"<p>No"[..]));
    assert!(site.requests()[0].starts_with("post /v2/scrape ") && site.requests()[0].contains(r#""maxage":0"#));

    let data = json!({ "title": "Gone", "content": "No", "warning": "Target URL returned error 404: Not Found" });
    let site = stand_in(200, &[], json!({ "code": 200, "data": data })).await;
    assert_eq!(read("jina", &site).await.unwrap().status, 404);
    assert!(site.requests()[0].starts_with("get /https://example.com/a?b=1 "));
}

#[tokio::test]
async fn a_provider_takes_only_listed_domains_without_credentials() {
    let client = managed("jina", &stand_in(200, &[], Value::Null).await);
    let urls = ["https://www.example.org/", "https://example.net/", "https://ann:pw@example.com/"];
    assert_eq!(urls.map(|url| client.config().managed.as_ref().unwrap().takes(&get(url))), [true, false, false]);
}

#[tokio::test]
async fn libretranslate_gets_its_key_in_the_body() {
    let site = stand_in(200, &[], json!({ "translatedText": "Marées" })).await;
    let client = client(&[("OCCAM_TRANSLATE_URL", &site.url("")), ("OCCAM_TRANSLATE_API_KEY", KEY)]);
    let translator = client.config().translator.as_ref().unwrap();
    assert_eq!(translator.translate(client.http(), "tides", "fr", deadline()).await.unwrap(), "Marées");
    let body = r#"{"q":"tides","source":"auto","target":"fr","format":"text","api_key":"key-plum-42"}"#;
    assert!(site.requests()[0].starts_with("post /translate ") && site.requests()[0].ends_with(body));
}

#[tokio::test]
async fn jina_is_told_of_a_hash_route_in_a_post() {
    let site = stand_in(200, &[], json!({ "data": { "content": "Routed" } })).await;
    let client = managed("jina", &site);
    client.config().managed.as_ref().unwrap().fetch(client.http(), &get("https://example.com/#/a")).await.unwrap();
    let sent = &site.requests()[0];
    assert!(sent.starts_with("post / ") && sent.ends_with(r#"{"url":"https://example.com/#/a"}"#), "{sent}");
}

#[tokio::test]
async fn firecrawls_content_type_says_what_its_raw_body_is() {
    for (content_type, expected_type, expected_body) in
        [("application/json", "application/json", "raw"), ("application/pdf", "text/markdown", "converted")]
    {
        let data = json!({ "rawHtml": "raw", "markdown": "converted", "metadata": { "contentType": content_type } });
        let response = read("firecrawl", &stand_in(200, &[], json!({ "data": data })).await).await.unwrap();
        assert!(response.content_type().unwrap().starts_with(expected_type));
        assert_eq!(response.body, expected_body);
    }
}
