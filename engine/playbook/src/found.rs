//! A playbook that was found for a site, and how far it can be trusted.

use std::sync::Arc;

use serde::Serialize;
use serde_json::json;
use trust::{Hash, SignatureStatus};

use crate::Recipe;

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

/// Why a playbook must not be applied.
pub struct Objection {
    /// As opposed to its signature.
    pub is_about_schema: bool,
    pub reason: String,
}

impl Objection {
    pub fn warning(&self) -> &'static str {
        if self.is_about_schema { "playbook_schema_invalid" } else { "playbook_signature_invalid" }
    }
}

impl Found {
    pub fn objection(&self) -> Option<Objection> {
        let id = &self.recipe.id;
        if self.signature == SignatureStatus::Invalid {
            let reason = format!("The playbook `{id}` was changed after it was signed");
            return Some(Objection { is_about_schema: false, reason });
        }
        let issue = self.recipe.issues.fault()?;
        Some(Objection { is_about_schema: true, reason: format!("In the playbook `{id}`, {issue}") })
    }

    /// Names exactly this version of the playbook.
    pub fn stamp(&self) -> flow::Json {
        let hash = Hash::of(json!(self.recipe.json).to_string());
        json!({ "id": self.recipe.id, "hash": hex::encode(&hash.0[..8]) })
    }
}
