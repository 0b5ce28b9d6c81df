//! Calls that differ in a fragment or in any argument never share a cache entry.

use std::collections::HashSet;

use harness::{Route, Site};
use proptest::{
    prelude::*,
    strategy::ValueTree,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Map, Value, json};

use crate::support::Sandbox;

const PAGE: &str =
    "<main><h1>Manual</h1><h2 id=a>Anchors</h2><p>Let out five metres of chain for each metre of depth.</p>
    <h2 id=b>Bilges</h2><p>Pump the bilge dry each morning.</p></main>";

/// Values for an argument, from its schema wherever that says enough. A new argument is covered, or fails here.
fn values(name: &str, schema: &Value, url: &str) -> Vec<Value> {
    let values = match (name, schema["type"].as_str().unwrap()) {
        // The first two shape no reply. The others fail here or are never stored, and have golden cases.
        ("cache_ttl_s" | "deadline_ms" | "session_profile" | "cursor" | "translate_to", _) => json!([]),
        ("url", _) => json!([format!("{url}#a"), format!("{url}#b"), format!("{url}?a")]),
        ("backend_policy", _) => json!(["http", "http_then_browser"]),
        ("content_selectors", _) => json!([["Anchors", "Bilges"], ["Bilges", "Anchors"]]),
        ("if_none_match" | "diff_against", _) => json!(["0".repeat(64), "1".repeat(64)]),
        (_, "string") => schema.get("enum").cloned().unwrap_or(json!(["chain", "bilge"])),
        (_, "integer") => json!([500, 501]),
        (_, "boolean") => json!([true]),
        (_, other) => panic!("no values for `{name}`, of type {other}"),
    };
    values.as_array().unwrap().clone()
}

#[tokio::test]
async fn a_reply_is_replayed_for_the_very_same_arguments_and_no_others() {
    let sandbox = Sandbox::new();
    let site = Site::start(1).await.unwrap();
    let url = site.put("/doc", Route::html(PAGE));
    let server = sandbox.serve(&[("OCCAM_ALLOW_PRIVATE_URLS", "1")]).await;
    let tools = server.list_tools().await.unwrap();
    let schema = &tools.iter().find(|tool| tool["name"] == "occam_transcode").unwrap()["inputSchema"]["properties"];
    let choices = schema.as_object().unwrap().iter();
    let choices: Vec<_> = choices
        .flat_map(|(name, schema)| values(name, schema, &url).into_iter().map(move |value| (name.clone(), value)))
        .collect();

    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() });
    let mut stored = HashSet::new();
    let mut varied = HashSet::new();
    for _ in 0..6 {
        let start = prop::sample::subsequence(choices.clone(), 0..8).new_tree(&mut runner).unwrap().current();
        // Each call differs from the start in one argument.
        for change in choices.iter().chain(&choices[..3]) {
            let mut arguments = Map::from_iter([("url".into(), json!(url)), ("cache_ttl_s".into(), json!(600))]);
            arguments.extend(start.iter().chain([change]).cloned());
            arguments.sort_keys();
            let reply = server.call("occam_transcode", arguments.clone().into()).await.unwrap().value();
            if reply["ok"] == true {
                let is_new = stored.insert(json!(arguments).to_string());
                assert_eq!(reply["cached"] == true, !is_new, "{arguments:?}");
                varied.insert(&change.0);
            }
        }
    }
    assert_eq!(varied, choices.iter().map(|(name, _)| name).collect());
}
