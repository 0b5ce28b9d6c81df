//! `knowledge_schema`: which facts to read from a page, settled before it is fetched.

use std::{sync::Arc, time::Instant};

use flow::{Call, Data, Failure, Json, Object, Operator, Work, object};
use html::Selector;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Playbook, issues::Issues, lookup::not_found};
use crate::context::CallContext;

pub struct Schema {
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: String,
    pub selector: Selector,
    /// `None` for the element's text.
    pub attribute: Option<String>,
    /// A fact for each element, not only for the first.
    pub multiple: bool,
}

impl Schema {
    pub fn read(issues: &mut Issues, field: &str, value: &Json) -> Self {
        let entries = issues.entries(field, value);
        Self {
            fields: entries
                .filter_map(|(name, value)| Field::read(issues, &format!("{field}.{name}"), name, value))
                .collect(),
        }
    }
}

impl Field {
    fn read(issues: &mut Issues, field: &str, name: &str, value: &Json) -> Option<Self> {
        if value.is_string() {
            return Self::read(issues, field, name, &json!({ "selector": value }));
        }
        issues.object_of(field, value, &["selector", "attr", "multiple"]);
        let attribute = Some(&value["attr"])
            .filter(|attr| !attr.is_null())
            .and_then(|attr| issues.text(&format!("{field}.attr"), attr));
        if !matches!(value["multiple"], Json::Null | Json::Bool(_)) {
            issues.error(&format!("{field}.multiple"), "must be true or false");
        }
        Some(Self {
            name: name.to_owned(),
            selector: issues.selector(&format!("{field}.selector"), &value["selector"])?,
            attribute: attribute.map(str::to_ascii_lowercase).filter(|attribute| attribute != "text"),
            multiple: value["multiple"] == true,
        })
    }
}

#[derive(Clone)]
pub struct Chosen {
    pub schema: Arc<Schema>,
    pub since: Instant,
}

impl Data for Chosen {
    const NAME: &'static str = "KnowledgeSchema";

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
        None if schema.fields.is_empty() => Err(Failure::new("knowledge_schema_missing", "`schema` names no fact")),
        None => Ok(schema),
    }
}

fn of_playbook(playbook: &Playbook, call: &Call) -> Result<Arc<Schema>, Failure> {
    let url = &playbook.url;
    let found = playbook
        .found
        .as_ref()
        .filter(|_| !playbook.is_off)
        .ok_or_else(|| not_found(&call.services().playbooks, url))?;
    if let Some((code, reason)) = found.objection() {
        return Err(Failure::new(if code == "playbook_schema_invalid" { code } else { "playbook_not_found" }, reason));
    }
    let (recipe, id) = (&found.recipe, &found.recipe.id);
    recipe.schema_for(url).cloned().ok_or_else(|| match recipe.page_class(url) {
        None if !recipe.schemas.is_empty() => Failure::new(
            "page_class_unmatched",
            format_args!("No page class of the playbook `{id}` fits {}, and it has no default schema", url.path()),
        ),
        _ => Failure::new("knowledge_schema_missing", format_args!("The playbook `{id}` has no schema for this page")),
    })
}
