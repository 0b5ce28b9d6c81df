//! `playbook_lint`: grades a playbook without trying it.

use std::{num::NonZeroUsize, sync::Arc};

use flow::{Call, Json, Operator, Work, object};
use playbook::Recipe;
use runtime::reply_type;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

/// The gravest come first.
const MAX_LISTED_ISSUES: usize = 50;

pub struct LintPlaybook;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The playbook, or its text.
    playbook_json: Json,
}

reply_type!(Lint: grade, issues, moreIssues);

impl Operator for LintPlaybook {
    const NAME: &'static str = "playbook_lint";
    const ABOUT: &'static str = "Grades a playbook, and names each field that is wrong.";
    type Settings = Settings;
    type Input = ();
    type Output = Lint;

    fn run((): (), settings: Settings, _: Arc<Call>) -> Work<Lint> {
        Work::cpu(|| {
            let issues = Recipe::read(settings.playbook_json).issues;
            let grade = match issues.fault() {
                Some(_) => "broken",
                None if issues.0.is_empty() => "ready",
                None => "usable",
            };
            let (listed, rest) = issues.0.split_at(issues.0.len().min(MAX_LISTED_ISSUES));
            let more = NonZeroUsize::new(rest.len());
            Ok(Lint(object(json!({ "grade": grade, "issues": listed, "moreIssues": more }))))
        })
    }
}
