//! How right occam_attest's `supported` is on labelled claims, and what 50 claims cost. docs/claims.md has the data's layout.

use std::{collections::BTreeMap, path::Path, time::Instant};

use harness::{Route, Site};
use serde_json::{Value, json};

use crate::rig::{Bench, Server, escaped, read_rows, text, wcxb_page};

const DEFAULT_DEADLINE_S: f64 = 50.0;
const MAX_CLAIMS: usize = 50;

struct Labelled {
    claim: String,
    page: Vec<u8>,
    is_true: bool,
}

pub async fn run(bench: &Bench) {
    let Some(data) = bench.data() else {
        return bench.figure("claims", "skipped: it needs --data");
    };
    let product = bench.product(&[]);
    let server = product.serve().await;
    let site = Site::start(1).await.unwrap();

    let report = labelled(&data.join("questions/claims.jsonl"), |row| wcxb_page(data, text(&row["page"])));
    let claims = report.iter().take(MAX_CLAIMS).enumerate().map(|(number, row)| put(&site, number, row));
    let started = Instant::now();
    let reply =
        server.call("occam_attest", json!({"claims": claims.collect::<Value>(), "backend_policy": "http"})).await;
    let seconds = started.elapsed().as_secs_f64();
    bench.figure("50 claims on 50 pages, in a new process", format!("{seconds:.1} s, {:.1?} CPU", server.cpu()));
    bench.figure("  of which unknown", &reply["unknown"]);
    bench.figure("  peak memory", format!("{:.0} MB", server.peak_memory_mb()));
    bench.ratio("  as a share of the default deadline", seconds / DEFAULT_DEADLINE_S, ..0.9);

    let cited = labelled(&data.join("wice/claims.jsonl.gz"), |row| {
        let lines = row["evidence"].as_array().unwrap().iter();
        let lines: Vec<_> =
            lines.map(|line| text(line).trim_start_matches("(meta data) ").trim_start_matches(['#', ' '])).collect();
        page(lines[0].trim_start_matches("TITLE: "), &lines[1..])
    });
    let minimal_pairs = labelled(&data.join("fever/claims.jsonl"), |row| {
        let filler = "This entry records what the crew saw that morning, and which stations still had to be looked at.";
        page("Notes", &[filler, text(&row["evidence"])])
    });
    for (name, rows, [precision, recall]) in [
        ("a report's sentences", report, [0.97, 0.8]),
        ("WiCE", cited, [0.85, 0.25]),
        ("Symmetric FEVER", minimal_pairs, [0.95, 0.55]),
    ] {
        let before = server.cpu();
        let counts = count(&server, &site, &rows).await;
        let of = |is_true, status: &str| counts.get(&(is_true, status.to_owned())).copied().unwrap_or_default();
        let right = of(true, "supported");
        let all_true = rows.iter().filter(|row| row.is_true).count() as f64;
        bench.ratio(&format!("{name}: precision"), right / (right + of(false, "supported")), precision..);
        bench.ratio(&format!("{name}: recall"), right / all_true, recall..);
        bench.figure("  true claims called contradicted", format!("{} of {all_true}", of(true, "contradicted")));
        bench.figure("  CPU a claim", format!("{:.0?}", (server.cpu() - before) / rows.len() as u32));
    }
}

/// How many true and false claims get each status.
async fn count(server: &Server, site: &Site, rows: &[Labelled]) -> BTreeMap<(bool, String), f64> {
    let mut counts = BTreeMap::new();
    for row in rows {
        let reply = server.call("occam_attest", json!({"claims": [put(site, 0, row)], "backend_policy": "http"})).await;
        *counts.entry((row.is_true, text(&reply["perClaim"][0]["status"]).to_owned())).or_default() += 1.0;
    }
    counts
}

fn put(site: &Site, number: usize, row: &Labelled) -> Value {
    json!({"claim": row.claim, "sourceUrl": site.put(&format!("/{number}"), Route::new("text/html", row.page.clone()))})
}

fn labelled(file: &Path, page: impl Fn(&Value) -> Vec<u8>) -> Vec<Labelled> {
    let label = |row: Value| Labelled {
        claim: text(&row["claim"]).to_owned(),
        page: page(&row),
        is_true: ["supported", "SUPPORTS"].contains(&text(&row["label"])),
    };
    read_rows(file).into_iter().map(label).collect()
}

fn page(title: &str, paragraphs: &[&str]) -> Vec<u8> {
    let title = escaped(title);
    let body: String = paragraphs.iter().map(|text| format!("<p>{}</p>", escaped(text))).collect();
    format!("<!doctype html><meta charset=utf-8><title>{title}</title><main><article><h1>{title}</h1>{body}</article></main>").into_bytes()
}
