//! `count`: how often each key occurs.

use std::{cmp::Reverse, collections::BTreeSet, sync::Arc};

use flow::{Call, Failure, Json, Object, Operator, Reads, Value, Work, object};
use regex::Regex;
use runtime::{
    Rows, budget_read, pattern,
    records::{Flattening, words_of},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Cap;

pub struct Count;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// What is counted: any field, such as a block's `type`; `text`, the visible text; or each `match` of `pattern`.
    by: String,
    /// A regular expression, in any letter case. Its first group is the key, if it has one.
    pattern: Option<String>,
    #[serde(flatten)]
    cap: Cap,
}

impl Operator for Count {
    const NAME: &'static str = "count";
    const ABOUT: &'static str =
        "Counts blocks, rows or matches by key, commonest first, with the sources that have each.";
    type Settings = Settings;
    type Input = Value;
    type Output = Rows;

    fn run(input: Value, settings: Settings, call: Arc<Call>) -> Work<Rows> {
        Work::cpu(move || {
            let pattern = pattern::compile("pattern", settings.pattern.as_deref())?;
            let key = match (settings.by.as_str(), &pattern) {
                ("match", Some(pattern)) => Key::Match(pattern),
                ("match", None) | (_, Some(_)) => {
                    return Err(Failure::invalid_argument("pattern", "goes with by = \"match\", which needs it"));
                }
                ("text", None) => Key::Text,
                (path, None) => Key::Field(path),
            };
            let budget = settings.cap.budget(&call);
            let mut rows = Flattening::default().rows_of(input)?.with_budget(budget);
            if let Key::Field(path) = key {
                rows.warn_unless_any_has(Some(path));
            }
            let counts = count(&rows, key);
            Ok(rows.replaced("counts", counts))
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }

    fn check_setting(name: &str, value: &Json) -> Result<(), String> {
        if name == "pattern" { pattern::check(value) } else { Ok(()) }
    }
}

#[derive(Clone, Copy)]
enum Key<'a> {
    Field(&'a str),
    Text,
    Match(&'a Regex),
}

impl Key<'_> {
    fn all_of(self, row: &Object) -> Vec<Json> {
        match self {
            Self::Field(path) => match flow::field(row, path) {
                Some(Json::Array(elements)) => elements.clone(),
                value => value.into_iter().cloned().collect(),
            },
            Self::Text => vec![words_of(row).split_whitespace().collect::<Vec<_>>().join(" ").into()],
            Self::Match(pattern) => {
                let text = words_of(row);
                let found = pattern.captures_iter(&text).map(|found| found.get(1).unwrap_or(found.get_match()));
                found.filter(|key| !key.is_empty()).map(|key| key.as_str().into()).collect()
            }
        }
    }
}

fn count(rows: &Rows, key: Key) -> Vec<Object> {
    let keys: Vec<_> = rows.rows.iter().map(|row| key.all_of(row)).collect();
    // To the join, each row is a source of its own.
    let mut groups = compare::join(keys.iter().map(|keys| keys.iter().map(Json::to_string)));
    groups.sort_by_key(|group| Reverse(group.positions().len()));
    let counted = groups.iter().map(|group| {
        let first = group.first();
        let sources: BTreeSet<_> = group.sources().flat_map(|row| sources_of(&rows.rows[row])).collect();
        object(json!({ "key": keys[first.source][first.row], "count": group.positions().len(), "in": sources }))
    });
    counted.collect()
}

/// Rows that were not gathered all come from one source.
fn sources_of(row: &Object) -> Vec<u64> {
    match row.get("in").and_then(Json::as_array) {
        Some(sources) => sources.iter().filter_map(Json::as_u64).collect(),
        None => vec![0],
    }
}
