//! What the type check knows of a value.

use std::fmt;

use super::Data;

/// Any reply may have these.
const COMMON_FIELDS: [&str; 2] = ["warnings", "agentMeta"];

/// `Document`, or `[Document]` for a list of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type(String);

impl Type {
    pub fn named(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub fn list(&self) -> Self {
        Self(format!("[{self}]"))
    }

    pub fn element(&self) -> Option<Self> {
        Some(Self::named(self.0.strip_prefix('[')?.strip_suffix(']')?))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// What a spec can read of a type. See [`Data`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub name: &'static str,
    pub fields: &'static [&'static str],
    pub has_records: bool,
}

impl Layout {
    pub(crate) const LIST: Self = Self { name: "a list", fields: &["items", "stats"], has_records: false };

    pub(crate) fn of<T: Data>() -> Self {
        Self { name: T::NAME, fields: T::FIELDS, has_records: T::HAS_RECORDS }
    }

    pub(crate) fn has(&self, field: &str) -> bool {
        self.fields.is_empty() || self.fields.contains(&field) || COMMON_FIELDS.contains(&field)
    }
}
