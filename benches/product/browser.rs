//! A warm browser read beside Playwright's, and memory over many reads, on a React page that fetches its data.
//!
//! Needs Chromium on PATH, and `npm install && npm run build` in `benches/browser`.

use std::{
    env, fs,
    path::Path,
    process::Stdio,
    time::{Duration, Instant},
};

use harness::{Route, Site};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Command,
};

use crate::rig::{Bench, median};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/browser");
const LAST_ENTRY: &str = "On day 39";
const ROUNDS: usize = 20;

pub async fn run(bench: &Bench) {
    let site = Site::start(1).await.unwrap();
    let url = serve_app(&site);
    let folders = env::var_os("PATH").unwrap();
    let chromium = env::split_paths(&folders).map(|folder| folder.join("chromium")).find(|path| path.exists());
    let chromium = chromium.expect("chromium is on PATH");

    let product = bench.product(&[("OCCAM_BROWSER_EXECUTABLE_PATH", chromium.to_str().unwrap())]);
    let server = product.serve().await;
    // Default arguments, so the time includes the HTTP rung, extraction and the receipt.
    let mut ours = async || {
        let reply = server.call("occam_transcode", json!({ "url": url })).await;
        assert!(reply["markdown"].as_str().unwrap().contains(LAST_ENTRY));
    };

    let mut node = Command::new("node");
    node.arg("playwright.mjs").arg(&chromium).current_dir(FOLDER).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut node = node.spawn().expect("Node.js is installed");
    let mut urls = node.stdin.take().unwrap();
    let mut pages = BufReader::new(node.stdout.take().unwrap()).lines();
    // On a busy machine `networkidle` can come before the data does. Such a read still counts for Playwright.
    let mut incomplete = 0;
    let mut theirs = async || {
        urls.write_all(format!("{url}\n").as_bytes()).await.unwrap();
        incomplete += usize::from(!pages.next_line().await.unwrap().expect("Playwright answers").contains(LAST_ENTRY));
    };

    // Between reads each side finishes its housekeeping; back to back, the next read waits for it.
    for (name, pause) in [("a second apart", Duration::from_secs(1)), ("back to back", Duration::ZERO)] {
        let ours = median_ms(&mut ours, pause).await;
        let theirs = median_ms(&mut theirs, pause).await;
        bench.figure(&format!("warm read, {name}"), format!("{ours:>9.0} ms, Playwright {theirs:.0} ms"));
        bench.ratio(&format!("Playwright's time over ours, {name}"), theirs / ours, 2.0..);
    }
    bench.figure("Playwright reads that lacked the data", format!("{incomplete:>9}"));
    drop(urls);
    node.wait().await.unwrap();

    let mut memory = Vec::new();
    for _ in 0..3 {
        for _ in 0..100 {
            ours().await;
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
        memory.push(resident_mb(server.client.process_id().unwrap()).await);
    }
    bench.figure("server and Chromium after 100, 200 and 300 reads", format!("{memory:.0?} MB"));
    bench.ratio("memory after 300 reads over that after 100", memory[2] / memory[0], ..=1.1);
}

fn serve_app(site: &Site) -> String {
    let built = Path::new(FOLDER).join("dist");
    for file in fs::read_dir(built.join("assets")).expect("`npm run build` has run in benches/browser").flatten() {
        let script = Route::new("text/javascript", fs::read(file.path()).unwrap());
        site.put(&format!("/assets/{}", file.file_name().display()), script);
    }
    let entries: Vec<_> =
        (0..40).map(|day| format!("On day {day} the crew read the gauges and noted the tide.")).collect();
    let entries = Route::new("application/json", json!(entries).to_string());
    site.put("/entries.json", entries.delayed(Duration::from_millis(50)));
    site.put("/", Route::html(fs::read(built.join("index.html")).unwrap()))
}

async fn median_ms(read: &mut impl AsyncFnMut(), pause: Duration) -> f64 {
    read().await;
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        tokio::time::sleep(pause).await;
        let started = Instant::now();
        read().await;
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    median(times)
}

/// Of a process and its descendants. Memory pages that they share are counted for each.
async fn resident_mb(root: u32) -> f64 {
    let listing = Command::new("ps").args(["-A", "-o", "pid=,ppid=,rss="]).output().await.unwrap().stdout;
    let numbers: Vec<u32> = String::from_utf8_lossy(&listing).split_whitespace().flat_map(str::parse).collect();
    let (processes, _) = numbers.as_chunks::<3>();
    let parent = |id: &u32| processes.iter().find(|[own, ..]| own == id).map(|[_, parent, _]| *parent);
    let is_ours = |id: u32| std::iter::successors(Some(id), parent).take(10).any(|id| id == root);
    processes.iter().filter(|[id, ..]| is_ours(*id)).map(|[.., kilobytes]| f64::from(*kilobytes) / 1024.0).sum()
}
