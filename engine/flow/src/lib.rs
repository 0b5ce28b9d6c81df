//! Tool specs as typed operator graphs, run on timely dataflow.
//!
//! A [`Spec`] is parsed from TOML, checked against a [`Library`] of operators and parts into a [`Plan`], and called
//! through an [`Engine`]. Nothing here knows what the operators do.

mod call;
mod chain;
mod check;
mod failure;
mod library;
mod mistake;
mod operator;
mod param;
mod plan;
mod run;
mod schema;
mod spec;
mod value;

pub use call::{Call, Passage, Request};
pub use chain::Chain;
pub use codes::Code;
pub use failure::{Decision, Failure};
pub use library::Library;
pub use mistake::{Mistake, did_you_mean};
pub use operator::{FOLDER, Need, NoSettings, Operator, Reads, Signature, Work};
pub use param::{Kind, Param};
pub use plan::Plan;
pub use run::{Engine, on_cpu, warn};
pub use spec::{Header, Spec};
pub use value::{Arguments, Carried, Data, Either, Input, Item, Layout, List, Port, Type, Value, field, object};

pub type Json = serde_json::Value;
pub type Object = serde_json::Map<String, Json>;
