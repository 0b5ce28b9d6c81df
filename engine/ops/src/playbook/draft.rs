//! `playbook_draft`: a playbook from the caller, checked so that it can be tried and saved.

use std::sync::Arc;

use flow::{Call, Code, Failure, Json, Operator, Work};
use playbook::{Found, Provenance, Recipe, Severity};
use runtime::{Playbook, url_argument};
use schemars::JsonSchema;
use serde::Deserialize;
use trust::SignatureStatus;

pub struct Draft;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// A page of the site that it is for.
    url: String,
    /// The playbook, or its text.
    playbook_json: Json,
}

impl Operator for Draft {
    const NAME: &'static str = "playbook_draft";
    const ABOUT: &'static str = "Takes a playbook from the caller, and refuses one that is broken or holds a secret.";
    type Settings = Settings;
    type Input = ();
    type Output = Playbook;

    fn run((): (), settings: Settings, _: Arc<Call>) -> Work<Playbook> {
        Work::cpu(move || {
            let url = url_argument("url", &settings.url)?;
            let mut recipe = Recipe::read(settings.playbook_json);
            if recipe.issues.fault().is_none() && recipe.fit(&url).is_none() {
                recipe.issues.error(
                    "hosts",
                    format_args!("must cover {}, the host of `url`", url.host_str().unwrap_or_default()),
                );
            }
            if let Some(issue) = recipe.issues.fault() {
                let code = if issue.severity == Severity::Unsafe {
                    Code::PlaybookSaveRejected
                } else {
                    Code::PlaybookSchemaInvalid
                };
                return Err(Failure::new(code, issue).detail("field", issue.field.as_str()));
            }
            let found =
                Found { recipe: Arc::new(recipe), provenance: Provenance::Draft, signature: SignatureStatus::Unsigned };
            Ok(Playbook::new(url, Some(found)))
        })
    }
}
