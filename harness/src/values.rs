//! Named values, and the placeholders that stand for them.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::{
    mcp::Views,
    problem::{Problem, Result, shown},
};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\{([A-Za-z_][A-Za-z0-9_-]*)((?:\.[A-Za-z0-9_-]+)*)(\|json)?\}").expect("a valid pattern")
});

#[derive(Debug, Clone, Default)]
pub struct Values(IndexMap<String, (Value, Option<Views>)>);

impl Values {
    pub fn set(&mut self, name: impl Into<String>, value: impl Into<Value>) {
        self.0.insert(name.into(), (value.into(), None));
    }

    pub fn set_step(&mut self, name: &str, value: Value, views: Option<&Views>) {
        self.0.insert(name.to_owned(), (value, views.cloned()));
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Fills the strings of a value. One that is only a placeholder takes the type of what it names.
    pub fn fill(&self, value: &Value) -> Result<Value> {
        Ok(match value {
            Value::String(text) => {
                let whole = PLACEHOLDER.captures(text).filter(|found| found[0].len() == text.len());
                match whole.map(|found| self.resolve(&found)).transpose()?.flatten() {
                    Some(value) => value,
                    None => self.fill_text(text)?.into(),
                }
            }
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect::<Result<_>>()?,
            Value::Object(fields) => Value::Object(
                fields
                    .iter()
                    .map(|(name, field)| Ok((self.fill_text(name)?, self.fill(field)?)))
                    .collect::<Result<_>>()?,
            ),
            other => other.clone(),
        })
    }

    pub fn fill_each(&self, texts: &[String]) -> Result<Vec<String>> {
        texts.iter().map(|text| self.fill_text(text)).collect()
    }

    pub fn fill_text(&self, text: &str) -> Result<String> {
        let mut filled = String::with_capacity(text.len());
        // Whether each open brace was doubled: only then is `}}` one brace, so nested JSON needs no escaping.
        let mut doubled = Vec::new();
        let mut rest = text;
        while let Some(brace) = rest.find(['{', '}']) {
            filled.push_str(&rest[..brace]);
            rest = &rest[brace..];
            let used = if rest.starts_with('}') {
                filled.push('}');
                let was_doubled = doubled.pop() == Some(true);
                if was_doubled && rest.starts_with("}}") { 2 } else { 1 }
            } else if let Some(found) = PLACEHOLDER.captures(rest)
                && let Some(value) = self.resolve(&found)?
            {
                filled.push_str(&value.as_str().map_or_else(|| value.to_string(), str::to_owned));
                found[0].len()
            } else {
                filled.push('{');
                let is_doubled = rest.starts_with("{{");
                doubled.push(is_doubled);
                if is_doubled { 2 } else { 1 }
            };
            rest = &rest[used..];
        }
        Ok(filled + rest)
    }

    /// `None` for a lone unknown word, which is more likely TeX, script or a regex than a mistake.
    fn resolve(&self, found: &Captures) -> Result<Option<Value>> {
        let placeholder = &found[0];
        let name = &found[1];
        let path = &found[2];
        let as_json = found.get(3).is_some();
        let Some((whole, views)) = self.0.get(name) else {
            if path.is_empty() {
                return Ok(None);
            }
            if name == "env" {
                let unset = |_| Problem::malformed(format!("{placeholder}: the variable is not set"));
                return std::env::var(&path[1..]).map(|text| Some(text.into())).map_err(unset);
            }
            return Err(Problem::malformed(format!(
                "{placeholder}: no earlier step is named `{name}`; write {{{{ for a brace"
            )));
        };
        let root = Views::holder(views.as_ref(), whole, path.split('.').nth(1).unwrap_or_default());
        let value = path.split('.').skip(1).try_fold(root, |value, key| {
            child(value, key)
                .ok_or_else(|| Problem::broken(format!("{placeholder}: there is no `{key}`")).with("in", shown(value)))
        })?;
        Ok(Some(if as_json { value.to_string().into() } else { value.clone() }))
    }
}

/// A field of an object, or an element of a list; a negative index counts from the end.
pub fn child<'v>(value: &'v Value, key: &str) -> Option<&'v Value> {
    match value {
        Value::Array(items) => {
            let index: isize = key.parse().ok()?;
            let start = if index < 0 { items.len() } else { 0 };
            items.get(start.checked_add_signed(index)?)
        }
        other => other.get(key),
    }
}

/// Sets the part of `value` at a dotted path. The last field may be new.
pub fn edit(value: &mut Value, path: &str, replacement: Value) -> Result<()> {
    let pointer = format!("/{}", path.replace('.', "/"));
    let (parent, last) = pointer.rsplit_once('/').unwrap_or_default();
    if let Some(Value::Object(fields)) = value.pointer_mut(parent) {
        fields.insert(last.to_owned(), replacement);
    } else {
        let missing = || Problem::broken(format!("`args` has no `{path}` to edit"));
        let part = value.pointer_mut(&pointer).ok_or_else(missing)?;
        *part = replacement;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn values() -> Values {
        let mut values = Values::default();
        values.set("base", "http://h");
        values.set("first", json!({"items": [{"n": 1}, {"n": 2}]}));
        values
    }

    #[test]
    fn braces_that_name_nothing_stay_text() {
        for (text, filled) in [
            (r#"{"a":{"url":"{base}/x"}}"#, r#"{"a":{"url":"http://h/x"}}"#),
            (r"\frac{a}{b} p { color: red } x{64}", r"\frac{a}{b} p { color: red } x{64}"),
            ("{{base}} {{base} ${{x.y}}", "{base} {base} ${x.y}"),
            ("{{{base}}}", "{http://h}"),
            ("n={first.items.-1.n} {first.items.0}", r#"n=2 {"n":1}"#),
        ] {
            assert_eq!(values().fill_text(text).unwrap(), filled);
        }
    }

    #[test]
    fn a_lone_placeholder_keeps_its_type() {
        let filled = values().fill(&json!(["{first.items.0}", "{first.items.0|json}", "{other}"])).unwrap();
        assert_eq!(filled, json!([{"n": 1}, r#"{"n":1}"#, "{other}"]));
    }
}
