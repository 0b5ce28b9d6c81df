//! `Playbook`: the recipe, if there is one, that goes with a read.

use doc::Content;
use flow::{Data, Object, object};
use formats::Page;
use html::Html;
use net::Policy;
use playbook::{Found, GateResult, Recipe};
use serde_json::json;
use url::Url;

use crate::reply::Notes;

#[derive(Clone)]
pub struct Playbook {
    pub url: Url,
    pub found: Option<Found>,
    /// The caller has turned playbooks off.
    pub is_off: bool,
    pub gate: Option<GateResult>,
}

impl Playbook {
    pub fn new(url: Url, found: Option<Found>) -> Self {
        Self { url, found, is_off: false, gate: None }
    }

    /// The recipe to apply at `url`, which a redirect may have taken to another site.
    pub fn recipe_at(&self, url: &Url) -> Option<&Recipe> {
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
            notes.warn(warning);
            notes.decide("mend_playbook", format!("{reason}, so the page was read without it."));
        };
        if self.is_off {
            steps.insert("playbook_policy".into(), "off".into());
        } else if let Some(objection) = found.objection() {
            warn(objection.warning(), objection.reason);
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
        notes.set("playbookId", &recipe.id);
        Some(content)
    }
}

impl Data for Playbook {
    const NAME: &'static str = "Playbook";
    const FIELDS: &'static [&'static str] = &[
        "playbookId",
        "provenance",
        "preferredBackend",
        "contentSelectors",
        "removeSelectors",
        "pageClass",
        "knowledgeSchema",
        "verify",
        "signature",
    ];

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
        if let Some(objection) = self.found.as_ref().and_then(Found::objection) {
            let mut notes = Notes::default();
            notes.warn(objection.warning());
            notes.decide(
                "mend_playbook",
                format!("{}, and is not applied. Check it and save it again.", objection.reason),
            );
            notes.add_to(&mut reply);
        }
        reply
    }

    fn summary(&self) -> String {
        self.found.as_ref().map_or("none", |found| &found.recipe.id).to_owned()
    }
}
