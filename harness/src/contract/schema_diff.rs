//! Comparing two JSON Schemas. Arguments break a client when they allow less, and results when they allow more.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::{
    Impact,
    change::{keys, transition},
};

/// Keywords that constrain values in ways that are not worked out here. A change to one counts as breaking.
const OPAQUE: [&str; 20] = [
    "$ref",
    "allOf",
    "not",
    "if",
    "then",
    "else",
    "pattern",
    "format",
    "multipleOf",
    "prefixItems",
    "additionalItems",
    "contains",
    "minContains",
    "maxContains",
    "patternProperties",
    "propertyNames",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedProperties",
];
const LOWER_BOUNDS: [&str; 5] = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS: [&str; 5] = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
/// Definitions can refer to each other so that a small schema has more paths than can be walked.
const MAX_COMPARISONS: usize = 100_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Output,
}

/// What a change does to the set of values that a schema allows.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Narrows,
    Widens,
    Replaces,
}

struct Comparison<'a> {
    role: Role,
    old_root: &'a Value,
    new_root: &'a Value,
    /// The pairs of references being followed, so that a recursive schema is compared once.
    following: Vec<(Value, Value)>,
    compared: usize,
    found: Vec<(Impact, String)>,
}

pub fn compare(role: Role, old: &Value, new: &Value) -> Vec<(Impact, String)> {
    let mut comparison =
        Comparison { role, old_root: old, new_root: new, following: Vec::new(), compared: 0, found: Vec::new() };
    comparison.schemas("", old, new);
    if comparison.compared > MAX_COMPARISONS {
        return vec![(
            Impact::Breaking,
            format!("its schema differs, past the limit of {MAX_COMPARISONS} comparisons"),
        )];
    }
    comparison.found
}

