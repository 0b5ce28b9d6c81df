//! `select`: the blocks of the elements that a CSS selector finds, anywhere in the page.

use std::sync::Arc;

use flow::{Call, Failure, Json, Operator, Work, object};
use html::Selector;
use runtime::{Attempt, Document};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Select;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Settings {
    /// The elements to keep, whether or not they are main content.
    css: String,
    /// Elements inside those to leave out.
    remove: Option<String>,
}

impl Operator for Select {
    const NAME: &'static str = "select";
    const ABOUT: &'static str = "Turns the elements that a CSS selector finds into blocks, in place of `postprocess`.";
    type Settings = Settings;
    type Input = Attempt;
    type Output = Document;

    fn run(attempt: Attempt, settings: Settings, call: Arc<Call>) -> Work<Document> {
        Work::cpu(move || {
            let page = attempt.page()?;
            let html = attempt.html_of(&page)?;
            let find = |name, source: &str| {
                let found = source.parse().and_then(|selector| html.select(&selector));
                found.map_err(|error| Failure::invalid_argument(name, error))
            };
            let removed = settings.remove.as_deref().map(|remove| find("remove", remove)).transpose()?;
            let content = html.content_within(&find("css", &settings.css)?, &removed.unwrap_or_default());
            let mut document = attempt.with_content(&page, content, &call);
            document.record(Self::NAME, object(&settings));
            Ok(document)
        })
    }

    fn check_setting(_: &str, value: &Json) -> Result<(), String> {
        value.as_str().map_or(Ok(()), |source| source.parse::<Selector>().map(drop).map_err(|error| error.to_string()))
    }
}
