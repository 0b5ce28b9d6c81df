//! `count`: how often each key occurs in one document or several.

use std::{cmp::Reverse, sync::Arc};

use doc::Block;
use flow::{Call, Either, Failure, Json, List, Object, Operator, Reads, Work};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    blocks::{Cap, Counts, Rows, blocks_of, require},
    pattern,
};
use crate::{
    budget::budget_read,
    document::Document,
    join::{block_key, join},
};

pub struct Count;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// What is counted: each block's type, its visible text, or each match of `pattern`.
    by: Key,
    /// A regular expression, in any letter case. Its first group is the key, if it has one.
    pattern: Option<String>,
    #[serde(flatten)]
    cap: Cap,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Key {
    Type,
    Text,
    Match,
}

impl Operator for Count {
    const NAME: &'static str = "count";
    const ABOUT: &'static str = "Counts blocks or matches by key, commonest first, with the sources that have each.";
    type Settings = Settings;
    type Input = Either<Document, List<Document>>;
    type Output = Counts;

    fn run(input: Self::Input, settings: Settings, call: Arc<Call>) -> Work<Counts> {
        Work::cpu(move || {
            let sources = match input {
                Either::Left(document) => [document].into_iter().collect(),
                Either::Right(documents) => documents,
            };
            require(&sources, 1)?;
            let pattern = pattern::compile("pattern", settings.pattern.as_deref())?;
            if pattern.is_some() != (settings.by == Key::Match) {
                return Err(Failure::invalid_argument("pattern", "goes with by = \"match\", which needs it"));
            }
            let keys_of =
                |blocks: &[Block]| blocks.iter().flat_map(|block| keys(block, settings.by, pattern.as_ref())).collect();
            let keys: Vec<Vec<String>> = blocks_of(&sources).map(keys_of).collect();
            let mut groups = join(&keys);
            groups.sort_by_key(|group| Reverse(group.places().len()));
            let rows = groups.iter().map(|group| {
                let (key, holders) =
                    (&keys[group.first().source][group.first().row], group.sources().collect::<Vec<_>>());
                json!({ "key": key, "count": group.places().len(), "in": holders })
            });
            Ok(Counts(Rows::new(&sources, rows.collect(), &settings.cap, &call)))
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }

    fn check_setting(name: &str, value: &Json) -> Result<(), String> {
        if name == "pattern" { pattern::check(value) } else { Ok(()) }
    }
}

fn keys(block: &Block, by: Key, pattern: Option<&Regex>) -> Vec<String> {
    match (by, pattern) {
        (Key::Type, _) => json!(block.kind).as_str().map(str::to_owned).into_iter().collect(),
        (_, None) => vec![block_key(block)],
        (_, Some(pattern)) => {
            let text = block.visible_text();
            let found = pattern.captures_iter(&text).map(|found| found.get(1).unwrap_or(found.get_match()));
            found.filter(|key| !key.is_empty()).map(|key| key.as_str().to_owned()).collect()
        }
    }
}
