//! `playbook_save`: signs a playbook together with its gate result, and stores it.

use std::sync::Arc;

use flow::{Call, Code, Failure, NoSettings, Operator, Work, object};
use playbook::SAVED_FIELDS;
use runtime::{CallContext, Playbook, Signer, reply_type};
use serde_json::json;
use trust::Domain;

pub struct Save;

reply_type!(Saved as "SavedPlaybook"; playbookId, verify);

impl Operator for Save {
    const NAME: &'static str = "playbook_save";
    const ABOUT: &'static str = "Signs a playbook with its gate result, and saves it in place of any with the same id.";
    const WRITES: bool = true;
    type Settings = NoSettings;
    type Input = Playbook;
    type Output = Saved;

    fn run(playbook: Playbook, _: NoSettings, call: Arc<Call>) -> Work<Saved> {
        Work::cpu(move || {
            let recipe = playbook.recipe_at(&playbook.url);
            let recipe =
                recipe.ok_or_else(|| Failure::new(Code::PlaybookNotFound, "There is no sound playbook to save"))?;
            let mut saved = recipe.json.clone();
            saved.retain(|name, _| !SAVED_FIELDS.contains(&name.as_str()));
            saved.extend(object(json!({ "verify": playbook.gate, "savedAt": Signer::stamp().ts })));

            let services = call.services();
            let unavailable = |error: &dyn std::error::Error| {
                Failure::new(Code::StateUnavailable, format_args!("The playbook cannot be saved: {error}"))
            };
            if let Some(key) = services.signer.key().map_err(|error| unavailable(&error))? {
                saved = trust::sign(Domain::Playbook, saved, key);
            }
            services.playbooks.save(&recipe.id, &saved).map_err(|error| unavailable(&error))?;
            Ok(Saved(object(json!({ "playbookId": recipe.id, "verify": playbook.gate }))))
        })
    }
}
