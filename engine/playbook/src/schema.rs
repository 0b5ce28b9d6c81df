//! Which facts to read from a page, and by which selectors.

use flow::Json;
use html::Selector;
use serde_json::json;

use crate::Issues;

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
        let attribute = match &value["attr"] {
            Json::Null => None,
            attr => issues.text(&format!("{field}.attr"), attr),
        };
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
