//! `exactly_one`: for a tool that can be asked in several ways.

use std::sync::Arc;

use flow::{Call, Code, Failure, Json, Operator, Value, Work};
use schemars::JsonSchema;
use serde::Deserialize;

pub struct ExactlyOne;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The arguments' names, for the message.
    names: Vec<String>,
    /// Their values, such as `["$url", "$urls"]`.
    #[serde(default)]
    values: Vec<Json>,
}

impl Operator for ExactlyOne {
    const NAME: &'static str = "exactly_one";
    const ABOUT: &'static str = "Refuses the call unless exactly one of some arguments is given.";
    type Settings = Settings;
    type Input = Value;
    type Output = Value;

    fn run(input: Value, Settings { names, values }: Settings, _: Arc<Call>) -> Work<Value> {
        if values.len() == 1 {
            return Work::done(input);
        }
        let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
        Work::Done(Err(Failure::new(
            Code::InvalidArguments,
            format_args!("Give exactly one of {}", names.join(" and ")),
        )))
    }
}
