//! Every tool, through MCP and `occamflow call`.

use std::time::Duration;

use serde_json::{Value, json};

use super::{CLAIM, QUESTION, Trial};
use crate::rig::Server;

pub(super) async fn run(trial: &Trial<'_>) {
    let Trial { product, server, .. } = trial;
    let tools = server.client.list_tools().await.unwrap();
    for tool in tools.iter().filter_map(|tool| tool["name"].as_str()) {
        let (arguments, pages) = workload(tool, trial).await;
        let over_mcp = trial.over_mcp(async || drop(finish(server, tool, &arguments).await)).await;
        let as_command = trial.as_command(async || drop(product.call(tool, &arguments).await)).await;
        trial.report(&format!("{tool}, MCP"), over_mcp, trial.read.over_mcp(pages));
        trial.report(&format!("{tool}, command"), as_command, trial.read.as_command(pages));
    }
}

/// A tool's arguments, and how many pages they involve.
async fn workload(tool: &str, Trial { server, inputs, .. }: &Trial<'_>) -> (Value, usize) {
    let super::Inputs { urls, index, shop, .. } = inputs;
    let url = &urls[0];
    let all = urls.len();
    let playbook = json!({"schema_version": "1.0", "id": "shop", "hosts": ["127.0.0.2"], "extract": {"contentSelectors": ["main"]}});
    let saving = json!({"url": shop, "playbook_json": playbook.to_string()});
    match tool.trim_start_matches("occam_") {
        "transcode" | "probe" | "map" | "watch" => (json!({"url": url}), 1),
        "digest" => (json!({"urls": urls, "focus_query": QUESTION}), all),
        "crosscheck" | "dataset_export" | "batch_submit" => (json!({"urls": urls}), all),
        "crawl" => (json!({"url": index, "max_depth": 1, "focus_query": QUESTION}), all),
        "ask" => (json!({"url": index, "focus_query": QUESTION}), all),
        "browse" => (json!({"url": index, "actions": ["click survey 0"]}), 2),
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
