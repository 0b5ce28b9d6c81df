//! What focus, the cache and paging cost beside a plain read, and how that grows with the page.

use harness::{Route, Site};
use serde_json::{Value, json};

use crate::rig::{Bench, Server, article, median};

const UNCAPPED: usize = 2_000_000;

pub async fn run(bench: &Bench) {
    let site = Site::start(1).await.unwrap();
    // What the models cost is the topic `focus`.
    let product = bench.product(&[("OCCAM_MODELS", "off")]);
    let server = product.serve().await;

    let mut plain = Vec::new();
    let mut focused = Vec::new();
    let mut hits = Vec::new();
    for (number, page) in bench.pages(60).into_iter().enumerate() {
        let url = site.put(&format!("/{number}"), Route::html(page));
        let reply = server.client.call("occam_transcode", arguments(&url, json!({}))).await.unwrap().value();
        let Some(markdown) = reply["markdown"].as_str() else { continue };
        plain.push(cpu_ms(&server, &url, json!({})).await);
        focused.push(cpu_ms(&server, &url, json!({"focus_query": question_on(markdown), "max_tokens": 512})).await);
        hits.push(cpu_ms(&server, &url, json!({"cache_ttl_s": 600})).await);
    }
    let total = |costs: &[f64]| costs.iter().sum::<f64>();
    bench.figure("plain read, mean", format!("{:.2} ms CPU", total(&plain) / plain.len() as f64));
    bench.ratio("focus by words in 512 tokens / plain read, CPU", total(&focused) / total(&plain), ..=1.5);
    bench.ratio("cache hit / live read, median CPU", median(hits) / median(plain), ..0.333);

    let [short, long] = [100, 1000].map(|n| site.put(&format!("/long/{n}"), Route::html(article("tides", n))));
    let focus = json!({"focus_query": "how did the bilge pump behave", "max_tokens": 512});
    let sidecars = json!({"json_blocks": true, "semantic_chunking": true, "toc": true});
    for (name, options) in [("whole", json!({"max_tokens": UNCAPPED})), ("focus", focus), ("sidecars", sidecars)] {
        let growth = cpu_ms(&server, &long, options.clone()).await / cpu_ms(&server, &short, options).await;
        bench.ratio(&format!("ten times the page, {name}, CPU"), growth, ..=12.0);
    }

    let first = cpu_ms(&server, &long, json!({})).await;
    let cursor = server.call("occam_transcode", arguments(&long, json!({}))).await["nextCursor"].clone();
    bench.ratio(
        "next page / first page of 1 MB, CPU",
        cpu_ms(&server, &long, json!({"cursor": cursor})).await / first,
        ..0.5,
    );
}

/// Eight words from the middle of the page.
fn question_on(markdown: &str) -> String {
    let words: Vec<_> = markdown.split(' ').filter(|word| word.chars().all(char::is_alphabetic)).collect();
    words.iter().skip(words.len() / 2).take(8).copied().collect::<Vec<_>>().join(" ")
}

fn arguments(url: &str, mut options: Value) -> Value {
    options["url"] = url.into();
    options["backend_policy"] = "http".into();
    options
}

async fn cpu_ms(server: &Server, url: &str, options: Value) -> f64 {
    let arguments = arguments(url, options);
    server.cost(5, async || drop(server.call("occam_transcode", arguments.clone()).await)).await.cpu_ms
}
