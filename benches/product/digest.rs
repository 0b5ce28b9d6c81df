//! A digest waits for its slowest source, not for their sum.

use std::time::Duration;

use harness::{Route, Site};
use serde_json::json;

use crate::rig::{Bench, article};

const SOURCES: u8 = 8;

pub async fn run(bench: &Bench) {
    let mut sites = Vec::new();
    let mut urls = Vec::new();
    for host in 1..=SOURCES {
        let site = Site::start(host).await.unwrap();
        urls.push(
            site.put("/page", Route::html(article(&format!("survey {host}"), 20)).delayed(Duration::from_millis(200))),
        );
        sites.push(site);
    }
    let product = bench.product(&[]);
    let server = product.serve().await;
    let one = server.cost(7, async || drop(server.call("occam_transcode", json!({"url": urls[0]})).await)).await;
    let arguments = json!({"urls": urls, "focus_query": "bilge pump"});
    let digest =
        async || assert_eq!(server.call("occam_digest", arguments.clone()).await["stats"]["succeeded"], SOURCES);
    let all = server.cost(7, digest).await;
    bench.figure("one source that takes 200 ms", one);
    bench.figure("digest of 8 such sources", all);
    bench.ratio("digest / one read, wall", all.wall_ms / one.wall_ms, ..=1.3);
}
