//! `filter`: keeps the blocks or rows that meet some conditions.

use std::{cmp::Ordering, sync::Arc};

use doc::BlockKind;
use flow::{Call, Either, Failure, Json, Object, Operator, Work, object};
use regex::Regex;
use runtime::{
    Document, Rows, pattern,
    records::{block_rows, text_of, words_of},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub struct Filter;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Settings {
    /// Keep blocks of these types.
    #[schemars(with = "Option<Vec<BlockType>>")]
    block_types: Option<Vec<BlockKind>>,
    /// Keep sections whose heading, or one above it, matches this regular expression, in any letter case.
    heading: Option<String>,
    /// The field that the next four test, such as `url` or `count`; by default the visible text. By itself, it keeps
    /// the rows that have the field. Of a list, one element is enough.
    field: Option<String>,
    /// Keep what matches this regular expression, in any letter case.
    pattern: Option<String>,
    /// Keep what has this value, or one of a list of values.
    equals: Option<Json>,
    /// Keep this number and greater ones, or this text and those that sort after it.
    at_least: Option<Json>,
    /// Keep this number and smaller ones, or this text and those that sort before it.
    at_most: Option<Json>,
    /// Drop what meets the conditions, and keep the rest.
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
    const ABOUT: &'static str = "Keeps the blocks or rows that meet every condition given.";
    type Settings = Settings;
    type Input = Either<Document, Rows>;
    type Output = Either<Document, Rows>;

    fn run(mut input: Self::Input, settings: Settings, _: Arc<Call>) -> Work<Self::Output> {
        Work::cpu(move || {
            let test = Test::new(&settings)?;
            match &mut input {
                Either::Left(document) => {
                    let kept: Vec<_> = block_rows(document.blocks()).map(|row| test.keeps(&row)).collect();
                    document.keep(Self::NAME, object(&settings), |index, _| kept[index]);
                }
                Either::Right(rows) => {
                    rows.warn_unless_any_has(settings.field.as_deref());
                    rows.rows.retain(|row| test.keeps(row));
                }
            }
            Ok(input)
        })
    }

    fn check_setting(name: &str, value: &Json) -> Result<(), String> {
        if matches!(name, "heading" | "pattern") { pattern::check(value) } else { Ok(()) }
    }
}

struct Test<'a> {
    settings: &'a Settings,
    heading: Option<Regex>,
    pattern: Option<Regex>,
}

impl<'a> Test<'a> {
    fn new(settings: &'a Settings) -> Result<Self, Failure> {
        let heading = pattern::compile("heading", settings.heading.as_deref())?;
        let pattern = pattern::compile("pattern", settings.pattern.as_deref())?;
        Ok(Self { settings, heading, pattern })
    }

    fn keeps(&self, row: &Object) -> bool {
        let meets_all = self.has_type(row) && self.is_under_heading(row) && self.has_value(row);
        meets_all != self.settings.invert.unwrap_or(false)
    }

    fn has_type(&self, row: &Object) -> bool {
        let Some(kinds) = &self.settings.block_types else { return true };
        kinds.iter().any(|kind| row.get("type") == Some(&json!(kind)))
    }

    fn is_under_heading(&self, row: &Object) -> bool {
        let Some(pattern) = &self.heading else { return true };
        let Some(headings) = row.get(Rows::HEADINGS) else { return false };
        elements(headings).any(|heading| pattern.is_match(&text_of(heading)))
    }

    fn has_value(&self, row: &Object) -> bool {
        match &self.settings.field {
            Some(path) => flow::field(row, path).is_some_and(|value| elements(value).any(|value| self.admits(value))),
            None => self.admits(&words_of(row).into()),
        }
    }

    fn admits(&self, value: &Json) -> bool {
        let Settings { equals, at_least, at_most, .. } = self.settings;
        let is_equal = |wanted: &Json| order(value, wanted) == Some(Ordering::Equal);
        self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(&text_of(value)))
            && equals.as_ref().is_none_or(|wanted| elements(wanted).any(is_equal))
            && at_least.as_ref().is_none_or(|least| order(value, least).is_some_and(Ordering::is_ge))
            && at_most.as_ref().is_none_or(|most| order(value, most).is_some_and(Ordering::is_le))
    }
}

fn elements(value: &Json) -> impl Iterator<Item = &Json> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter()
}

/// As numbers if `other` is one, which a text such as `12.50` can then meet; otherwise as texts.
fn order(value: &Json, other: &Json) -> Option<Ordering> {
    match other.as_f64() {
        Some(other) => runtime::records::number_of(value)?.partial_cmp(&other),
        None => Some(text_of(value).cmp(&text_of(other))),
    }
}
