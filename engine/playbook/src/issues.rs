//! What is wrong with a playbook, field by field.

use flow::{Json, Object};
use html::Selector;
use serde::Serialize;

/// More entries than this in one list or table are a mistake, and each costs a pass over the page.
const MAX_ENTRIES: usize = 100;
/// An issue quotes the playbook's own keys, which can be any size.
const MAX_FIELD_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// An error that is a danger too: a secret, or an id that is a path.
    #[serde(rename = "error")]
    Unsafe,
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize)]
pub struct Issue {
    pub severity: Severity,
    pub field: String,
    /// Continues the sentence that `field` starts.
    pub message: String,
}

/// Reads the parts of a JSON document, noting each one that is not as it should be.
#[derive(Clone, Debug, Default)]
pub struct Issues(pub Vec<Issue>);

impl Issues {
    pub fn add(&mut self, severity: Severity, field: &str, message: impl ToString) {
        let at = self.0.partition_point(|issue| issue.severity <= severity);
        self.0.insert(
            at,
            Issue { severity, field: field.chars().take(MAX_FIELD_CHARS).collect(), message: message.to_string() },
        );
    }

    pub fn error(&mut self, field: &str, message: impl ToString) {
        self.add(Severity::Error, field, message);
    }

    pub fn warn(&mut self, field: &str, message: impl ToString) {
        self.add(Severity::Warning, field, message);
    }

    /// The gravest issue that is more than a warning.
    pub fn fault(&self) -> Option<&Issue> {
        self.0.first().filter(|issue| issue.severity != Severity::Warning)
    }

    /// The entries of an object; none if it is absent.
    pub fn entries<'a>(
        &mut self,
        field: &str,
        value: &'a Json,
    ) -> impl Iterator<Item = (&'a String, &'a Json)> + use<'a> {
        if !value.is_null() && value.as_object().is_none_or(|object| object.len() > MAX_ENTRIES) {
            self.error(field, format_args!("must be an object of at most {MAX_ENTRIES} entries"));
        }
        value.as_object().into_iter().flat_map(Object::iter).take(MAX_ENTRIES)
    }

    /// Checks that `value` is absent, or an object with no other keys than `known`.
    pub fn object_of(&mut self, field: &str, value: &Json, known: &[&str]) {
        for (key, _) in self.entries(field, value).filter(|(key, _)| !known.contains(&key.as_str())) {
            let hint =
                flow::did_you_mean(key, known.iter().copied()).map(|hint| format!("; {hint}")).unwrap_or_default();
            self.warn(
                format!("{field}.{key}").trim_start_matches('.'),
                format_args!("is not known and has no effect{hint}"),
            );
        }
    }

    /// What `read` makes of each element of a list; nothing if it is absent.
    pub fn list<T>(&mut self, field: &str, value: &Json, read: impl Fn(&mut Self, &str, &Json) -> Option<T>) -> Vec<T> {
        if !value.is_null() && value.as_array().is_none_or(|list| list.len() > MAX_ENTRIES) {
            self.error(field, format_args!("must be a list of at most {MAX_ENTRIES} strings"));
        }
        let elements = value.as_array().into_iter().flatten().take(MAX_ENTRIES).enumerate();
        elements.filter_map(|(index, element)| read(self, &format!("{field}[{index}]"), element)).collect()
    }

    pub fn text<'a>(&mut self, field: &str, value: &'a Json) -> Option<&'a str> {
        let text = value.as_str().map(str::trim).filter(|text| !text.is_empty());
        if text.is_none() {
            self.error(field, if value.is_null() { "is required" } else { "must be a string that is not empty" });
        }
        text
    }

    pub fn selector(&mut self, field: &str, value: &Json) -> Option<Selector> {
        match self.text(field, value)?.parse() {
            Ok(selector) => Some(selector),
            Err(error) => {
                self.error(field, error);
                None
            }
        }
    }
}

impl std::fmt::Display for Issue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "`{}` {}", self.field, self.message)
    }
}
