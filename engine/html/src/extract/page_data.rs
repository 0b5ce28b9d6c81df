//! Content that a page holds only as JSON, for its scripts to show: a recipe's card, or a whole article.
//!
//! Data is not what a visitor sees, so it is taken only where the page has a script to show it and plainly lacks it.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::metadata::{Metas, stated_title};
use super::verdict::is_paywalled;
use super::words::{Tally, Word, word_set};
use super::{Selection, visibility};
use crate::dom::Dom;

/// A page that shows more words than this is not waiting for its article.
const MAX_STUB_WORDS: u32 = 100;
/// A shorter text is a summary.
const MIN_ARTICLE_WORDS: u32 = 40;
/// Larger data is not parsed, as its tree takes many times its size.
const MAX_DATA_BYTES: usize = 4 << 20;

const TITLE_KEYS: &[&str] = &["headline", "title", "name"];
#[rustfmt::skip]
const BODY_KEYS: &[&str] = &[
    "articleBody", "body", "bodyHtml", "body_html", "content", "contentHtml", "content_html", "html", "text",
    "paragraphs", "blocks",
];
/// Where the parts of a structured body keep their text, or more parts.
const PART_KEYS: &[&str] = &["rendered", "html", "text", "value", "content", "children", "blocks", "data", "json"];

/// What the selection lacks, as HTML.
pub fn missing_content(dom: &Dom, selection: &Selection) -> Option<String> {
    let has_steps = |data: &&str| data.contains("\"recipeInstructions\"");
    if let Some(recipe) = dom.script_data().find(has_steps).and_then(|data| recipe(dom, data)) {
        return dom.has_code().then_some(recipe);
    }
    let shown = selection.word_count(dom, MAX_STUB_WORDS);
    if shown > MAX_STUB_WORDS || !dom.has_code() {
        return None;
    }
    let body = article(dom).filter(|body| {
        let mut tally = Tally::default();
        tally.read(&Dom::parse(body).text_content(Dom::ROOT), |_| {});
        tally.words() >= MIN_ARTICLE_WORDS.max(2 * shown)
    })?;
    // What a publisher keeps from its visitors is not ours to show.
    if is_paywalled(dom) { None } else { Some(body) }
}

/// The lists of a recipe, if the page shows less than half of their entries.
fn recipe(dom: &Dom, data: &str) -> Option<String> {
    let data = parse(data)?;
    let recipe = objects(&data).find(|thing| !thing["recipeInstructions"].is_null())?;
    let ingredients = entries(&recipe["recipeIngredient"]);
    let steps = entries(&recipe["recipeInstructions"]);

    let shown = visibility::shown(dom);
    let texts = dom.descendants(Dom::ROOT).filter(|node| shown[node.index()]).filter_map(|node| dom.text(node));
    let on_page = word_set(texts);
    let is_on_page = |entry: &&&str| share_in(&word_set([**entry]), &on_page) > 0.8;
    if 2 * ingredients.iter().chain(&steps).filter(is_on_page).count() >= ingredients.len() + steps.len() {
        return None;
    }
    let items = |entries: &[&str]| entries.iter().map(|entry| format!("<li>{entry}</li>")).collect::<String>();
    Some(format!("<ul>{}</ul><ol>{}</ol>", items(&ingredients), items(&steps)))
}

/// The texts of a list whose entries are texts, steps, or sections of steps.
fn entries(list: &Value) -> Vec<&str> {
    match list {
        Value::String(text) => vec![text],
        Value::Array(many) => many.iter().flat_map(entries).collect(),
        Value::Object(step) => {
            ["itemListElement", "text", "name"].iter().find_map(|key| step.get(*key)).map_or(Vec::new(), entries)
        }
        _ => Vec::new(),
    }
}

/// The longest body that stands beside the page's own title, under that title.
fn article(dom: &Dom) -> Option<String> {
    let stated = stated_title(dom);
    let page_title = word_set(Metas::of(dom).all(&["og:title"]).chain([&*stated]));
    let sources = dom.elements("script").filter_map(|script| dom.source(script));
    let all_data = dom.script_data().chain(sources).filter_map(parse);
    all_data.filter_map(|data| article_in(&data, &page_title)).max_by_key(String::len)
}

fn article_in(data: &Value, page_title: &FxHashSet<Word>) -> Option<String> {
    let articles = objects(data).filter_map(|thing| {
        let title = TITLE_KEYS.iter().find_map(|key| thing[key].as_str().or(thing[key]["rendered"].as_str()))?;
        let words = word_set([title]);
        if share_in(&words, page_title) < 0.8 || share_in(page_title, &words) < 0.3 {
            return None;
        }
        let description = (thing["@type"] == "JobPosting").then(|| &thing["description"]);
        let body =
            BODY_KEYS.iter().map(|key| &thing[key]).chain(description).map(paragraphs).max_by_key(String::len)?;
        Some(format!("<h1>{}</h1>{body}", title.replace('<', "&lt;")))
    });
    articles.max_by_key(String::len)
}

/// A body as HTML: it is that already, or lines of plain text, or a list of paragraphs made of parts.
fn paragraphs(body: &Value) -> String {
    match body {
        Value::String(html) if html.contains("</") || html.contains("<p>") || html.contains("<br") => html.clone(),
        Value::String(text) => text.lines().map(|line| format!("<p>{}</p>", line.replace('<', "&lt;"))).collect(),
        Value::Array(blocks) => blocks.iter().map(|block| format!("<div>{}</div>", running_text(block))).collect(),
        _ => inner_part(body).map(paragraphs).unwrap_or_default(),
    }
}

fn running_text(part: &Value) -> String {
    match part {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(running_text).collect(),
        _ => inner_part(part).map(running_text).unwrap_or_default(),
    }
}

fn inner_part(part: &Value) -> Option<&Value> {
    PART_KEYS.iter().find_map(|key| part.get(key))
}

/// serde_json refuses more than 128 levels, which bounds the recursion above.
fn parse(data: &str) -> Option<Value> {
    if data.len() <= MAX_DATA_BYTES { serde_json::from_str(data).ok() } else { None }
}

fn objects(data: &Value) -> impl Iterator<Item = &Value> {
    let mut pending = vec![data];
    let values = std::iter::from_fn(move || {
        let value = pending.pop()?;
        match value {
            Value::Array(items) => pending.extend(items.iter().rev()),
            Value::Object(fields) => pending.extend(fields.values().rev()),
            _ => {}
        }
        Some(value)
    });
    values.filter(|value| value.is_object())
}

fn share_in(words: &FxHashSet<Word>, others: &FxHashSet<Word>) -> f32 {
    words.intersection(others).count() as f32 / words.len().max(1) as f32
}
