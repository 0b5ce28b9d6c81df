//! The operator trait, and its type-erased form that plans hold.

use std::sync::{Arc, LazyLock};

use futures_util::{FutureExt, future::BoxFuture};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Call, Carried, Code, Failure, Input, Json, Layout, Object, Param, Port, Type, Value};

/// A fixed setting of this name is a path that starts at the folder of its spec.
pub const FOLDER: &str = "folder";

/// One step that specs can recombine. It holds no state: what it needs comes with the [`Call`].
pub trait Operator: 'static {
    /// What a spec writes after `op =`.
    const NAME: &'static str;
    /// One sentence for `spec ops`.
    const ABOUT: &'static str;
    /// Whether it changes stored state, so that a tool that uses it is not read-only.
    const WRITES: bool = false;
    /// False for the cache alone: its settings are left out of the call's fingerprint.
    const SHAPES_REPLY: bool = true;
    /// What it needs in its input that an earlier operator adds only when asked, since it costs time or memory. That
    /// operator asks [`Call::needs`].
    const NEEDS: &'static [Need] = &[];
    /// Settings that only a spec's own text may give, and no argument, field or element.
    const FIXED: &'static [&'static str] = &[];

    /// The struct's fields, doc comments, defaults and ranges are the operator's declaration.
    type Settings: DeserializeOwned + JsonSchema;
    type Input: Input;
    type Output: Carried;

    /// May be called on the dataflow's worker, which only routes: anything slow belongs in the returned [`Work`].
    fn run(input: Self::Input, settings: Self::Settings, call: Arc<Call>) -> Work<Self::Output>;

    /// A failure passes by unless the operator has something to add to it.
    fn on_failure(failure: Failure, _call: Arc<Call>) -> Work<Self::Output> {
        Work::Done(Err(failure))
    }

    /// What the result depends on beside input and settings. Settings that a fan-out sets are absent here.
    fn reads(_settings: &Object, _call: &Call) -> Reads {
        Reads::Nothing
    }

    /// Fields that any failure of this row carries from here on, such as the URL being read.
    fn subject(_settings: &Object) -> Option<Object> {
        None
    }

    /// Checks a setting written in a spec beyond its type: a pattern or a selector, say.
    fn check_setting(_name: &str, _value: &Json) -> Result<(), String> {
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NoSettings {}

pub struct Need {
    pub extra: &'static str,
    /// The setting without which it is not needed.
    pub with: Option<&'static str>,
}

/// An operator's share of the cache key.
pub enum Reads {
    Nothing,
    Value(Json),
    /// The reply must never be stored.
    Private,
}

impl Reads {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Private, _) | (_, Self::Private) => Self::Private,
            (Self::Nothing, reads) | (reads, Self::Nothing) => reads,
            (Self::Value(one), Self::Value(other)) => Self::Value(vec![one, other].into()),
        }
    }
}

/// An operator's result, and where it is computed.
pub enum Work<T> {
    Done(Result<T, Failure>),
    Cpu(Box<dyn FnOnce() -> Work<T> + Send>),
    Io(BoxFuture<'static, Result<T, Failure>>),
}

impl<T: 'static> Work<T> {
    pub fn done(value: T) -> Self {
        Self::Done(Ok(value))
    }

    /// Computes or blocks, on the CPU pool.
    pub fn cpu(job: impl FnOnce() -> Result<T, Failure> + Send + 'static) -> Self {
        Self::cpu_then(|| Self::Done(job()))
    }

    /// The same, for a job that only finds out as it runs whether there is more to do.
    pub fn cpu_then(job: impl FnOnce() -> Self + Send + 'static) -> Self {
        Self::Cpu(Box::new(job))
    }

    /// Waits, on tokio. The future is dropped at the deadline and on cancellation.
    pub fn io(future: impl Future<Output = Result<T, Failure>> + Send + 'static) -> Self {
        Self::Io(future.boxed())
    }

    fn erase(self) -> Work<Value>
    where
        T: Carried,
    {
        match self {
            Self::Done(result) => Work::Done(result.map(T::into_value)),
            Self::Cpu(job) => Work::cpu_then(|| job().erase()),
            Self::Io(future) => Work::io(future.map(|result| result.map(T::into_value))),
        }
    }
}

/// An operator as the type check, the docs and the dataflow see it.
pub struct Signature {
    pub name: &'static str,
    pub about: &'static str,
    pub inputs: Vec<Port>,
    /// `None`: the type of its first input.
    pub output: Option<Type>,
    /// Worked out on first use, since start-up needs few of them.
    pub settings: LazyLock<IndexMap<String, Param>>,
    pub(crate) layout: Option<Layout>,
    pub(crate) needs: &'static [Need],
    pub(crate) fixed: &'static [&'static str],
    pub(crate) writes: bool,
    pub(crate) shapes_reply: bool,
    pub(crate) run: fn(Vec<Value>, Object, Arc<Call>) -> Work<Value>,
    pub(crate) on_failure: fn(Failure, Arc<Call>) -> Work<Value>,
    pub(crate) reads: fn(&Object, &Call) -> Reads,
    pub(crate) subject: fn(&Object) -> Option<Object>,
    pub(crate) check_setting: fn(&str, &Json) -> Result<(), String>,
}

impl Signature {
    pub(crate) fn of<O: Operator>() -> Self {
        Self {
            name: O::NAME,
            about: O::ABOUT,
            inputs: O::Input::ports(),
            output: O::Output::fixed(),
            settings: LazyLock::new(Param::of_struct::<O::Settings>),
            layout: O::Output::layout(),
            needs: O::NEEDS,
            fixed: O::FIXED,
            writes: O::WRITES,
            shapes_reply: O::SHAPES_REPLY,
            run: |values, settings, call| {
                let input = O::Input::take(&mut values.into_iter()).expect("the plan's types were checked");
                match serde_json::from_value(settings.into()) {
                    Ok(settings) => O::run(input, settings, call).erase(),
                    Err(error) => Work::Done(Err(Failure::new(Code::InvalidArguments, error))),
                }
            },
            on_failure: |failure, call| O::on_failure(failure, call).erase(),
            reads: O::reads,
            subject: O::subject,
            check_setting: O::check_setting,
        }
    }

    pub(crate) fn must_copy(&self, values: &[Value]) -> bool {
        self.inputs.iter().zip(values).any(|(port, value)| (port.must_copy)(value))
    }

    /// `Attempt -> Document`, or `Document -> Document, Rows -> Rows`.
    pub fn types(&self) -> String {
        if let ([port], None) = (&self.inputs[..], &self.output) {
            return port.names.iter().map(|name| format!("{name} -> {name}")).collect::<Vec<_>>().join(", ");
        }
        let port = |port: &Port| if port.optional { format!("{}?", port.name()) } else { port.name() };
        let inputs = self.inputs.iter().map(port).collect::<Vec<_>>().join(", ");
        let output = self.output.as_ref().map_or("the same", Type::as_str);
        format!("{} -> {output}", if inputs.is_empty() { "nothing" } else { &inputs })
    }
}