impl Comparison<'_> {
    fn schemas(&mut self, path: &str, old: &Value, new: &Value) {
        self.compared += 1;
        let is_open = |schema: &Value| matches!(schema, Value::Null | Value::Bool(true));
        if self.compared > MAX_COMPARISONS || (is_open(old) && is_open(new)) {
            return;
        }
        if old.is_array() || new.is_array() || *old == false || *new == false {
            return self.opaque(path, "schema", old, new);
        }
        let old_target = dereference(self.old_root, old);
        let new_target = dereference(self.new_root, new);
        if old_target.is_some() || new_target.is_some() {
            let pair = (old.clone(), new.clone());
            if !self.following.contains(&pair) {
                self.following.push(pair);
                self.schemas(path, old_target.as_ref().unwrap_or(old), new_target.as_ref().unwrap_or(new));
                self.following.pop();
            }
        } else if choices(old).is_some() || choices(new).is_some() {
            self.wording(path, old, new);
            self.alternatives(path, &alternatives(old), &alternatives(new));
        } else {
            self.wording(path, old, new);
            self.constraints(path, old, new);
            self.properties(path, old, new);
            self.schemas(&format!("{path}[]"), &old["items"], &new["items"]);
        }
    }

    fn wording(&mut self, path: &str, old: &Value, new: &Value) {
        for keyword in ["title", "description", "default", "deprecated"] {
            if old[keyword] != new[keyword] {
                let impact = if old[keyword].is_null() { Impact::Added } else { Impact::Changed };
                self.report(impact, path, &transition(keyword, &old[keyword], &new[keyword]));
            }
        }
    }

    /// Each form that a client sends must still be taken, and each that it gets must have been possible before.
    fn alternatives(&mut self, path: &str, old: &[Value], new: &[Value]) {
        let (needed, offered) = if self.role == Role::Input { (old, new) } else { (new, old) };
        let mut unused: BTreeSet<_> = (0..offered.len()).collect();
        for form in needed {
            let mut trials = Vec::new();
            for (index, candidate) in offered.iter().enumerate() {
                let (old, new) = if self.role == Role::Input { (form, candidate) } else { (candidate, form) };
                let start = self.found.len();
                self.schemas(path, old, new);
                trials.push((index, self.found.split_off(start)));
            }
            let nearest = trials.into_iter().min_by_key(|(_, found)| {
                let breaking = found.iter().filter(|(impact, _)| *impact == Impact::Breaking).count();
                (breaking, found.len())
            });
            if let Some((index, found)) = nearest {
                unused.remove(&index);
                self.found.extend(found);
            }
        }
        for index in unused {
            let (before, after) = if self.role == Role::Input {
                (&Value::Null, &offered[index])
            } else {
                (&offered[index], &Value::Null)
            };
            self.report(Impact::Added, path, &transition("one of its forms", before, after));
        }
    }

    fn constraints(&mut self, path: &str, old: &Value, new: &Value) {
        self.sets(path, "type", types(old), types(new));
        self.sets(path, "enum", allowed_values(old), allowed_values(new));
        for keyword in keys(old, new) {
            let before = &old[keyword];
            let after = &new[keyword];
            let is_lower = LOWER_BOUNDS.contains(&keyword);
            if is_lower || UPPER_BOUNDS.contains(&keyword) {
                let unbounded = match keyword {
                    "minLength" | "minItems" | "minProperties" => 0.0,
                    _ if is_lower => f64::NEG_INFINITY,
                    _ => f64::INFINITY,
                };
                let [from, to] = [before, after].map(|bound| bound.as_f64().unwrap_or(unbounded));
                if from != to {
                    let effect = if (to > from) == is_lower { Effect::Narrows } else { Effect::Widens };
                    self.effect(effect, path, &transition(keyword, before, after));
                }
            } else if OPAQUE.contains(&keyword) || (keyword == "uniqueItems" && (*before == true || *after == true)) {
                self.opaque(path, keyword, before, after);
            }
        }
    }

    fn opaque(&mut self, path: &str, keyword: &str, old: &Value, new: &Value) {
        if old == new {
            if definitions(self.old_root, old) != definitions(self.new_root, new) {
                self.effect(Effect::Replaces, path, &format!("{keyword} refers to a definition that differs"));
            }
            return;
        }
        let effect = match (old, new) {
            (Value::Null, _) => Effect::Narrows,
            (_, Value::Null) => Effect::Widens,
            _ => Effect::Replaces,
        };
        self.effect(effect, path, &transition(keyword, old, new));
    }

    /// Null allows everything.
    fn sets(&mut self, path: &str, keyword: &str, old: Value, new: Value) {
        let (Some(before), Some(after)) = (old.as_array(), new.as_array()) else {
            return self.opaque(path, keyword, &old, &new);
        };
        let missing = |from: &[Value], within: &[Value]| -> Vec<String> {
            let is_within = |item: &Value| {
                within.contains(item) || (keyword == "type" && item == "integer" && within.contains(&json!("number")))
            };
            from.iter().filter(|item| !is_within(item)).map(Value::to_string).collect()
        };
        let lost = missing(before, after).join(", ");
        let gained = missing(after, before).join(", ");
        match (lost.is_empty(), gained.is_empty()) {
            (true, true) => {}
            (true, false) => self.effect(Effect::Widens, path, &format!("{keyword} gains {gained}")),
            (false, true) => self.effect(Effect::Narrows, path, &format!("{keyword} loses {lost}")),
            (false, false) => {
                self.effect(Effect::Replaces, path, &format!("{keyword} has {gained} in place of {lost}"))
            }
        }
    }

    fn properties(&mut self, path: &str, old: &Value, new: &Value) {
        let below = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        let was_required = required(old);
        let is_required = required(new);
        let mut names = keys(&old["properties"], &new["properties"]);
        names.extend(was_required.union(&is_required));
        for name in names {
            let path = below(name);
            let became_required = is_required.contains(name) && !was_required.contains(name);
            match (old["properties"].get(name), new["properties"].get(name)) {
                (Some(_), None) => self.report(Impact::Breaking, &path, "is gone"),
                (None, Some(_)) if became_required => self.effect(Effect::Narrows, &path, "is new and required"),
                (None, Some(_)) => self.report(Impact::Added, &path, "is new"),
                (before, after) => {
                    if became_required {
                        self.effect(Effect::Narrows, &path, "is now required");
                    } else if was_required.contains(name) && !is_required.contains(name) {
                        self.effect(Effect::Widens, &path, "is now optional");
                    }
                    self.schemas(&path, before.unwrap_or(&Value::Null), after.unwrap_or(&Value::Null));
                }
            }
        }
        let before = &old["additionalProperties"];
        let after = &new["additionalProperties"];
        match (*before == false, *after == false) {
            (false, false) => self.schemas(&below("*"), before, after),
            (false, true) => self.effect(Effect::Narrows, path, "no longer allows unlisted fields"),
            // A client passes over fields of a result that it does not know.
            (true, false) => self.report(Impact::Changed, path, "now allows unlisted fields"),
            (true, true) => {}
        }
    }

    fn effect(&mut self, effect: Effect, path: &str, text: &str) {
        let harmless = if self.role == Role::Input { Effect::Widens } else { Effect::Narrows };
        self.report(if effect == harmless { Impact::Added } else { Impact::Breaking }, path, text);
    }

    fn report(&mut self, impact: Impact, path: &str, text: &str) {
        let text = match (self.role, path) {
            (Role::Input, "") => format!("input {text}"),
            (Role::Output, "") => format!("output {text}"),
            (Role::Input, _) => format!("argument `{path}` {text}"),
            (Role::Output, _) => format!("output field `{path}` {text}"),
        };
        self.found.push((impact, text));
    }
}

