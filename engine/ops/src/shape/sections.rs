//! `sections`: keeps what the URL's fragment and the selectors name.

use std::sync::Arc;

use flow::{Call, Code, Failure, Operator, Work};
use percent_encoding::percent_decode_str;
use runtime::Document;
use schemars::JsonSchema;
use serde::Deserialize;

pub struct Sections;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The heading texts or anchors of the sections to keep.
    #[serde(default)]
    #[schemars(length(max = 100))]
    content_selectors: Vec<String>,
}

impl Operator for Sections {
    const NAME: &'static str = "sections";
    const ABOUT: &'static str = "Keeps the section that the URL's fragment leads to, and those that selectors name.";
    type Settings = Settings;
    type Input = Document;
    type Output = Document;

    fn run(mut document: Document, Settings { content_selectors }: Settings, _: Arc<Call>) -> Work<Document> {
        let fragment = net::section_id(&document.origin().url);
        let fragment = fragment.map(|fragment| percent_decode_str(fragment).decode_utf8_lossy().into_owned());
        if fragment.is_none() && content_selectors.is_empty() {
            return Work::done(document);
        }
        Work::cpu(move || {
            if let Some(fragment) = fragment {
                document.keep_fragment(&fragment);
            }
            if content_selectors.is_empty() {
                return Ok(document);
            }
            let missed = document.keep_sections(&content_selectors);
            let message = format!("No section has the heading or anchor {missed:?}");
            if missed.len() == content_selectors.len() {
                return Err(Failure::new(Code::ContentSelectorsMiss, message).field("url", document.origin().urls()));
            }
            if !missed.is_empty() {
                document.notes.warn("content_selectors_partial");
                document.notes.decide("list_sections", message + "; toc lists them.");
            }
            Ok(document)
        })
    }
}
