//! What commit 58452c6 stored still opens.
//!
//! `released/make.sh` had that commit's binary write the fixtures, reading the pages of `released/site` on loopback.
//! Their signing key is a throwaway. They are never made again with a later binary.

use std::{
    fs,
    path::Path,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
    response::Html,
};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::support::{Output, Sandbox, run};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/occamflow/released");
/// Watches and ledgers know a page by its whole URL, so it has to be served where it was.
const ADDRESS: &str = "127.0.0.1:28452";

struct Released {
    sandbox: Sandbox,
    requests: Arc<Mutex<Vec<(String, HeaderMap)>>>,
}

impl Released {
    async fn restore() -> Self {
        let sandbox = Sandbox::new();
        restore_folder(Path::new(FIXTURES), &sandbox.path(""));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        let site = sandbox.path("site");
        let serve = move |uri: Uri, headers: HeaderMap| {
            let name = uri.path()[1..].to_owned();
            let page = fs::read_to_string(site.join(&name));
            log.lock().unwrap().push((name, headers));
            std::future::ready(page.map(Html).map_err(|_| StatusCode::NOT_FOUND))
        };
        let listener = TcpListener::bind(ADDRESS).await.unwrap();
        tokio::spawn(axum::serve(listener, Router::new().fallback(serve)).into_future());
        Self { sandbox, requests }
    }

    fn run(&self, arguments: &[&str]) -> Output {
        let output = run(self.sandbox.command(arguments).env("OCCAM_ALLOW_PRIVATE_URLS", ADDRESS));
        assert_eq!(output.code, Some(0));
        output
    }

    fn call(&self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.run(&["call", tool, &arguments.to_string()]).stdout).unwrap()
    }

    fn saved(&self, name: &str) -> Value {
        serde_json::from_str(&self.sandbox.read(name)).unwrap()
    }

    /// The pages that were requested since the last look.
    fn pages_requested(&self) -> Vec<String> {
        let requests = std::mem::take(&mut *self.requests.lock().unwrap());
        requests.into_iter().map(|(name, _)| name).filter(|name| name.ends_with(".html")).collect()
    }

    fn titles_in(&self, folder: &str) -> Vec<String> {
        let rows = self.sandbox.read(format!("{folder}/part-0.jsonl"));
        let title = |row| serde_json::from_str::<Value>(row).unwrap()["title"].as_str().unwrap().to_owned();
        let mut titles: Vec<_> = rows.lines().map(title).collect();
        titles.sort();
        titles
    }
}

fn restore_folder(from: &Path, to: &Path) {
    store::create_private_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let source = entry.unwrap().path();
        let target = to.join(source.file_name().unwrap());
        if source.is_dir() {
            restore_folder(&source, &target);
        } else if source.extension().is_some_and(|extension| extension == "sql") {
            let database = rusqlite::Connection::open(target.with_extension("")).unwrap();
            database.execute_batch(&fs::read_to_string(source).unwrap()).unwrap();
        } else {
            store::replace_file(&target, &fs::read(source).unwrap(), None).unwrap();
        }
    }
}

fn url(page: &str) -> String {
    format!("http://{ADDRESS}/{page}.html")
}

/// One test, since there is only one address.
#[tokio::test(flavor = "multi_thread")]
async fn what_the_released_version_stored_opens_whole() {
    let released = Released::restore().await;
    the_key_verifies_what_it_signed(&released);
    the_session_playbook_and_cache_are_used(&released);
    a_batch_gives_its_results(&released);
    an_export_is_carried_on(&released);
    a_crawl_goes_deeper(&released);
    a_watch_adds_to_its_history(&released);
}

fn the_key_verifies_what_it_signed(released: &Released) {
    released.run(&["verify", "read.json"]);
    let capsule = &released.saved("read.json")["receipt"]["capsule"];
    assert_eq!(released.call("occam_verify", json!({ "receipt": capsule }))["verified"], true);
    let history = &released.saved("watch.json")["history"];
    assert_eq!(released.call("occam_verify", json!({ "receipt": history, "mode": "history" }))["verified"], true);
}

fn the_session_playbook_and_cache_are_used(released: &Released) {
    released.call("occam_transcode", json!({ "url": url("harbour"), "session_profile": "crew" }));
    assert_eq!(released.requests.lock().unwrap().last().unwrap().1["x-crew"], "deckhand");
    let resolved = released.call("occam_playbook_resolve", json!({ "url": url("harbour") }));
    assert_eq!(resolved["signature"]["status"], "verified");

    // A cached reply belongs to the version that made it, but its table goes on being used.
    let read = || released.call("occam_transcode", json!({ "url": url("harbour"), "cache_ttl_s": 600 }));
    read();
    assert_eq!(read()["cached"], true);
    released.pages_requested();
}

fn a_batch_gives_its_results(released: &Released) {
    let id = &released.saved("batch.json")["jobId"];
    let again = released.call("occam_batch_submit", json!({ "urls": [url("boats")], "idempotency_key": "done" }));
    assert_eq!((&again["jobId"], &again["state"]), (id, &json!("done")));
    assert_eq!(released.call("occam_batch_results", json!({ "job_id": id }))["items"][0]["title"], "Boats");
    assert!(released.pages_requested().is_empty());
}

fn an_export_is_carried_on(released: &Released) {
    released.run(&["verify", "--mode", "manifest", "dataset"]);
    released.sandbox.write("urls.txt", ["boats", "light", "nets"].map(url).join("\n"));
    released.run(&["export", "urls.txt", "--out", "dataset"]);
    assert_eq!(released.pages_requested(), ["nets.html"]);
    assert_eq!(released.titles_in("dataset"), ["Boats", "Light", "Nets"]);
    released.run(&["verify", "--mode", "manifest", "dataset"]);
}

fn a_crawl_goes_deeper(released: &Released) {
    let output = released.run(&["crawl", &url("harbour"), "--out", "crawl"]);
    assert!(output.stderr.contains("4 URLs: 4 read"));
    assert_eq!(released.pages_requested(), ["nets.html"]);
    assert_eq!(released.titles_in("crawl"), ["Boats", "Harbour log", "Light", "Nets"]);
}

fn a_watch_adds_to_its_history(released: &Released) {
    let watch = || released.call("occam_watch", json!({ "url": url("harbour"), "include_history": true }));
    // Text that only this release has may be newly read, so it is shown but not called the page's change.
    let page = released.sandbox.read("site/harbour.html");
    released.sandbox.write("site/harbour.html", page.replace("</p>", "</p><p>The gulls followed them in.</p>"));
    let reread = watch();
    assert_eq!(reread["changed"], false);
    assert_eq!(reread["warnings"], json!(["reader_changed"]));
    assert!(reread["diff"]["addedBlocks"].to_string().contains("gulls"));

    released.sandbox.write("site/harbour.html", released.sandbox.read("site/harbour.html").replace("noon", "dusk"));
    let watched = watch();
    assert_eq!(watched["historyLength"], 2);
    assert!(watched["diff"]["removedBlocks"].to_string().contains("noon"));
    let verdict = released.call("occam_verify", json!({ "receipt": watched["history"], "mode": "history" }));
    assert_eq!(verdict["verified"], true);
}