/// The schema with its local `$ref`, or its `allOf` of one schema, spelled out. `None` if it has neither.
fn dereference(root: &Value, schema: &Value) -> Option<Value> {
    if let Some([only]) = schema["allOf"].as_array().map(Vec::as_slice) {
        return Some(merged(only, schema, &["allOf"]));
    }
    let target = target_of(root, schema["$ref"].as_str()?)?;
    Some(merged(target, schema, &["$ref"]))
}

/// What a local reference such as `#/$defs/node` points to.
fn target_of<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}

/// Every definition that a value refers to, directly or through another, by its reference.
fn definitions<'a>(root: &'a Value, value: &'a Value) -> BTreeMap<&'a str, &'a Value> {
    let mut found = BTreeMap::new();
    let mut unvisited = vec![value];
    while let Some(value) = unvisited.pop() {
        if let Some(reference) = value["$ref"].as_str()
            && let Some(target) = target_of(root, reference)
            && found.insert(reference, target).is_none()
        {
            unvisited.push(target);
        }
        unvisited.extend(value.as_array().into_iter().flatten());
        unvisited.extend(value.as_object().into_iter().flat_map(Map::values));
    }
    found
}

fn choices(schema: &Value) -> Option<&Vec<Value>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

/// The forms that a schema allows, each with the constraints that they share.
fn alternatives(schema: &Value) -> Vec<Value> {
    let not_shared = ["anyOf", "oneOf", "title", "description", "default", "deprecated"];
    let forms = match (choices(schema), schema["type"].as_array()) {
        (Some(choices), _) => choices.clone(),
        (None, Some(types)) => types.iter().map(|name| json!({"type": name})).collect(),
        (None, None) => vec![json!({})],
    };
    forms.iter().map(|form| merged(form, schema, &not_shared)).collect()
}

/// `inner`, with the keywords of `outer` that it lacks. Both lists of required fields hold.
fn merged(inner: &Value, outer: &Value, except: &[&str]) -> Value {
    let mut keywords = inner.as_object().cloned().unwrap_or_default();
    for (keyword, value) in outer.as_object().into_iter().flatten() {
        if except.contains(&keyword.as_str()) {
            continue;
        }
        match (keywords.entry(keyword).or_insert(value.clone()), value) {
            (Value::Array(names), Value::Array(more)) if keyword == "required" => {
                // With repeats, a schema that refers to itself would grow each time that it is spelled out.
                for name in more {
                    if !names.contains(name) {
                        names.push(name.clone());
                    }
                }
            }
            (Value::Object(fields), Value::Object(more)) if keyword == "properties" => {
                for (name, schema) in more {
                    fields.entry(name).or_insert(schema.clone());
                }
            }
            _ => {}
        }
    }
    keywords.into()
}

