//! `extract_knowledge`: named values, read from a page's elements.

use std::sync::Arc;

use flow::{Call, Code, NoSettings, Operator, Work, object};
use runtime::{Attempt, reply_type};
use serde_json::json;

use super::schema::Chosen;

pub struct ExtractKnowledge;

reply_type!(Facts: facts, missing, receipt);

impl Operator for ExtractKnowledge {
    const NAME: &'static str = "extract_knowledge";
    const ABOUT: &'static str = "Reads a schema's facts from a page's elements.";
    type Settings = NoSettings;
    type Input = (Attempt, Chosen);
    type Output = Facts;

    fn run((attempt, chosen): (Attempt, Chosen), _: NoSettings, _: Arc<Call>) -> Work<Facts> {
        Work::cpu(move || {
            let page = attempt.page()?;
            let html = attempt.html_of(&page)?;
            let found = playbook::Facts::of(&chosen.schema, html);
            let found = found.map_err(|problem| attempt.fail(Code::ExtractionFailed, problem))?;
            let telemetry =
                json!({ "confidence": found.confidence(), "elapsedMs": chosen.since.elapsed().as_millis() });
            Ok(Facts(object(json!({ "facts": found.facts, "missing": found.missing, "receipt": telemetry }))))
        })
    }
}
