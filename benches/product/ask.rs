//! A site's index: the first answer, a settled question, a refresh, and a site of ten times the size.
//!
//! `--pages` is a site's folder here, with an `index.html`. The questions are about Python's manual.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::http::{HeaderValue, StatusCode, header};
use harness::{Route, Site};
use serde_json::{Value, json};

use crate::rig::{Bench, Cost, Product, Server, article};

const KEYWORDS: [&str; 5] = ["lru_cache", "task_done", "shutil.copytree", "setrecursionlimit", "TopologicalSorter"];
const QUESTIONS: [&str; 5] = [
    "how do I wait until all my threads have finished?",
    "what happens to a file when the program crashes before closing it?",
    "how can I see which lines of my code are slow?",
    "is there a way to round money without floating point mistakes?",
    "how do I keep a password from showing while it is typed?",
];
const COPIES: usize = 10;
const DIMENSIONS: u64 = 384;

/// Each page's path and HTML.
type Pages = Vec<(String, String)>;

pub async fn run(bench: &Bench) {
    let pages = bench.pages_folder().filter(|folder| folder.join("index.html").exists()).map_or_else(generated, load);
    let site = Site::start(1).await.unwrap();
    pages.iter().for_each(|(path, html)| put(&site, &format!("/one/{path}"), html.clone()));
    let url = site.url("/one/index.html");
    words(bench, &site, &url).await;

    let product = bench.product(&[("HF_HUB_OFFLINE", "1")]);
    let server = product.serve().await;
    let started = Instant::now();
    let first = ask(&server, &url, "how to read a file", json!({})).await;
    assert!(first["items"][0].is_object(), "no first answer: {first}");
    bench.figure(
        "first answer",
        format!("{:.1} s, from {} pages", started.elapsed().as_secs_f64(), first["index"]["pages"]),
    );
    bench.ratio("first answer / 5 s", started.elapsed().as_secs_f64() / 5.0, ..=1.0);
    settle(&server, &url).await;
    bench.figure("words and embeddings", format!("{:.0} s CPU", server.cpu().as_secs_f64()));
    let [by_words, by_meaning] = questions(&server, &url).await;
    bench.figure("a settled question, by keywords", by_words);
    bench.ratio("the same / 50 ms", by_words.wall_ms / 50.0, ..=1.0);
    bench.figure("a settled question, by meaning", by_meaning);
    bench.ratio("the same / 1 s", by_meaning.wall_ms / 1000.0, ..=1.0);
    bench.figure("peak memory", format!("{:.0} MB", server.peak_memory_mb()));
    bench.ratio("the same / 500 MB", server.peak_memory_mb() / 500.0, ..=1.0);

    let [large_by_words, large_by_meaning] = large(bench, &site, &pages, &product, &url).await;
    bench.figure("ten times the pages, by keywords", large_by_words);
    bench.ratio("the same / the usual size, CPU", large_by_words.cpu_ms / by_words.cpu_ms, ..=3.0);
    bench.figure("ten times the pages, by meaning", large_by_meaning);
    bench.ratio("the same / the usual size, CPU", large_by_meaning.cpu_ms / by_meaning.cpu_ms, ..=3.0);
}

/// The index of words alone, and its refresh after one page has changed.
async fn words(bench: &Bench, site: &Site, url: &str) {
    let product = bench.product(&[("OCCAM_MODELS", "off")]);
    let server = product.serve().await;
    put(site, "/one/notes.html", article("walruses", 20));
    settle(&server, url).await;
    let pages = settle(&server, &site.url("/one/notes.html")).await;
    let built = server.cpu();
    bench.figure(&format!("word index of {pages} pages"), format!("{:.2} s CPU", built.as_secs_f64()));

    put(site, "/one/notes.html", article("narwhals", 20));
    let reply = ask(&server, url, "narwhals", json!({ "max_age_s": 0 })).await;
    assert!(reply["index"]["pending"] == 0 && reply["items"][0].is_object(), "the refresh did not end: {reply}");
    let refreshed = server.cpu() - built;
    bench.figure("refresh after one page changed", format!("{:.2} s CPU", refreshed.as_secs_f64()));
    bench.ratio("refresh / build, CPU", refreshed.as_secs_f64() / built.as_secs_f64(), ..=0.05);
}

