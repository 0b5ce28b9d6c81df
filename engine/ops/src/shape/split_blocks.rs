//! `split_blocks`: makes several small blocks of a large one, so that each can be quoted and proved by itself.

use std::sync::Arc;

use fit::{MAX_BUDGET, MIN_BUDGET};
use flow::{Call, Operator, Work};
use runtime::Document;
use schemars::JsonSchema;
use serde::Deserialize;

pub struct SplitBlocks;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// A block with more tokens is split, into parts of about a quarter of this.
    #[schemars(range(min = MIN_BUDGET, max = MAX_BUDGET))]
    max_block_tokens: usize,
}

impl Operator for SplitBlocks {
    const NAME: &'static str = "split_blocks";
    const ABOUT: &'static str = "Splits each large block between its rows, lines or sentences. Nothing is lost.";
    type Settings = Settings;
    type Input = Document;
    type Output = Document;

    fn run(mut document: Document, settings: Settings, _: Arc<Call>) -> Work<Document> {
        Work::cpu(move || {
            document.split_blocks(settings.max_block_tokens);
            Ok(document)
        })
    }
}
