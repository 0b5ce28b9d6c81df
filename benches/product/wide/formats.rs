//! Every format, against an HTML article that gives as much Markdown.

use harness::Route;

use super::{Trial, whole};
use crate::rig::{
    article,
    bodies::{BODIES, body},
    documents,
};

/// What a section of an [`article`] gives.
const MARKDOWN_BYTES_PER_SECTION: usize = 1100;

type Make = fn(usize) -> Vec<u8>;

/// Each with how many rows or paragraphs one unit of its size holds.
const DOCUMENTS: [(&str, Make, usize); 7] = [
    ("PDF", documents::pdf, 40),
    ("Word", documents::report, 15),
    ("Excel", documents::workbook, 1),
    ("PowerPoint", documents::slides, 1),
    ("OpenDocument", documents::open_document, 1),
    ("EPUB", documents::book, 1),
    ("RTF", documents::rich_text, 1),
];

pub(super) async fn run(trial: &Trial<'_>) {
    let items = trial.size.items;
    for (name, content_type, parts) in BODIES {
        compare(trial, name, Route::new(content_type, body(parts, items))).await;
    }
    for (name, make, items_per_unit) in DOCUMENTS {
        compare(trial, name, Route::new("application/octet-stream", make(items.div_ceil(items_per_unit)))).await;
    }
}

/// A server reads an unchanged PDF or Office file only once, so its cost shows in the command alone.
async fn compare(trial: &Trial<'_>, name: &str, file: Route) {
    let site = &trial.inputs.site;
    let url = site.put("/file", file);
    let reply = trial.server.call("occam_transcode", whole(&url)).await;
    let sections = reply["markdown"].as_str().unwrap().len().div_ceil(MARKDOWN_BYTES_PER_SECTION);
    let as_html = trial.whole_read(&site.put("/article", Route::html(article("rain", sections)))).await;
    let costs = trial.whole_read(&url).await;
    for ((way, cost), unit) in ["MCP", "command"].into_iter().zip(costs).zip(as_html) {
        trial.report(&format!("{name}, {way}"), cost, unit.cpu_ms);
    }
}
