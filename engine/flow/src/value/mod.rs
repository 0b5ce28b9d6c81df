//! What flows between operators. To the type check a value's type is just a name.

mod carried;
mod list;
mod types;

use std::{any::Any, sync::Arc};

pub use carried::{Carried, Either, Input, Port};
pub use list::{Item, List};
use serde::Serialize;
pub use types::{Layout, Type};

use crate::{Json, Object};

/// A Rust type that operators hand to each other.
pub trait Data: Clone + Send + Sync + 'static {
    const NAME: &'static str;
    /// The fields that [`Self::reply`] may give, against which `spec check` holds `"$node.field"` and `reply.fields`.
    /// Empty if they are only known at run time.
    const FIELDS: &'static [&'static str] = &[];
    /// Whether `each` can fan out over its [`Self::records`].
    const HAS_RECORDS: bool = false;

    /// The reply's fields, when a spec ends in this value.
    fn reply(self) -> Object;

    /// A few words for traces and logs.
    fn summary(&self) -> String {
        String::new()
    }

    /// The arguments that this value sets for its row, when `each` fans out over a list of them.
    fn arguments(&self) -> Option<Object> {
        None
    }

    /// What `each` makes a row of. Each record sets the arguments that have its fields' names.
    fn records(&self) -> Vec<Arc<Object>> {
        Vec::new()
    }

    /// Whether `repeat` has nothing left to do.
    fn finished(&self) -> bool {
        false
    }

    /// About how much memory it holds, if a page decides that. A `gather` holds only so much.
    fn bytes(&self) -> usize {
        0
    }
}

/// A struct or `json!({…})` as reply fields. Nulls are left out: they have nothing to say.
pub fn object(value: impl Serialize) -> Object {
    let Ok(Json::Object(mut fields)) = serde_json::to_value(value) else { panic!("reply fields are a JSON object") };
    fields.retain(|_, value| !value.is_null());
    fields
}

/// What a path such as `url.finalUrl` or `items.0.title` leads to.
pub fn field<'a>(fields: &'a Object, path: &str) -> Option<&'a Json> {
    let mut steps = path.split('.');
    let first = fields.get(steps.next()?)?;
    steps.try_fold(first, |value, step| match value {
        Json::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    })
}

pub(crate) fn success(fields: Object) -> Object {
    let mut reply = Object::from_iter([("ok".to_owned(), true.into())]);
    reply.extend(fields);
    reply
}

/// Named arguments and nothing else: what a call starts with, and what a fan-out can be made over.
#[derive(Clone, Debug, Default)]
pub struct Arguments(pub Object);

impl Data for Arguments {
    const NAME: &'static str = "Arguments";

    fn reply(self) -> Object {
        self.0
    }

    fn arguments(&self) -> Option<Object> {
        Some(self.0.clone())
    }
}

/// A value of any type, shared and never copied when it is cloned. As an operator's output it stands for "the type
/// that came in".
#[derive(Clone)]
pub struct Value(Shape);

#[derive(Clone)]
enum Shape {
    One(Arc<dyn AnyData>),
    Many(Arc<List<Value>>),
}

trait AnyData: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn reply(self: Arc<Self>) -> Object;
    fn summary(&self) -> String;
    fn arguments(&self) -> Option<Object>;
    fn records(&self) -> Vec<Arc<Object>>;
    fn finished(&self) -> bool;
    fn bytes(&self) -> usize;
}

impl<T: Data> AnyData for T {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn reply(self: Arc<Self>) -> Object {
        let reply = Data::reply(Arc::unwrap_or_clone(self));
        let is_declared = |name: &String| Layout::of::<T>().has(name);
        debug_assert_eq!(reply.keys().find(|name| !is_declared(name)), None, "missing from FIELDS of {}", T::NAME);
        reply
    }

    fn summary(&self) -> String {
        format!("{} {}", T::NAME, Data::summary(self)).trim_end().to_owned()
    }

    fn arguments(&self) -> Option<Object> {
        Data::arguments(self)
    }

    fn records(&self) -> Vec<Arc<Object>> {
        Data::records(self)
    }

    fn finished(&self) -> bool {
        Data::finished(self)
    }

    fn bytes(&self) -> usize {
        Data::bytes(self)
    }
}

impl Value {
    /// The reply's fields. A list gives `{items, stats}`.
    pub fn reply(self) -> Object {
        match self.0 {
            Shape::One(data) => data.reply(),
            Shape::Many(list) => Arc::unwrap_or_clone(list).reply(),
        }
    }

    /// The value itself, if it is a `T`.
    pub fn get<T: Data>(&self) -> Option<&T> {
        match &self.0 {
            Shape::One(data) => (&**data as &dyn Any).downcast_ref(),
            Shape::Many(_) => None,
        }
    }

    /// The elements, if it is a list.
    pub fn items(&self) -> Option<&List<Value>> {
        match &self.0 {
            Shape::One(_) => None,
            Shape::Many(list) => Some(list),
        }
    }

    pub(crate) fn has_type(&self, wanted: &Type) -> bool {
        match &self.0 {
            Shape::One(data) => data.name() == wanted.as_str(),
            Shape::Many(list) => {
                wanted.element().is_some_and(|element| list.values().all(|value| value.has_type(&element)))
            }
        }
    }

    pub(crate) fn summary(&self) -> String {
        match &self.0 {
            Shape::One(data) => data.summary(),
            Shape::Many(list) => format!("list of {}", list.0.len()),
        }
    }

    /// The rows that `each` makes of it.
    pub(crate) fn elements(&self) -> Vec<Item<Value>> {
        match &self.0 {
            Shape::One(data) => {
                let nothing = Arguments::default().into_value();
                let item = |arguments| Item { arguments, outcome: Ok(nothing.clone()) };
                data.records().into_iter().map(item).collect()
            }
            Shape::Many(list) => list.0.iter().map(Self::with_own_arguments).collect(),
        }
    }

    fn with_own_arguments(item: &Item<Value>) -> Item<Value> {
        let mut item = item.clone();
        if let Ok(Self(Shape::One(data))) = &item.outcome
            && let Some(own) = data.arguments()
        {
            item.arguments = Arc::new(own);
        }
        item
    }

    pub(crate) fn finished(&self) -> bool {
        match &self.0 {
            Shape::One(data) => data.finished(),
            Shape::Many(list) => list.0.is_empty(),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        match &self.0 {
            Shape::One(data) => data.bytes(),
            Shape::Many(list) => list.values().map(Self::bytes).sum(),
        }
    }
}
