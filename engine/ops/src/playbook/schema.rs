//! `knowledge_schema`: which facts to read from a page, settled before it is fetched.

use std::{sync::Arc, time::Instant};

use flow::{Call, Code, Data, Failure, Json, Object, Operator, Work, object};
use playbook::{Issues, Schema};
use runtime::{CallContext, Playbook};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::lookup::not_found;

#[derive(Clone)]
pub struct Chosen {
    pub schema: Arc<Schema>,
    pub since: Instant,
}

impl Data for Chosen {
    const NAME: &'static str = "KnowledgeSchema";
    const FIELDS: &'static [&'static str] = &["fields"];

    fn reply(self) -> Object {
        object(json!({ "fields": self.schema.fields.iter().map(|field| &field.name).collect::<Vec<_>>() }))
    }
}

pub struct ChooseSchema;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// `{name: {selector, attr}}`, in place of the playbook's.
    schema: Option<Object>,
}

impl Operator for ChooseSchema {
    const NAME: &'static str = "knowledge_schema";
    const ABOUT: &'static str =
        "Chooses the facts to read: the schema given, or the playbook's for this class of page.";
    type Settings = Settings;
    type Input = Playbook;
    type Output = Chosen;

    fn run(playbook: Playbook, settings: Settings, call: Arc<Call>) -> Work<Chosen> {
        Work::cpu(move || {
            let schema = match settings.schema {
                Some(given) => Arc::new(inline(&given.into())?),
                None => of_playbook(&playbook, &call)?,
            };
            Ok(Chosen { schema, since: Instant::now() })
        })
    }

    fn check_setting(_: &str, value: &Json) -> Result<(), String> {
        inline(value).map(drop).map_err(|failure| failure.message.clone())
    }
}

/// A warning is an error here: there is no lint to show it.
fn inline(given: &Json) -> Result<Schema, Failure> {
    let mut issues = Issues::default();
    let schema = Schema::read(&mut issues, "schema", given);
    match issues.0.first() {
        Some(issue) => Err(Failure::invalid_argument(&issue.field, &issue.message)),
        None if schema.fields.is_empty() => Err(Failure::new(Code::KnowledgeSchemaMissing, "`schema` names no fact")),
        None => Ok(schema),
    }
}

fn of_playbook(playbook: &Playbook, call: &Call) -> Result<Arc<Schema>, Failure> {
    let url = &playbook.url;
    let found = match &playbook.found {
        Some(found) if !playbook.is_off => found,
        _ => return Err(not_found(&call.services().playbooks, url)),
    };
    if let Some(objection) = found.objection() {
        let code = if objection.is_about_schema { Code::PlaybookSchemaInvalid } else { Code::PlaybookNotFound };
        return Err(Failure::new(code, objection.reason));
    }
    let recipe = &found.recipe;
    let id = &recipe.id;
    recipe.schema_for(url).cloned().ok_or_else(|| match recipe.page_class(url) {
        None if !recipe.schemas.is_empty() => Failure::new(
            Code::PageClassUnmatched,
            format_args!("No page class of the playbook `{id}` fits {}, and it has no default schema", url.path()),
        ),
        _ => {
            Failure::new(Code::KnowledgeSchemaMissing, format_args!("The playbook `{id}` has no schema for this page"))
        }
    })
}
