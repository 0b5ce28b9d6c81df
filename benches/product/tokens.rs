//! What an answer costs the model that reads it, beside the raw HTML and mcp-server-fetch.

use std::{collections::HashMap, env};

use doc::tokens;
use harness::{Client, Route, Site};
use serde_json::json;
use tokio::process::Command;

use crate::{
    questions::holds,
    rig::{Bench, median, read_rows, text, wcxb_page},
};

/// What mcp-server-fetch gives at a time, in characters, unless told otherwise.
const FETCH_PAGE_CHARS: usize = 5000;

struct Page {
    url: String,
    html_tokens: usize,
    /// mcp-server-fetch's replies, from the top of the page to its end.
    fetched: Vec<String>,
}

pub async fn run(bench: &Bench) {
    let (Some(data), Some(peer)) = (bench.data(), env::var_os("BENCH_FETCH_SERVER")) else {
        return bench
            .figure("tokens", "skipped: it needs --data, and the path of mcp-server-fetch in BENCH_FETCH_SERVER");
    };
    let site = Site::start(1).await.unwrap();
    let product = bench.product(&[]);
    let server = product.serve().await;
    let mut command = Command::new(peer);
    // Without Node.js on its PATH, it uses its pure-Python extractor, which is faster.
    command.args(["--ignore-robots-txt", "--allow-private-ips"]).env("PATH", product.folder.path());
    let peer = Client::start(command).await.unwrap();

    let mut pages = HashMap::new();
    let mut found_by_us = 0;
    let mut found_by_peer = 0;
    let mut costs = [Vec::new(), Vec::new(), Vec::new()];
    for row in read_rows(&data.join("questions/pages.jsonl")) {
        let name = text(&row["page"]).to_owned();
        if !pages.contains_key(&name) {
            let html = wcxb_page(data, &name);
            let html_tokens = tokens::count(&String::from_utf8_lossy(&html));
            let url = site.put(&format!("/{name}"), Route::html(html));
            pages.insert(name.clone(), Page { fetched: fetch_all(&peer, &url).await, url, html_tokens });
        }
        let page = &pages[&name];
        let answer = text(&row["answer"]);

        let arguments =
            json!({"url": page.url, "backend_policy": "http", "focus_query": row["question"], "max_tokens": 512});
        let reply = server.client.call("occam_transcode", arguments).await.unwrap().value();
        let ours = holds(reply["markdown"].as_str().unwrap_or_default(), answer).then(|| tokens::count_json(&reply));
        let theirs = tokens_until_answer(&page.fetched, answer);
        found_by_us += usize::from(ours.is_some());
        found_by_peer += usize::from(theirs.is_some());
        if let (Some(ours), Some(theirs)) = (ours, theirs) {
            for (list, cost) in costs.iter_mut().zip([ours, theirs, page.html_tokens]) {
                list.push(cost as f64);
            }
        }
    }
    bench.figure("answers in one reply of 512 tokens", found_by_us);
    bench.figure("answers anywhere in mcp-server-fetch's replies", found_by_peer);
    bench.figure("answers in both", costs[0].len());
    for (name, list) in ["our whole reply", "mcp-server-fetch, up to the answer", "the raw HTML"].iter().zip(costs) {
        let mean = list.iter().sum::<f64>() / list.len() as f64;
        bench.figure(&format!("tokens of {name}"), format!("median {:.0}, mean {mean:.0}", median(list)));
    }
}

async fn fetch_all(peer: &Client, url: &str) -> Vec<String> {
    let mut replies = Vec::new();
    loop {
        let arguments = json!({"url": url, "start_index": replies.len() * FETCH_PAGE_CHARS});
        let reply = peer.call("fetch", arguments).await.unwrap().value();
        let reply = reply["text"].as_str().unwrap_or_default().to_owned();
        let goes_on = reply.contains("start_index of");
        replies.push(reply);
        if !goes_on {
            return replies;
        }
    }
}

/// A model reads on until it has the answer.
fn tokens_until_answer(replies: &[String], answer: &str) -> Option<usize> {
    let last = replies.iter().position(|reply| holds(reply, answer))?;
    Some(replies[..=last].iter().map(|reply| tokens::count(reply)).sum())
}
