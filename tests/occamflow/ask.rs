//! An index that is damaged is built again. A golden case cannot name its folder.

use std::fs;

use harness::{Route, Site};
use serde_json::json;

use crate::support::Sandbox;

#[tokio::test]
async fn a_damaged_index_is_built_again_within_the_call() {
    let sandbox = Sandbox::new();
    let site = Site::start(1).await.unwrap();
    let url = site.put("/", Route::html("<main><h1>Bilges</h1><p>Pump the bilge dry each morning.</p></main>"));
    let state = sandbox.path("own-state");
    let settings =
        [("OCCAM_ALLOW_PRIVATE_URLS", "1"), ("OCCAM_MODELS", "off"), ("OCCAM_STATE_DIR", state.to_str().unwrap())];
    let server = sandbox.serve(&settings).await;
    let ask = async || {
        let reply = server.call("occam_ask", json!({ "url": url, "focus_query": "pump" })).await.unwrap().value();
        assert!(reply["items"][0]["excerpt"].as_str().is_some_and(|text| text.contains("each morning")), "{reply}");
        site.requests("/").len()
    };
    assert_eq!(ask().await, 1);
    let folders = fs::read_dir(state.join("indexes")).unwrap().map(|entry| entry.unwrap().path());
    let database = folders.map(|folder| folder.join("index.sqlite")).find(|file| file.exists()).unwrap();
    let damage = |change| rusqlite::Connection::open(&database).unwrap().execute_batch(change).unwrap();

    damage("UPDATE contents SET content = replace(content, 'morning', 'evening')");
    assert_eq!(ask().await, 2);
    damage("DROP TABLE facts");
    assert_eq!(ask().await, 3);
    damage("PRAGMA wal_checkpoint(TRUNCATE)");
    fs::write(&database, "not a database, but long enough to be taken for one").unwrap();
    assert_eq!(ask().await, 4);
}
