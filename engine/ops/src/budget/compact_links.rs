//! `compact_links`: link text without targets.

use std::sync::Arc;

use flow::{Call, NoSettings, Operator, Work};

use crate::document::Document;

pub struct CompactLinks;

impl Operator for CompactLinks {
    const NAME: &'static str = "compact_links";
    const ABOUT: &'static str = "Replaces each link and image by its text.";
    type Settings = NoSettings;
    type Input = Document;
    type Output = Document;

    fn run(mut document: Document, _: NoSettings, _: Arc<Call>) -> Work<Document> {
        Work::cpu(move || {
            let compact = document.content.blocks.iter().map(doc::links::without_targets);
            document.content.blocks = compact.filter(|block| !block.text.is_empty()).collect();
            document.steps.insert(Self::NAME.into(), true.into());
            Ok(document)
        })
    }
}
