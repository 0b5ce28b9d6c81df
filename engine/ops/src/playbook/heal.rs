//! `healable` and `heal`: material for the draft of a playbook, where a playbook could help.

use std::sync::Arc;

use flow::{Call, Code, Data, Failure, NoSettings, Object, Operator, Value, Work, object};
use html::Skeleton;
use runtime::{Attempt, Notes};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

fn not_applicable(why: impl std::fmt::Display) -> Failure {
    Failure::new(Code::HealNotApplicable, format_args!("No playbook can help: {why}"))
}

pub struct Healable;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The failure code of the read that went wrong, or a few words on it.
    failure_reason: String,
}

impl Operator for Healable {
    const NAME: &'static str = "healable";
    const ABOUT: &'static str = "Stops the call if the failure to be mended is a wall or a missing page.";
    type Settings = Settings;
    type Input = Value;
    type Output = Value;

    fn run(input: Value, settings: Settings, _: Arc<Call>) -> Work<Value> {
        let code = settings.failure_reason.trim().to_ascii_lowercase();
        Work::Done(if code.parse().is_ok_and(Code::is_refusal) {
            Err(not_applicable(format_args!("the read failed with {code}")))
        } else {
            Ok(input)
        })
    }
}

pub struct Heal;

#[derive(Clone)]
pub struct Material(Skeleton);

impl Operator for Heal {
    const NAME: &'static str = "heal";
    const ABOUT: &'static str = "Gives a page's skeleton, and the elements likeliest to be its main content.";
    type Settings = NoSettings;
    type Input = Attempt;
    type Output = Material;

    fn run(attempt: Attempt, _: NoSettings, _: Arc<Call>) -> Work<Material> {
        Work::cpu(move || {
            let page = attempt.page()?;
            let skeleton = Skeleton::of(page.html().ok_or_else(|| not_applicable("the page is not HTML"))?);
            if skeleton.candidates.is_empty() {
                return Err(attempt.fail(Code::ThinExtract, "The page has no text for a selector to find"));
            }
            Ok(Material(skeleton))
        })
    }

    fn on_failure(failure: Failure, _: Arc<Call>) -> Work<Material> {
        if !failure.code.is_refusal() {
            return Work::Done(Err(failure));
        }
        let mut refusal = not_applicable(format_args!("the read fails with {}", failure.code));
        refusal.details = failure.details.clone();
        refusal.fields = failure.fields.clone();
        Work::Done(Err(refusal))
    }
}

impl Data for Material {
    const NAME: &'static str = "Heal";
    const FIELDS: &'static [&'static str] = &["domSkeleton", "anchors"];

    fn reply(self) -> Object {
        let mut reply =
            object(json!({ "domSkeleton": self.0.nodes, "anchors": { "mainCandidates": self.0.candidates } }));
        let next = r#"Put the best selectors into {"schema_version":"1.0","id":…,"hosts":[…],"extract":{"contentSelectors":[…]}} and pass that to occam_playbook_save."#;
        let mut notes = Notes::default();
        notes.decide("draft_playbook", next);
        notes.add_to(&mut reply);
        reply
    }
}
