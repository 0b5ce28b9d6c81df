//! `flatten`: any value as rows.

use std::sync::Arc;

use flow::{Call, Object, Operator, Reads, Value, Work};
use runtime::{Rows, budget_read, records::Flattening};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Cap;

pub struct Flatten;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The list to take, such as `tables` or `toc`. By default a page's blocks, or else the first list of records.
    field: Option<String>,
    /// Of a page, a row for each sentence, table row, list item or line, in place of each block.
    #[serde(default)]
    units: bool,
    #[serde(flatten)]
    cap: Cap,
}

impl Operator for Flatten {
    const NAME: &'static str = "flatten";
    const ABOUT: &'static str = "Makes rows of a page's blocks or of a list in any value. Those of a gathered list say which source they are `in`.";
    type Settings = Settings;
    type Input = Value;
    type Output = Rows;

    fn run(input: Value, Settings { field, units, cap }: Settings, call: Arc<Call>) -> Work<Rows> {
        Work::cpu(move || Flattening { field: field.as_deref(), units, budget: cap.budget(&call) }.rows_of(input))
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}
