//! How often a focused read keeps the answer, and how far its `complete` can be trusted. docs/focus.md has the data's
//! layout.

use std::{collections::BTreeMap, path::Path};

use doc::{Block, BlockKind};
use harness::{Route, Site};
use serde_json::{Value, json};

use crate::rig::{Bench, Server, escaped, read_file, read_rows, text, wcxb_page};

/// An answer of XQuAD counts as kept only with this many characters of what stands before or after it.
const CONTEXT_CHARS: usize = 12;
/// The multilingual models are slow, so only one in this many questions of XQuAD is asked.
const XQUAD_STEP: usize = 6;

pub async fn run(bench: &Bench) {
    let Some(data) = bench.data() else {
        return bench.figure("questions", "skipped: it needs --data");
    };
    let site = Site::start(1).await.unwrap();
    let product = bench.product(&[]);
    let server = product.serve().await;
    real_pages(bench, data, &site, &server).await;
    xquad(bench, &data.join("xquad"), &site, &server).await;
}

async fn real_pages(bench: &Bench, data: &Path, site: &Site, server: &Server) {
    let mut kept = BTreeMap::<String, Vec<bool>>::new();
    let mut when_complete = Vec::new();
    for row in read_rows(&data.join("questions/pages.jsonl")) {
        let name = text(&row["page"]);
        let page = wcxb_page(data, name);
        let reply = read(server, &site.put(&format!("/{name}"), Route::html(page)), text(&row["question"]), 512).await;
        let is_kept = holds(markdown_of(&reply), text(&row["answer"]));
        for style in ["all", text(&row["style"])] {
            kept.entry(style.to_owned()).or_default().push(is_kept);
        }
        if reply["completeness"]["status"] == "complete" {
            when_complete.push(is_kept);
        }
    }
    for (style, marks) in kept {
        bench.figure(&format!("answers kept in 512 tokens: {style}"), share(&marks));
    }
    bench.figure("answers kept where the reply said complete", share(&when_complete));
}

async fn xquad(bench: &Bench, folder: &Path, site: &Site, server: &Server) {
    let english = Collection::load(folder, "en");
    for language in ["en", "de", "ru", "zh"] {
        let collection = Collection::load(folder, language);
        let url = site.put(&format!("/{language}"), Route::html(collection.page.clone()));
        let mut rounds = vec![(language, &collection)];
        if language != "en" {
            rounds.push(("en", &english));
        }
        for (asked_in, asked) in rounds {
            let mut kept = Vec::new();
            for (question, answers) in asked.questions.iter().zip(&collection.answers).step_by(XQUAD_STEP) {
                let reply = read(server, &url, question, 256).await;
                kept.push(answers.iter().any(|answer| holds(markdown_of(&reply), answer)));
            }
            bench.figure(&format!("XQuAD in 256 tokens: page in {language}, asked in {asked_in}"), share(&kept));
        }
    }
}

/// One language's articles as one page. Every language has the same questions in the same order.
struct Collection {
    page: String,
    questions: Vec<String>,
    /// For each question, its answer with the text before it, and with the text after it.
    answers: Vec<[String; 2]>,
}

impl Collection {
    fn load(folder: &Path, language: &str) -> Self {
        let file: Value = serde_json::from_slice(&read_file(&folder.join(format!("xquad.{language}.json")))).unwrap();
        let page = "<!doctype html><meta charset=utf-8><main><h1>Collected articles</h1>".to_owned();
        let mut collection = Self { page, questions: Vec::new(), answers: Vec::new() };
        for article in list(&file["data"]) {
            collection.page += &format!("<h2>{}</h2>", escaped(&text(&article["title"]).replace('_', " ")));
            for paragraph in list(&article["paragraphs"]) {
                collection.add(paragraph);
            }
        }
        collection
    }

    fn add(&mut self, paragraph: &Value) {
        let context = text(&paragraph["context"]);
        self.page += &format!("<p>{}</p>", escaped(context));
        let span = |start: usize, end: usize| context.chars().take(end).skip(start).collect();
        for question in list(&paragraph["qas"]) {
            let answer = &question["answers"][0];
            let start = answer["answer_start"].as_u64().unwrap() as usize;
            let end = start + text(&answer["text"]).chars().count();
            self.questions.push(text(&question["question"]).to_owned());
            self.answers.push([span(start.saturating_sub(CONTEXT_CHARS), end), span(start, end + CONTEXT_CHARS)]);
        }
    }
}

/// A page that cannot be read counts as an answer lost.
async fn read(server: &Server, url: &str, question: &str, max_tokens: usize) -> Value {
    let arguments = json!({"url": url, "backend_policy": "http", "focus_query": question, "max_tokens": max_tokens});
    server.client.call("occam_transcode", arguments).await.unwrap().value()
}

fn markdown_of(reply: &Value) -> &str {
    reply["markdown"].as_str().unwrap_or_default()
}

/// Whether the visible text contains the answer, ignoring letter case, spaces and punctuation.
pub fn holds(markdown: &str, answer: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let markdown = Block::new(BlockKind::Paragraph, markdown);
    letters(&markdown.visible_text()).contains(&letters(answer))
}

fn share(marks: &[bool]) -> String {
    let kept = marks.iter().filter(|&&mark| mark).count();
    format!("{:.3} of {}", kept as f64 / marks.len() as f64, marks.len())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}
