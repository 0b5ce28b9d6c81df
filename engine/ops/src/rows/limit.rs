//! `limit`: the first few blocks of a document, rows, or elements of a list.

use std::sync::Arc;

use flow::{Call, Either, List, Operator, Value, Work, object};
use runtime::{Document, Rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Limit;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Settings {
    /// How many to keep.
    count: usize,
}

impl Operator for Limit {
    const NAME: &'static str = "limit";
    const ABOUT: &'static str =
        "Keeps the first blocks of a document, the first rows, or the first elements of a list.";
    type Settings = Settings;
    type Input = Either<Document, Either<Rows, List<Value>>>;
    type Output = Self::Input;

    fn run(mut input: Self::Input, settings: Settings, _: Arc<Call>) -> Work<Self::Output> {
        Work::cpu(move || {
            match &mut input {
                Either::Left(document) => document.keep(Self::NAME, object(&settings), |nth, _| nth < settings.count),
                Either::Right(Either::Left(rows)) => rows.limit(settings.count),
                Either::Right(Either::Right(List(items))) => items.truncate(settings.count),
            }
            Ok(input)
        })
    }
}
