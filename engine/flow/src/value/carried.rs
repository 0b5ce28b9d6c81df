//! An operator's Rust types, as the edges of a graph carry them.

use std::{any::Any, sync::Arc};

use super::{Data, Item, Layout, List, Shape, Type, Value};

/// What one edge can carry: a [`Data`] type, a [`List`], an [`Either`] or any [`Value`].
pub trait Carried: Sized + Send + 'static {
    /// Each type that it stands for, as docs and diagnostics write it.
    fn names() -> Vec<String>;
    fn accepts(offered: &Type) -> bool;
    /// `None` when the type is only known from the operator's input.
    fn fixed() -> Option<Type>;
    /// Of the [`Data`] that it is, or is a list of.
    fn layout() -> Option<Layout> {
        None
    }
    fn holds(value: &Value) -> bool;
    /// Whether [`Self::from_value`] would have to copy it, because another branch has it too.
    fn must_copy(value: &Value) -> bool;
    fn from_value(value: Value) -> Option<Self>;
    fn into_value(self) -> Value;
}

impl<T: Data> Carried for T {
    fn names() -> Vec<String> {
        vec![T::NAME.to_owned()]
    }

    fn accepts(offered: &Type) -> bool {
        offered.as_str() == T::NAME
    }

    fn fixed() -> Option<Type> {
        Some(Type::named(T::NAME))
    }

    fn layout() -> Option<Layout> {
        Some(Layout::of::<T>())
    }

    fn holds(value: &Value) -> bool {
        value.get::<T>().is_some()
    }

    fn must_copy(value: &Value) -> bool {
        matches!(&value.0, Shape::One(data) if Self::holds(value) && Arc::strong_count(data) > 1)
    }

    fn from_value(value: Value) -> Option<Self> {
        let Shape::One(data) = value.0 else { return None };
        (data as Arc<dyn Any + Send + Sync>).downcast().ok().map(Arc::unwrap_or_clone)
    }

    fn into_value(self) -> Value {
        Value(Shape::One(Arc::new(self)))
    }
}

impl Carried for Value {
    fn names() -> Vec<String> {
        vec!["any".to_owned()]
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn fixed() -> Option<Type> {
        None
    }

    fn holds(_: &Value) -> bool {
        true
    }

    fn must_copy(_: &Value) -> bool {
        false
    }

    fn from_value(value: Value) -> Option<Self> {
        Some(value)
    }

    fn into_value(self) -> Value {
        self
    }
}

impl<T: Carried> Carried for List<T> {
    fn names() -> Vec<String> {
        T::names().iter().map(|name| format!("[{name}]")).collect()
    }

    fn accepts(offered: &Type) -> bool {
        offered.element().is_some_and(|element| T::accepts(&element))
    }

    fn fixed() -> Option<Type> {
        Some(T::fixed()?.list())
    }

    fn layout() -> Option<Layout> {
        T::layout()
    }

    fn holds(value: &Value) -> bool {
        value.items().is_some_and(|list| list.values().all(T::holds))
    }

    fn must_copy(value: &Value) -> bool {
        let Shape::Many(list) = &value.0 else { return false };
        Arc::strong_count(list) > 1 || list.values().any(T::must_copy)
    }

    fn from_value(value: Value) -> Option<Self> {
        let Shape::Many(list) = value.0 else { return None };
        let items = Arc::unwrap_or_clone(list).0.into_iter().map(|Item { arguments, outcome }| {
            let outcome = match outcome {
                Ok(value) => Ok(T::from_value(value)?),
                Err(failure) => Err(failure),
            };
            Some(Item { arguments, outcome })
        });
        items.collect::<Option<_>>().map(Self)
    }

    fn into_value(self) -> Value {
        Value(Shape::Many(Arc::new(self.map(T::into_value))))
    }
}

/// One of two types. As an output it stands for "the one that came in".
#[derive(Clone, Debug)]
pub enum Either<A, B> {
    Left(A),
    Right(B),
}

impl<A: Carried, B: Carried> Carried for Either<A, B> {
    fn names() -> Vec<String> {
        [A::names(), B::names()].concat()
    }

    fn accepts(offered: &Type) -> bool {
        A::accepts(offered) || B::accepts(offered)
    }

    fn fixed() -> Option<Type> {
        None
    }

    fn holds(value: &Value) -> bool {
        A::holds(value) || B::holds(value)
    }

    fn must_copy(value: &Value) -> bool {
        A::must_copy(value) || B::must_copy(value)
    }

    fn from_value(value: Value) -> Option<Self> {
        if A::holds(&value) { A::from_value(value).map(Self::Left) } else { B::from_value(value).map(Self::Right) }
    }

    fn into_value(self) -> Value {
        match self {
            Self::Left(left) => left.into_value(),
            Self::Right(right) => right.into_value(),
        }
    }
}

/// One input of an operator.
#[derive(Clone, Debug)]
pub struct Port {
    /// The types that it takes.
    pub names: Vec<String>,
    pub optional: bool,
    pub(crate) accepts: fn(&Type) -> bool,
    pub(crate) must_copy: fn(&Value) -> bool,
}

impl Port {
    fn of<T: Carried>() -> Self {
        Self { names: T::names(), optional: false, accepts: T::accepts, must_copy: T::must_copy }
    }

    /// `Document or Rows`.
    pub fn name(&self) -> String {
        self.names.join(" or ")
    }
}

/// An operator's inputs: `()`, one value, an `Option` of one, or a pair.
pub trait Input: Sized + Send + 'static {
    fn ports() -> Vec<Port>;
    fn take(values: &mut dyn Iterator<Item = Value>) -> Option<Self>;
}

/// Takes no value. A `from` then only says what has to finish first.
impl Input for () {
    fn ports() -> Vec<Port> {
        Vec::new()
    }

    fn take(_: &mut dyn Iterator<Item = Value>) -> Option<Self> {
        Some(())
    }
}

impl<T: Carried> Input for T {
    fn ports() -> Vec<Port> {
        vec![Port::of::<T>()]
    }

    fn take(values: &mut dyn Iterator<Item = Value>) -> Option<Self> {
        T::from_value(values.next()?)
    }
}

impl<T: Carried> Input for Option<T> {
    fn ports() -> Vec<Port> {
        vec![Port { optional: true, ..Port::of::<T>() }]
    }

    fn take(values: &mut dyn Iterator<Item = Value>) -> Option<Self> {
        Some(T::take(values))
    }
}

impl<A: Carried, B: Carried> Input for (A, B) {
    fn ports() -> Vec<Port> {
        vec![Port::of::<A>(), Port::of::<B>()]
    }

    fn take(values: &mut dyn Iterator<Item = Value>) -> Option<Self> {
        Some((A::take(values)?, B::take(values)?))
    }
}
