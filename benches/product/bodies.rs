//! Each kind of body and of heavy markup, and the playbook tools: the cost of a call, and how it grows with the input.

use harness::{Route, Site};
use serde_json::json;

use crate::rig::{
    Bench,
    bodies::{BODIES, body},
};

pub async fn run(bench: &Bench) {
    let site = Site::start(1).await.unwrap();
    let product = bench.product(&[]);
    let server = product.serve().await;
    let cost = async |tool, arguments: serde_json::Value| {
        server.cost(5, async || drop(server.call(tool, arguments.clone()).await)).await
    };

    for (name, content_type, parts) in BODIES {
        let mut cpu = Vec::new();
        for count in [1_000, 10_000] {
            let url = site.put("/body", Route::new(content_type, body(parts, count)));
            let read = cost("occam_transcode", json!({"url": url, "max_tokens": 2_000_000})).await;
            cpu.push(read.cpu_ms);
            bench.figure(&format!("{name}, {count} items"), read);
        }
        bench.ratio(&format!("{name}, CPU at ten times the size"), cpu[1] / cpu[0], ..=15.0);
    }

    let pages = bench.pages(100);
    let url = site.put("/page", Route::html(pages[pages.len() / 2].clone()));
    let playbook = json!({"schema_version": "1.0", "id": "bench", "hosts": ["127.0.0.1"], "extract": {"contentSelectors": ["main", "body"]}});
    for (name, tool, arguments) in [
        ("read without a playbook", "occam_transcode", json!({"url": url})),
        ("heal", "occam_playbook_heal", json!({"url": url, "failure_reason": "thin_extract"})),
        (
            "extract_knowledge",
            "occam_extract_knowledge",
            json!({"url": url, "schema": {"title": "h1", "lead": "h1 ~ p"}}),
        ),
        ("lint", "occam_playbook_lint", json!({"playbook_json": playbook})),
        ("save", "occam_playbook_save", json!({"url": url, "playbook_json": playbook})),
        ("resolve", "occam_playbook_resolve", json!({"url": url})),
        ("read with a playbook", "occam_transcode", json!({"url": url})),
    ] {
        bench.figure(&format!("median page, {name}"), cost(tool, arguments).await);
    }
}
