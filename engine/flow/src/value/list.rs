//! What a `gather` gives.

use std::sync::Arc;

use serde_json::json;

use super::{Value, object, success};
use crate::{Failure, Object};

/// The rows of a fan-out, in the caller's order. Each succeeded or failed by itself.
#[derive(Clone, Debug)]
pub struct List<T>(pub Vec<Item<T>>);

#[derive(Clone, Debug)]
pub struct Item<T> {
    /// What the fan-out set for this row, such as its `url`.
    pub arguments: Arc<Object>,
    pub outcome: Result<T, Failure>,
}

impl<T> Item<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Item<U> {
        Item { arguments: self.arguments, outcome: self.outcome.map(change) }
    }
}

impl<T> List<T> {
    /// The values of the rows that succeeded.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().filter_map(|item| item.outcome.as_ref().ok())
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().filter_map(|item| item.outcome.as_mut().ok())
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.0.iter().filter_map(|item| item.outcome.as_ref().err())
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> List<U> {
        List(self.0.into_iter().map(|item| item.map(&mut change)).collect())
    }

    /// `{requested, succeeded, failed}`.
    pub fn stats(&self) -> Object {
        let requested = self.0.len();
        let succeeded = self.values().count();
        object(json!({ "requested": requested, "succeeded": succeeded, "failed": requested - succeeded }))
    }
}

impl List<Value> {
    pub(super) fn reply(self) -> Object {
        let stats = self.stats();
        let items = self.0.into_iter().map(|item| match item.outcome {
            Ok(value) => success(value.reply()),
            Err(failure) => failure.into_reply(),
        });
        Object::from_iter([("items".into(), items.collect()), ("stats".into(), stats.into())])
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let arguments = Arc::<Object>::default();
        Self(values.into_iter().map(|value| Item { arguments: arguments.clone(), outcome: Ok(value) }).collect())
    }
}
