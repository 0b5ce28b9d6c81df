//! The operator behind `"$node.field"`. Specs cannot name it: the check puts it in.

use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Call, Data, Json, Object, Operator, Signature, Value, Work, field};

pub(crate) static PICK: LazyLock<Arc<Signature>> = LazyLock::new(|| Arc::new(Signature::of::<Pick>()));

struct Pick;

#[derive(Deserialize, JsonSchema)]
struct Settings {
    path: String,
}

#[derive(Clone)]
pub(crate) struct Picked(pub Json);

impl Data for Picked {
    const NAME: &'static str = "Field";

    fn reply(self) -> Object {
        Object::from_iter([("value".into(), self.0)])
    }
}

impl Operator for Pick {
    const NAME: &'static str = "field";
    const ABOUT: &'static str = "One field of a node's result.";
    type Settings = Settings;
    type Input = Value;
    type Output = Picked;

    fn run(value: Value, settings: Settings, _: Arc<Call>) -> Work<Picked> {
        Work::cpu(move || Ok(Picked(field(&value.reply(), &settings.path).cloned().unwrap_or_default())))
    }
}
