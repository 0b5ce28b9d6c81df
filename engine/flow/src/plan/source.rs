//! Where a setting's value comes from, and what a `when` tests.

use super::{NodeId, Place};
use crate::{Failure, Json, Object};

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Literal(Json),
    Argument(String),
    /// What the node `picked` took from an earlier node's result. `path` is how the spec wrote it.
    Field {
        picked: NodeId,
        path: String,
    },
    /// An array or table that has `"$name"` inside.
    Array(Vec<Source>),
    Table(Vec<(String, Source)>),
    /// What the fan-out's element sets under this name, if it does.
    Element {
        fan_out: NodeId,
        name: String,
        otherwise: Box<Source>,
    },
}

impl Source {
    /// Fails if it reads a node that failed.
    pub fn resolve(&self, arguments: &Object, place: &Place) -> Result<Json, Failure> {
        match self {
            Self::Literal(value) => Ok(value.clone()),
            Self::Argument(name) => Ok(arguments.get(name).cloned().unwrap_or_default()),
            Self::Field { picked, .. } => place.known(*picked).unwrap_or(Ok(Json::Null)),
            Self::Array(items) => {
                let mut values: Vec<_> =
                    items.iter().map(|item| item.resolve(arguments, place)).collect::<Result<_, _>>()?;
                values.retain(|value| !value.is_null());
                Ok(values.into())
            }
            Self::Table(entries) => Ok(resolve_all(entries, arguments, place)?.into()),
            Self::Element { fan_out, name, otherwise } => match place.element(*fan_out, name) {
                Some(value) => Ok(value.clone()),
                None => otherwise.resolve(arguments, place),
            },
        }
    }

    /// False only if no row of a call with these arguments has it set.
    pub fn may_be_set(&self, arguments: &Object) -> bool {
        match self {
            Self::Literal(value) => is_set(value),
            Self::Argument(name) => arguments.get(name).is_some_and(is_set),
            _ => true,
        }
    }

    /// The arguments, and the fields of nodes, that it reads.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Argument(name) | Self::Field { path: name, .. } => vec![name],
            Self::Array(items) => items.iter().flat_map(Self::names).collect(),
            Self::Table(entries) => entries.iter().flat_map(|(_, entry)| entry.names()).collect(),
            Self::Element { otherwise, .. } => otherwise.names(),
        }
    }
}

/// Those that have a value.
pub(crate) fn resolve_all(sources: &[(String, Source)], arguments: &Object, place: &Place) -> Result<Object, Failure> {
    let mut resolved = Object::new();
    for (name, source) in sources {
        let value = source.resolve(arguments, place)?;
        if !value.is_null() {
            resolved.insert(name.clone(), value);
        }
    }
    Ok(resolved)
}

/// Those that the call's arguments settle by themselves, before any node has run.
pub(crate) fn resolve_early(sources: &[(String, Source)], arguments: &Object) -> Object {
    resolve_all(sources, arguments, &Place::default()).unwrap_or_default()
}

/// Holds if any source has the value beside it; `true` and `false` stand for set and not set.
#[derive(Clone, Debug)]
pub(crate) struct Condition(pub Vec<(Source, Json)>);

impl Condition {
    pub fn holds(&self, arguments: &Object, place: &Place) -> Result<bool, Failure> {
        for (source, wanted) in &self.0 {
            let value = source.resolve(arguments, place)?;
            let matches = match wanted {
                Json::Bool(wanted) => is_set(&value) == *wanted,
                wanted => value == *wanted,
            };
            if matches {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// False for absent, `false`, zero, blank and empty.
pub(crate) fn is_set(value: &Json) -> bool {
    match value {
        Json::Null => false,
        Json::Bool(on) => *on,
        Json::Number(number) => number.as_f64() != Some(0.0),
        Json::String(text) => !text.trim().is_empty(),
        Json::Array(items) => !items.is_empty(),
        Json::Object(fields) => !fields.is_empty(),
    }
}
