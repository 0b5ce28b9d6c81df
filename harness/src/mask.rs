//! Hiding what differs from run to run, before a value is kept or compared.

use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

const MASKED: &str = "[masked]";

/// What to hide in snapshots.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "a mask is a field's name, { regex }, { regex, as } or { env }")]
#[schemars(rename = "Mask")]
pub enum Written {
    /// The value of each field with this name. `receipt.id` is an `id` directly inside a `receipt`.
    Field(String),
    Pattern {
        /// Each match inside any text, or only its first group if it has one.
        regex: String,
        /// What is stored in its place; `[masked]` by default.
        #[serde(rename = "as")]
        replacement: Option<String>,
    },
    Variable {
        /// The value of this variable of your own environment. It is stored as `{env.NAME}`.
        env: String,
    },
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Written")]
pub enum Mask {
    Field(String),
    Pattern(Regex, String),
    /// A text, and what is stored for it.
    Text(String, String),
    /// The spellings of a secret, and what is stored for it. It is hidden in a failure's message too.
    Secret(Vec<String>, String),
}

impl TryFrom<Written> for Mask {
    type Error = regex::Error;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        Ok(match written {
            Written::Field(name) => Self::Field(name),
            Written::Pattern { regex, replacement } => {
                Self::Pattern(Regex::new(&regex)?, replacement.unwrap_or(MASKED.to_owned()))
            }
            Written::Variable { env } => Self::secret(&env, &std::env::var(&env).unwrap_or_default()),
        })
    }
}

impl Mask {
    pub fn secret(variable: &str, value: &str) -> Self {
        Self::Secret(spellings(value), format!("{{env.{variable}}}"))
    }

    fn apply(&self, text: String) -> String {
        match self {
            Self::Field(_) => text,
            Self::Text(part, placeholder) => text.replace(part, placeholder),
            Self::Secret(texts, placeholder) => texts.iter().fold(text, |text, part| text.replace(part, placeholder)),
            Self::Pattern(regex, replacement) => {
                let replace = |found: &Captures| {
                    let whole = found.get_match();
                    let part = found.get(1).unwrap_or(whole);
                    [&text[whole.start()..part.start()], replacement, &text[part.end()..whole.end()]].concat()
                };
                regex.replace_all(&text, replace).into_owned()
            }
        }
    }

    fn hides_field(&self, parent: &str, name: &str) -> bool {
        matches!(self, Self::Field(field) if field == name || field.split_once('.') == Some((parent, name)))
    }
}

/// A secret as it is, inside a JSON string, and inside a URL.
pub fn spellings(secret: &str) -> Vec<String> {
    let quoted = Value::from(secret).to_string();
    let in_form: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let in_json = quoted[1..quoted.len() - 1].to_owned();
    let in_path = in_form.replace('+', "%20");
    let mut all = vec![secret.to_owned(), in_json, in_path, in_form];
    all.retain(|spelling| !spelling.is_empty());
    all.dedup();
    all
}

pub fn without_secrets(masks: &[Mask], text: String) -> String {
    masks.iter().filter(|mask| matches!(mask, Mask::Secret(..))).fold(text, |text, mask| mask.apply(text))
}

fn masked_text(masks: &[Mask], text: &str) -> String {
    masks.iter().fold(text.to_owned(), |text, mask| mask.apply(text))
}

/// `parent` is the name of the field that holds the value.
pub fn masked(masks: &[Mask], parent: &str, value: &Value) -> Value {
    match value {
        Value::String(text) => masked_text(masks, text).into(),
        Value::Array(items) => items.iter().map(|item| masked(masks, parent, item)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, field)| {
                let is_hidden = masks.iter().any(|mask| mask.hides_field(parent, name));
                (masked_text(masks, name), if is_hidden { MASKED.into() } else { masked(masks, name, field) })
            })
            .collect(),
        other => other.clone(),
    }
}
