//! Every tool, format and command, through MCP and the command line, on a small and a large input.
//!
//! Each cost is also given in plain reads of as much text, which shows where to look first. The models are off, since
//! they would hide all else: `focus`, `claims` and `ask` time them.

mod commands;
mod formats;
mod tools;

use std::cell::RefCell;

use harness::{Route, Site};
use serde_json::{Value, json};

use crate::rig::{Bench, Cost, Product, Server, article};

const MCP_ROUNDS: usize = 10;
const COMMAND_ROUNDS: usize = 3;
const WORST_LISTED: usize = 6;
const QUESTION: &str = "how did the bilge pump behave";
const CLAIM: &str = "Entry 1 on survey 0 records how the bilge pump behaved that morning";

#[derive(Clone, Copy)]
struct Size {
    name: &'static str,
    /// Of a page, about 1 KB each.
    sections: usize,
    /// For what takes several.
    pages: usize,
    /// The rows, records or paragraphs of a file.
    items: usize,
}

const SIZES: [Size; 2] = [
    Size { name: "small", sections: 5, pages: 2, items: 50 },
    Size { name: "large", sections: 300, pages: 8, items: 5000 },
];

pub async fn run(bench: &Bench) {
    let mut in_reads = Vec::new();
    for size in SIZES {
        let trial = Trial::new(bench, size).await;
        tools::run(&trial).await;
        formats::run(&trial).await;
        commands::run(&trial).await;
        bench.figure(&format!("peak memory, {}", size.name), format!("{:>9.0} MB\n", trial.server.peak_memory_mb()));
        in_reads.extend(trial.in_reads.take());
    }
    in_reads.sort_by(|a, b| b.1.total_cmp(&a.1));
    for (name, reads) in &in_reads[..WORST_LISTED] {
        bench.figure(&format!("worst: {name}"), format!("{reads:>9.2}x its reads"));
    }
}

/// The product and its inputs at one size.
struct Trial<'a> {
    bench: &'a Bench,
    size: Size,
    inputs: Inputs,
    product: Product,
    server: Server,
    /// Of one of the inputs' pages.
    read: Read,
    in_reads: RefCell<Vec<(String, f64)>>,
}

/// The CPU milliseconds of a plain read.
#[derive(Clone, Copy, Default)]
struct Read {
    over_mcp: f64,
    as_command: f64,
}

impl Read {
    fn over_mcp(self, pages: usize) -> f64 {
        self.over_mcp * pages as f64
    }

    /// A command starts once, however many pages it reads.
    fn as_command(self, pages: usize) -> f64 {
        self.as_command + self.over_mcp(pages - 1)
    }
}

impl<'a> Trial<'a> {
    async fn new(bench: &'a Bench, size: Size) -> Self {
        let inputs = Inputs::publish(size).await;
        let settings =
            [("OCCAM_SEARCH_PROVIDER", "searxng"), ("OCCAM_SEARCH_URL", &inputs.site.url("")), ("OCCAM_MODELS", "off")];
        let product = bench.product(&settings);
        let server = product.serve().await;
        let mut trial =
            Self { bench, size, inputs, product, server, read: Read::default(), in_reads: RefCell::default() };
        let [over_mcp, as_command] = trial.whole_read(&trial.inputs.urls[0]).await;
        trial.read = Read { over_mcp: over_mcp.cpu_ms, as_command: as_command.cpu_ms };
        trial
    }

    /// Over MCP, and as a command.
    async fn whole_read(&self, url: &str) -> [Cost; 2] {
        let arguments = whole(url);
        let over_mcp = self.over_mcp(async || drop(self.server.call("occam_transcode", arguments.clone()).await)).await;
        let as_command = self.as_command(async || drop(self.product.run(&["read", url]).await)).await;
        [over_mcp, as_command]
    }

    async fn over_mcp(&self, round: impl AsyncFnMut()) -> Cost {
        self.server.cost(MCP_ROUNDS, round).await
    }

    async fn as_command(&self, round: impl AsyncFnMut()) -> Cost {
        self.product.cost(COMMAND_ROUNDS, round).await
    }

    fn report(&self, name: &str, cost: Cost, cpu_ms_of_reads: f64) {
        let name = format!("{name}, {}", self.size.name);
        let reads = cost.cpu_ms / cpu_ms_of_reads;
        self.bench.figure(&name, format!("{cost} {reads:>6.2}x its reads"));
        self.in_reads.borrow_mut().push((name, reads));
    }
}

/// The arguments of a read that cuts nothing.
fn whole(url: &str) -> Value {
    json!({"url": url, "max_tokens": 2_000_000})
}

struct Inputs {
    /// It is also a search engine that finds `urls`.
    site: Site,
    urls: Vec<String>,
    /// A page that links to all of `urls`.
    index: String,
    /// A page on a host of its own, so that its playbook changes no other tool's reads.
    shop: String,
    _shop_site: Site,
}

impl Inputs {
    async fn publish(size: Size) -> Self {
        let site = Site::start(1).await.unwrap();
        let page = |n: usize| Route::html(article(&format!("survey {n}"), size.sections));
        let urls: Vec<_> = (0..size.pages).map(|n| site.put(&format!("/survey/{n}"), page(n))).collect();
        let link = |(n, url)| format!("<p>The crew's notes are in <a href={url}>survey {n}</a>.</p>");
        let links: String = urls.iter().enumerate().map(link).collect();
        let index = site.put("/survey/", Route::html(format!("<main><h1>Surveys of the season</h1>{links}</main>")));
        let results: Value =
            urls.iter().map(|url| json!({"url": url, "title": "A survey", "content": CLAIM})).collect();
        site.put("/search", Route::new("application/json", json!({"results": results}).to_string()));

        let shop_site = Site::start(2).await.unwrap();
        let shop = shop_site.put("/", page(0));
        Self { site, urls, index, shop, _shop_site: shop_site }
    }
}
