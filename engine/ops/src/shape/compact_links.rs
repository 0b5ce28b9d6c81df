//! `compact_links`: link text without targets.

use std::sync::Arc;

use flow::{Call, NoSettings, Operator, Work};
use runtime::Document;

pub struct CompactLinks;

impl Operator for CompactLinks {
    const NAME: &'static str = "compact_links";
    const ABOUT: &'static str = "Replaces each link and image by its text.";
    type Settings = NoSettings;
    type Input = Document;
    type Output = Document;

    fn run(mut document: Document, _: NoSettings, _: Arc<Call>) -> Work<Document> {
        Work::cpu(move || {
            document.compact_links();
            Ok(document)
        })
    }
}
