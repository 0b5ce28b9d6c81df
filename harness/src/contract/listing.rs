//! Comparing two contracts, entry by entry.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{
    Change, Changes, Contract, Entries, Impact,
    change::{keys, transition},
    schema_diff::{self, Role},
};

type Found = Vec<(Impact, String)>;

pub fn compare(old: &Contract, new: &Contract) -> Changes {
    let mut changes = Changes::default();
    let mut report = |subject: String, found: Found| {
        changes.0.extend(found.into_iter().map(|(impact, text)| Change { impact, subject: subject.clone(), text }));
    };
    let mut found = capabilities("", &old.capabilities, &new.capabilities);
    found.extend(field("instructions", &old.instructions, &new.instructions));
    report("server".to_owned(), found);

    let lists: [(&str, &Entries, &Entries); 4] = [
        ("tool", &old.tools, &new.tools),
        ("prompt", &old.prompts, &new.prompts),
        ("resource", &old.resources, &new.resources),
        ("resource template", &old.resource_templates, &new.resource_templates),
    ];
    for (kind, old, new) in lists {
        for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let found = match (old.get(name), new.get(name)) {
                (Some(old), Some(new)) => {
                    keys(old, new).iter().flat_map(|key| field(key, &old[key], &new[key])).collect()
                }
                (Some(_), None) => vec![(Impact::Breaking, "is gone".to_owned())],
                (None, _) => vec![(Impact::Added, "is new".to_owned())],
            };
            report(format!("{kind} {name}"), found);
        }
    }
    changes
}

fn field(name: &str, old: &Value, new: &Value) -> Found {
    if old == new {
        return Vec::new();
    }
    let impact = match name {
        "inputSchema" => return schema_diff::compare(Role::Input, old, new),
        "arguments" => return schema_diff::compare(Role::Input, &as_schema(old), &as_schema(new)),
        "outputSchema" if !old.is_null() && !new.is_null() => return schema_diff::compare(Role::Output, old, new),
        "execution" => return task_support(&old["taskSupport"], &new["taskSupport"]),
        "annotations" if old.is_null() => return vec![(Impact::Added, "annotations are new".to_owned())],
        "annotations" => return keys(old, new).iter().flat_map(|key| field(key, &old[key], &new[key])).collect(),
        "outputSchema" if old.is_null() => return vec![(Impact::Added, "outputSchema is new".to_owned())],
        _ if old.is_null() => Impact::Added,
        "outputSchema" | "mimeType" => Impact::Breaking,
        _ => Impact::Changed,
    };
    vec![(impact, transition(name, old, new))]
}

/// A prompt's list of arguments, in the form that a tool's have.
fn as_schema(arguments: &Value) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for argument in arguments.as_array().into_iter().flatten() {
        let name = argument["name"].as_str().unwrap_or_default();
        properties.insert(name.to_owned(), json!({"title": argument["title"], "description": argument["description"]}));
        if argument["required"] == true {
            required.push(name);
        }
    }
    json!({"properties": properties, "required": required})
}

fn task_support(old: &Value, new: &Value) -> Found {
    let [before, after] = [old, new].map(|support| support.as_str().unwrap_or("forbidden"));
    if before == after {
        return Vec::new();
    }
    let impact = if after == "optional" { Impact::Added } else { Impact::Breaking };
    vec![(impact, transition("taskSupport", old, new))]
}

fn capabilities(path: &str, old: &Value, new: &Value) -> Found {
    let is_offered = |capability: &Value| !matches!(capability, Value::Null | Value::Bool(false));
    let mut found = Vec::new();
    for key in keys(old, new) {
        let path = format!("{path}{key}");
        let old = &old[key];
        let new = &new[key];
        match (is_offered(old), is_offered(new)) {
            (true, true) => found.extend(capabilities(&format!("{path}."), old, new)),
            // Some SDKs declare an empty `experimental`, which promises nothing.
            _ if path == "experimental" => found.extend(capabilities("experimental.", old, new)),
            (true, false) => found.push((Impact::Breaking, format!("capability `{path}` is gone"))),
            (false, true) => found.push((Impact::Added, format!("capability `{path}` is new"))),
            (false, false) => {}
        }
    }
    found
}
