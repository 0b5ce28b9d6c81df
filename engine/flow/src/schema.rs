//! The JSON Schema of a spec file, with which an editor completes and checks it. `spec check` finds more.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::json;

use crate::{Header, Json, Kind, Library, Object, Param, object};

impl Library {
    /// It knows this library's operators and parts.
    pub fn spec_schema(&self) -> Json {
        let operators = self.operators().map(|operator| {
            let settings = operator.settings.iter().map(|(name, param)| (name.as_str(), param));
            node("op", operator.name, operator.about, settings)
        });
        let gather = node("op", "gather", "Collects the rows of an `each`, in the caller's order.", []);
        let parts = self.specs().map(|spec| {
            let Header { name, description, .. } = &spec.header;
            node("use", name, description, self.visible_args(spec))
        });
        let nodes: Vec<_> = operators.chain([gather]).chain(parts).collect();
        json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "occamflow spec",
            "type": "object",
            "properties": {
                "tool": schema_of::<Header>(),
                "part": schema_of::<Header>(),
                "args": { "type": "object", "additionalProperties": schema_of::<Param>() },
                "nodes": { "type": "object", "additionalProperties": { "anyOf": nodes } },
                "reply": {
                    "type": "object",
                    "properties": {
                        "from": names("The node whose result is the reply, or alternatives: the first that ran."),
                        "fields": { "type": "object", "description": "More fields, each as \"node.field\"." },
                    },
                    "required": ["from"],
                    "additionalProperties": false,
                },
            },
            "required": ["nodes", "reply"],
            "additionalProperties": false,
            "definitions": node_keys(),
        })
    }
}

fn schema_of<T: JsonSchema>() -> Json {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// A node whose `key`, `op` or `use`, is `name`.
fn node<'a>(key: &str, name: &str, about: &str, settings: impl IntoIterator<Item = (&'a str, &'a Param)>) -> Json {
    let mut properties = Object::from_iter([(key.to_owned(), json!({ "const": name, "description": about }))]);
    properties.extend(settings.into_iter().map(|(name, param)| (name.to_owned(), setting(param))));
    for shared in node_keys().keys() {
        properties.insert(shared.clone(), json!({ "$ref": format!("#/definitions/{shared}") }));
    }
    json!({ "type": "object", "properties": properties, "required": [key], "additionalProperties": false })
}

/// A value of the setting's type, or `"$name"`.
fn setting(param: &Param) -> Json {
    let reference = json!({ "type": "string", "pattern": "^\\$[A-Za-z_]" });
    let allowed = match param.kind {
        Kind::Json => json!([{}]),
        // A text stands for a list of one, and an item may be a reference.
        Kind::Array => {
            let item = json!({ "anyOf": [param.schema()["items"], reference] });
            let item = if param.items == Some(Kind::Json) { json!({}) } else { item };
            json!([{ "type": "array", "items": item }, { "type": "string" }])
        }
        _ => json!([param.schema(), reference]),
    };
    json!({ "description": param.description, "anyOf": allowed })
}

fn names(description: &str) -> Json {
    json!({ "type": ["string", "array"], "items": { "type": "string" }, "description": description })
}

/// What any node may have beside its settings.
fn node_keys() -> Object {
    let text = |description| json!({ "type": "string", "description": description });
    object(json!({
        "from": names("The node or nodes whose results are this one's input."),
        "each": text("Makes a row for each element of a list: \"$argument\", or a node."),
        "as": text("The setting that an element of `each` fills."),
        "when": { "type": ["string", "array", "object"], "description": "Runs only if \"$name\" is set, or { name = value }." },
        "repeat": { "type": ["integer", "string"], "description": "Feeds the node its own result, at most this often." },
        "fallback": text("The node that stands in if this one fails."),
        "args": names("The only arguments that the part brings."),
        "except": names("Arguments that the part does not bring."),
        "forward": text("A tool that the operator calls, and whose arguments the node brings."),
    }))
}