/// Copies of the site, whose paragraphs differ. Their vectors are random, which costs a search the same.
async fn large(bench: &Bench, site: &Site, pages: &Pages, small: &Product, small_url: &str) -> [Cost; 2] {
    let mut front = article("all copies", 1);
    for copy in 0..COPIES {
        front += &format!("<a href={copy}/index.html>Copy {copy}</a>");
        for (path, html) in pages {
            put(site, &format!("/ten/{copy}/{path}"), html.replace("<p>", &format!("<p>Copy{copy} ")));
        }
    }
    put(site, "/ten/", front);
    let url = site.url("/ten/");
    let product = bench.product(&[("HF_HUB_OFFLINE", "1")]);
    let mut add = product.command(&["index", "add", &url, "--max-pages", "100000"]);
    assert!(add.env("OCCAM_MODELS", "off").status().await.unwrap().success());

    let open = |product: &Product, root: &str| {
        index::Shelf::new(product.folder.path().join("indexes"), u64::MAX).open(&root.parse().unwrap()).unwrap()
    };
    let model = open(small, small_url.trim_end_matches("index.html")).model().unwrap().expect("the models are at hand");
    let index = open(&product, &url);
    index.use_model(&model).unwrap();
    while let Some(passages) = index.unembedded(u32::MAX).unwrap() {
        let vectors: Vec<_> = passages.texts.iter().map(|text| random_vector(text)).collect();
        index.add_vectors(&passages, &vectors).unwrap();
    }
    drop(index);
    questions(&product.serve().await, &url).await
}

async fn questions(server: &Server, url: &str) -> [Cost; 2] {
    let mut costs = Vec::new();
    for questions in [KEYWORDS, QUESTIONS] {
        let mut next = questions.iter().cycle();
        let round = async || drop(ask(server, url, next.next().unwrap(), json!({})).await);
        costs.push(server.cost(questions.len(), round).await);
    }
    [costs[0], costs[1]]
}

async fn ask(server: &Server, url: &str, question: &str, mut arguments: Value) -> Value {
    arguments["url"] = url.into();
    arguments["focus_query"] = question.into();
    arguments["max_tokens"] = 1500.into();
    server.call("occam_ask", arguments).await
}

/// Gives the number of pages.
async fn settle(server: &Server, url: &str) -> Value {
    loop {
        let mut reply = ask(server, url, "qzx_qzx", json!({})).await;
        if reply["index"]["pending"] == 0 {
            return reply["index"]["pages"].take();
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}

/// With an `ETag`, to which it answers 304.
fn put(site: &Site, path: &str, html: String) {
    let tag = HeaderValue::from_str(&format!("\"{}\"", hash(&html))).unwrap();
    let mut page = Route::html(html);
    page.headers.insert(header::ETAG, tag.clone());
    let is_same = move |request: &harness::Request| request.headers.get(header::IF_NONE_MATCH) == Some(&tag);
    let same = Route { status: StatusCode::NOT_MODIFIED, applies: Some(Arc::new(is_same)), ..Route::default() };
    site.put_all(path, vec![same, page]);
}

fn load(root: &Path) -> Pages {
    let mut pages = Vec::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "html") {
                let name = path.strip_prefix(root).unwrap().to_string_lossy().into_owned();
                pages.push((name, fs::read_to_string(&path).unwrap()));
            }
        }
    }
    pages
}

fn generated() -> Pages {
    let page =
        |n: usize| (format!("{n}.html"), article(&format!("reading file {n} with {}", KEYWORDS[n % 5]), 2 + n % 9));
    let mut pages: Pages = (0..100).map(page).collect();
    let links: String = pages.iter().map(|(path, _)| format!("<a href={path}>{path}</a>")).collect();
    pages.push(("index.html".into(), article("the manual", 1) + &links));
    pages
}

fn random_vector(text: &str) -> Vec<f32> {
    let seed = hash(text);
    (0..DIMENSIONS).map(|dimension| f32::from(hash((seed, dimension)) as i16)).collect()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
