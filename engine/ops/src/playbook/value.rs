//! `Playbook`: the recipe, if there is one, that goes with a read.

use std::sync::Arc;

use doc::Content;
use flow::{Data, Decision, Object, object};
use formats::Page;
use html::Html;
use serde::Serialize;
use serde_json::json;
use trust::{Hash, SignatureStatus};
use url::Url;

use super::{gate::GateResult, recipe::Recipe};
use crate::{document::Notes, read::Policy};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    Draft,
    /// From `OCCAM_PLAYBOOKS_PATH`.
    User,
    /// Saved in the state folder.
    Local,
}

#[derive(Clone)]
pub struct Found {
    pub recipe: Arc<Recipe>,
    pub provenance: Provenance,
    pub signature: SignatureStatus,
}

#[derive(Clone)]
pub struct Playbook {
    pub(super) url: Url,
    pub(super) found: Option<Found>,
    /// The caller has turned playbooks off.
    pub(super) is_off: bool,
    pub(super) gate: Option<GateResult>,
}

impl Found {
    /// Why it must not be applied: a warning, and the reason.
    pub fn objection(&self) -> Option<(&'static str, String)> {
        let id = &self.recipe.id;
        if self.signature == SignatureStatus::Invalid {
            return Some((
                "playbook_signature_invalid",
                format!("The playbook `{id}` was changed after it was signed"),
            ));
        }
        self.recipe.issues.fault().map(|issue| ("playbook_schema_invalid", format!("In the playbook `{id}`, {issue}")))
    }

    /// Names exactly this version of the playbook.
    pub fn stamp(&self) -> flow::Json {
        let hash = Hash::of(json!(self.recipe.json).to_string());
        json!({ "id": self.recipe.id, "hash": hex::encode(&hash.0[..8]) })
    }
}

impl Playbook {
    pub(super) fn new(url: Url, found: Option<Found>) -> Self {
        Self { url, found, is_off: false, gate: None }
    }

    /// The recipe to apply at `url`, which a redirect may have taken to another site.
    pub(super) fn recipe_at(&self, url: &Url) -> Option<&Recipe> {
        let found = self.found.as_ref().filter(|found| !self.is_off && found.objection().is_none())?;
        found.recipe.fit(url).map(|_| &*found.recipe)
    }

    pub fn preferred_backend(&self) -> Option<Policy> {
        self.recipe_at(&self.url)?.backend
    }

    /// Selectors are of no use on a site's Markdown.
    pub fn needs_html(&self) -> bool {
        self.recipe_at(&self.url).is_some_and(Recipe::shapes_content)
    }

    /// Whether the content selectors find text in a page that looks empty without them.
    pub fn finds_content(&self, page: &Page, url: &Url) -> bool {
        let recipe = self.recipe_at(url).filter(|recipe| !recipe.content.is_empty());
        recipe.zip(page.html()).is_some_and(|(recipe, html)| recipe.content_of(html).is_some())
    }

    /// What the playbook makes of a page, with its step recorded; `None` where it has no say.
    pub fn apply(&self, html: &Html, url: &Url, steps: &mut Object, notes: &mut Notes) -> Option<Content> {
        let found = self.found.as_ref()?;
        let mut warn = |warning, reason| {
            notes.warnings.push(warning);
            notes.decisions.push(Decision::new("mend_playbook", format!("{reason}, so the page was read without it.")));
        };
        if self.is_off {
            steps.insert("playbook_policy".into(), "off".into());
        } else if let Some((warning, reason)) = found.objection() {
            warn(warning, reason);
        }
        let recipe = self.recipe_at(url).filter(|recipe| recipe.shapes_content())?;
        let Some(content) = recipe.content_of(html) else {
            warn(
                "playbook_selectors_miss",
                format!("The content selectors of the playbook `{}` find nothing here", recipe.id),
            );
            return None;
        };
        steps.insert("playbook".into(), found.stamp());
        notes.fields.insert("playbookId".into(), recipe.id.as_str().into());
        Some(content)
    }
}

impl Data for Playbook {
    const NAME: &'static str = "Playbook";

    fn reply(self) -> Object {
        let Some(Found { recipe, provenance, signature }) = &self.found else { return Object::new() };
        let part = |name: &str, key: &str| recipe.json.get(name).and_then(|part| part.get(key));
        let mut reply = object(json!({
            "playbookId": recipe.id,
            "provenance": provenance,
            "preferredBackend": part("routing", "preferred_backend"),
            "contentSelectors": recipe.content.iter().map(|selector| selector.as_str()).collect::<Vec<_>>(),
            "removeSelectors": part("extract", "removeSelectors"),
            "pageClass": recipe.page_class(&self.url),
            "knowledgeSchema": recipe.json.get("knowledge_schema"),
            "verify": recipe.json.get("verify"),
            "signature": { "status": signature },
        }));
        if let Some((warning, reason)) = self.found.as_ref().and_then(Found::objection) {
            let decision =
                Decision::new("mend_playbook", format!("{reason}, and is not applied. Check it and save it again."));
            Notes { warnings: vec![warning], decisions: vec![decision], ..Notes::default() }.add_to(&mut reply);
        }
        reply
    }

    fn summary(&self) -> String {
        self.found.as_ref().map_or("none", |found| &found.recipe.id).to_owned()
    }
}
