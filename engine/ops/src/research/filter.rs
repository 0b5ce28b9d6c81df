//! `filter`: keeps the blocks of a type, under a heading or with a pattern.

use std::sync::Arc;

use doc::{Block, BlockKind};
use flow::{Call, Json, Operator, Work, object};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pattern;
use crate::document::Document;

pub struct Filter;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Settings {
    /// Keep blocks of these types.
    #[schemars(with = "Option<Vec<BlockType>>")]
    block_types: Option<Vec<BlockKind>>,
    /// Keep sections whose heading, or one above it, matches this regular expression, in any letter case.
    heading: Option<String>,
    /// Keep blocks whose visible text matches this regular expression, in any letter case.
    pattern: Option<String>,
    /// Drop the blocks that match, and keep the rest.
    invert: Option<bool>,
}

/// The names that a spec may write for a [`BlockKind`].
struct BlockType;

impl JsonSchema for BlockType {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "BlockType".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        use BlockKind::*;
        schemars::json_schema!({ "enum": [Heading, Paragraph, List, Code, Table, Quote, Image, Math, Footnote] })
    }
}

impl Operator for Filter {
    const NAME: &'static str = "filter";
    const ABOUT: &'static str = "Keeps the blocks that meet every condition given: type, heading, pattern.";
    type Settings = Settings;
    type Input = Document;
    type Output = Document;

    fn run(mut document: Document, settings: Settings, _: Arc<Call>) -> Work<Document> {
        Work::cpu(move || {
            let heading = pattern::compile("heading", settings.heading.as_deref())?;
            let pattern = pattern::compile("pattern", settings.pattern.as_deref())?;
            let mut matched_level = None;
            let keeps = |_, block: &Block| {
                if let (Some(level), Some(heading)) = (block.level, &heading)
                    && matched_level.is_none_or(|matched| level <= matched)
                {
                    matched_level = heading.is_match(&block.visible_text()).then_some(level);
                }
                let matches = settings.block_types.as_ref().is_none_or(|kinds| kinds.contains(&block.kind))
                    && (heading.is_none() || matched_level.is_some())
                    && pattern.as_ref().is_none_or(|pattern| pattern.is_match(&block.visible_text()));
                matches != settings.invert.unwrap_or(false)
            };
            document.keep(Self::NAME, object(&settings), keeps);
            Ok(document)
        })
    }

    fn check_setting(_: &str, value: &Json) -> Result<(), String> {
        pattern::check(value)
    }
}