fn types(schema: &Value) -> Value {
    if schema["type"].is_string() { json!([schema["type"]]) } else { schema["type"].clone() }
}

fn allowed_values(schema: &Value) -> Value {
    schema.get("const").map_or_else(|| schema["enum"].clone(), |only| json!([only]))
}

fn required(schema: &Value) -> BTreeSet<&str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn breaks(role: Role, old: &Value, new: &Value) -> bool {
        compare(role, old, new).iter().any(|(impact, _)| *impact == Impact::Breaking)
    }

    #[test]
    fn allowing_less_breaks_arguments_and_allowing_more_breaks_results() {
        let nullable = json!({"anyOf": [{"type": "string"}, {"type": "null"}]});
        let tree = |leaf: Value| {
            let node = json!({"properties": {"leaf": leaf, "children": {"items": {"$ref": "#/$defs/node"}}}});
            json!({"$ref": "#/$defs/node", "$defs": {"node": node}})
        };
        for (wide, narrow) in [
            (json!({"type": "number"}), json!({"type": "integer"})),
            (json!({}), json!({"type": "string"})),
            (json!({"enum": ["a", "b"]}), json!({"const": "a"})),
            (json!({"maximum": 9}), json!({"maximum": 8})),
            (json!({}), json!({"minLength": 1})),
            (json!({}), json!({"pattern": "^a"})),
            (json!({"items": {}}), json!({"items": {"type": "string"}})),
            (json!({"properties": {"a": {}}}), json!({"properties": {"a": {}}, "required": ["a"]})),
            (json!({"additionalProperties": true}), json!({"additionalProperties": {"type": "string"}})),
            (nullable, json!({"type": "string"})),
            (tree(json!({})), tree(json!({"type": "string"}))),
        ] {
            assert!(breaks(Role::Input, &wide, &narrow) && !breaks(Role::Input, &narrow, &wide), "{wide} {narrow}");
            assert!(breaks(Role::Output, &narrow, &wide) && !breaks(Role::Output, &wide, &narrow), "{wide} {narrow}");
            assert_eq!(compare(Role::Input, &wide, &wide), []);
        }
    }

    #[test]
    fn another_spelling_is_no_change() {
        for (old, new) in [
            (json!({"type": ["string", "null"]}), json!({"anyOf": [{"type": "null"}, {"type": "string"}]})),
            (json!({"type": "string"}), json!({"allOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"type": "string"}}})),
            (json!({"enum": [1, 2], "maximum": 2}), json!({"enum": [2, 1], "maximum": 2.0, "minItems": 0})),
        ] {
            assert_eq!(compare(Role::Input, &old, &new), []);
        }
    }

    #[test]
    fn a_definition_is_compared_behind_an_opaque_keyword() {
        let tuple = |kind: &str| json!({"prefixItems": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"type": kind}}});
        assert!(breaks(Role::Input, &tuple("string"), &tuple("number")));
        assert!(!breaks(Role::Input, &tuple("string"), &tuple("string")));
    }

    #[test]
    fn a_schema_that_only_refers_to_itself_is_compared_once() {
        let endless = json!({"$ref": "#", "required": ["a"]});
        assert_eq!(compare(Role::Input, &endless, &endless), []);
    }

    #[test]
    fn a_field_that_goes_breaks_either_way() {
        let with = json!({"properties": {"a": {}}});
        let without = json!({});
        for role in [Role::Input, Role::Output] {
            assert!(breaks(role, &with, &without) && !breaks(role, &without, &with));
        }
    }
}
