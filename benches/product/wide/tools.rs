//! Every tool, through MCP and the command line, on a small and a large input.
//!
//! Each cost is also given in plain reads of the pages that the call involves, which shows where to look first.

use std::time::Duration;

use harness::{Route, Site};
use serde_json::{Value, json};

use crate::rig::{Bench, Cost, Server, article};

const MCP_ROUNDS: usize = 15;
const COMMAND_ROUNDS: usize = 5;
const QUESTION: &str = "how did the bilge pump behave";
const CLAIM: &str = "Entry 1 on survey 0 records how the bilge pump behaved that morning";

#[derive(Clone, Copy)]
struct Size {
    name: &'static str,
    /// About 1 KB each.
    sections: usize,
    /// For the tools that take several.
    pages: usize,
}

const SIZES: [Size; 2] =
    [Size { name: "small", sections: 5, pages: 2 }, Size { name: "large", sections: 300, pages: 8 }];

pub async fn run(bench: &Bench) {
    let mut in_reads = Vec::new();
    for size in SIZES {
        let inputs = publish(size).await;
        let product = bench.product(&[("OCCAM_SEARCH_PROVIDER", "searxng"), ("OCCAM_SEARCH_URL", &inputs.engine)]);
        let server = product.serve().await;
        let mut tools = server.client.list_tools().await.unwrap();
        // The read goes first, as the unit.
        tools.sort_by_key(|tool| tool["name"] != "occam_transcode");

        let mut unit = None;
        for tool in tools.iter().filter_map(|tool| tool["name"].as_str()) {
            let (arguments, pages) = workload(tool, &server, &inputs).await;
            let over_mcp = server.cost(MCP_ROUNDS, async || drop(finish(&server, tool, &arguments).await)).await;
            let as_command = product.cost(COMMAND_ROUNDS, async || drop(product.call(tool, &arguments).await)).await;
            let read: [Cost; 2] = *unit.get_or_insert([over_mcp, as_command]);
            // A command starts once, however many pages it reads.
            let more_pages = (pages - 1) as f64 * read[0].cpu_ms;
            for (way, cost, read) in [("MCP", over_mcp, read[0]), ("command", as_command, read[1])] {
                let (name, reads) = (format!("{tool}, {}, {way}", size.name), cost.cpu_ms / (read.cpu_ms + more_pages));
                bench.figure(&name, format!("{cost} {reads:>6.2}x its reads"));
                in_reads.push((name, reads));
            }
        }
        bench.figure(&format!("peak memory, {}", size.name), format!("{:>9.0} MB\n", server.peak_memory_mb()));
    }
    in_reads.sort_by(|a, b| b.1.total_cmp(&a.1));
    for (name, reads) in &in_reads[..3] {
        bench.figure(&format!("worst: {name}"), format!("{reads:>9.2}x its reads"));
    }
}

struct Inputs {
    urls: Vec<String>,
    /// A page that links to all of `urls`.
    index: String,
    /// A search engine that finds them.
    engine: String,
    /// A page on a host of its own, so that its playbook changes no other tool's reads.
    shop: String,
    _sites: [Site; 2],
}

async fn publish(size: Size) -> Inputs {
    let (site, other) = (Site::start(1).await.unwrap(), Site::start(2).await.unwrap());
    let page = |n: usize| Route::html(article(&format!("survey {n}"), size.sections));
    let urls: Vec<_> = (0..size.pages).map(|n| site.put(&format!("/survey/{n}"), page(n))).collect();
    let links: String =
        urls.iter().map(|url| format!("<p>The crew's notes are in <a href={url}>a survey</a>.</p>")).collect();
    let index = site.put("/", Route::html(format!("<main><h1>Surveys of the season</h1>{links}</main>")));
    let results: Value = urls.iter().map(|url| json!({"url": url, "title": "A survey", "content": CLAIM})).collect();
    site.put("/search", Route::new("application/json", json!({"results": results}).to_string()));
    Inputs { urls, index, engine: site.url(""), shop: other.put("/", page(0)), _sites: [site, other] }
}

/// A tool's arguments, and how many pages they involve.
async fn workload(tool: &str, server: &Server, inputs: &Inputs) -> (Value, usize) {
    let Inputs { urls, index, shop, .. } = inputs;
    let (url, all) = (&urls[0], urls.len());
    let playbook = json!({"schema_version": "1.0", "id": "shop", "hosts": ["127.0.0.2"], "extract": {"contentSelectors": ["main"]}});
    let saving = json!({"url": shop, "playbook_json": playbook.to_string()});
    match tool.trim_start_matches("occam_") {
        "transcode" | "probe" | "map" | "watch" => (json!({"url": url}), 1),
        "digest" => (json!({"urls": urls, "focus_query": QUESTION}), all),
        "crosscheck" | "dataset_export" | "batch_submit" => (json!({"urls": urls}), all),
        "crawl" => (json!({"url": index, "max_depth": 1, "focus_query": QUESTION}), all),
        "search" => (json!({"query": QUESTION}), 1),
        "client_capabilities" => (json!({"clear": true}), 1),
        "failure_atlas" => (json!({}), 1),
        "claim_check" => (json!({"url": url, "claim": CLAIM}), 1),
        "attest" => (
            json!({"claims": urls.iter().map(|url| json!({"claim": CLAIM, "sourceUrl": url})).collect::<Value>()}),
            all,
        ),
        "verify" => {
            let read = server.call("occam_transcode", json!({"url": url, "max_tokens": 2_000_000})).await;
            (json!({"receipt": read["receipt"], "markdown": read["markdown"]}), 1)
        }
        "extract_knowledge" => {
            (json!({"url": url, "schema": {"last": {"selector": "p:last-child", "attr": "text"}}}), 1)
        }
        "playbook_lint" => (json!({"playbook_json": playbook.to_string()}), 1),
        "playbook_heal" => (json!({"url": url, "failure_reason": "thin_extract"}), 1),
        "playbook_save" => (saving, 1),
        "playbook_resolve" => {
            server.call("occam_playbook_save", saving).await;
            (json!({"url": shop}), 1)
        }
        "batch_status" | "batch_results" => {
            (json!({"job_id": finish(server, "occam_batch_submit", &json!({"urls": urls})).await}), 1)
        }
        _ => panic!("{tool} needs a workload here"),
    }
}

/// Calls a tool. If that starts a job, waits for its end and gives its id.
async fn finish(server: &Server, tool: &str, arguments: &Value) -> Value {
    let mut reply = server.call(tool, arguments.clone()).await;
    let job = reply["jobId"].clone();
    while reply["state"] == "queued" || reply["state"] == "running" {
        tokio::time::sleep(Duration::from_millis(10)).await;
        reply = server.call("occam_batch_status", json!({"job_id": job})).await;
    }
    job
}
