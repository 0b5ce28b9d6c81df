//! What a receipt adds to a read, on the pages around the median size.

use harness::{Route, Site};
use serde_json::{Value, json};

use crate::rig::{Bench, Server, median};

const PAGES: usize = 15;
/// The two sides of a ratio take turns this often, so that a busy moment hits both.
const TURNS: usize = 12;
const CALLS: usize = 5;

/// A read that stops at its Markdown, and the same with a receipt.
fn spec(last: &str) -> String {
    let receipt = "[nodes.hashed]\nop = 'hash'\nfrom = 'fitted'\n[nodes.signed]\nop = 'sign'\nfrom = 'hashed'\n";
    let receipt = if last == "signed" { receipt } else { "" };
    format!(
        "[tool]\nname = '{last}'\ndescription = 'A read.'\n[nodes.fitted]\nuse = 'read_shaped'\n{receipt}[reply]\nfrom = '{last}'\n"
    )
}

pub async fn run(bench: &Bench) {
    let specs = tempfile::tempdir().unwrap();
    for last in ["fitted", "signed"] {
        std::fs::write(specs.path().join(format!("{last}.toml")), spec(last)).unwrap();
    }
    let product = bench.product(&[("OCCAM_SPECS_DIR", specs.path().to_str().unwrap())]);
    let server = product.serve().await;
    let site = Site::start(1).await.unwrap();
    let pages = bench.pages(200);
    let mut signing = Vec::new();
    for page in pages.iter().skip(pages.len().saturating_sub(PAGES) / 2).take(PAGES) {
        let url = site.put("/page", Route::new("text/html", page.clone()));
        let read = json!({"url": url, "backend_policy": "http"});
        let rows = server.call("occam_dataset_export", json!({"urls": [url], "backend_policy": "http"})).await;
        if rows["status"] != "complete" {
            continue;
        }
        signing.push(1.0 - ratio(&server, ("fitted", &read), ("signed", &read)).await);
    }
    bench.ratio("hashing and signing, as a share of a read", median(signing), ..0.05);
}

/// The CPU time of one call over that of another.
async fn ratio(server: &Server, over: (&str, &Value), under: (&str, &Value)) -> f64 {
    let cost = async |(tool, arguments): (&str, &Value)| {
        server.cost(CALLS, async || drop(server.call(tool, arguments.clone()).await)).await.cpu_ms
    };
    let mut ratios = Vec::new();
    for _ in 0..TURNS {
        ratios.push(cost(over).await / cost(under).await);
    }
    median(ratios)
}
