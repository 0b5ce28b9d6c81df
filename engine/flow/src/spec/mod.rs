//! A spec as it was written: names not yet resolved, and the place of each.

mod parse;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Json, Mistake, Object, Param,
    mistake::{File, Span},
};

/// A tool (`[tool]`) or a part that other specs share (`[part]`).
pub struct Spec {
    pub header: Header,
    pub is_tool: bool,
    pub(crate) file: File,
    pub(crate) name_span: Span,
    pub(crate) args: IndexMap<String, At<Param>>,
    pub(crate) nodes: IndexMap<String, At<NodeSpec>>,
    pub(crate) reply: ReplySpec,
    /// Found while parsing. They are kept so that the check can report them with the rest.
    pub(crate) mistakes: Vec<Mistake>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Header {
    pub name: String,
    /// For people.
    pub title: Option<String>,
    pub description: String,
    /// The least profile that lists the tool.
    pub profile: Option<String>,
    /// A setting that has to be on for the tool to be listed.
    pub gate: Option<String>,
    /// The type that a part takes through `from`.
    pub input: Option<String>,
    /// Hints for a client, by the names that its protocol gives them.
    #[serde(default)]
    pub annotations: BTreeMap<String, bool>,
    /// Passed to clients as it is.
    #[serde(default)]
    pub meta: Object,
    /// Whether a reply may name its receipts by id.
    #[serde(default)]
    pub receipt_ids: bool,
}

/// A value and where it stands.
#[derive(Clone, Debug)]
pub(crate) struct At<T> {
    pub value: T,
    pub span: Span,
}

impl<T> At<T> {
    /// Another value at the same place.
    pub fn with<U>(&self, value: U) -> At<U> {
        At { value, span: self.span.clone() }
    }
}

#[derive(Default)]
pub(crate) struct NodeSpec {
    /// `None` after a mistake.
    pub action: Option<Action>,
    pub from: Vec<At<String>>,
    pub each: Option<At<String>>,
    /// The argument or setting that a plain element of `each` fills.
    pub element_as: Option<At<String>>,
    pub when: Option<At<Json>>,
    pub repeat: Option<At<Json>>,
    /// The node that stands in when this one fails.
    pub fallback: Option<At<String>>,
    /// Which of a part's arguments the node brings; all unless stated.
    pub brings: Option<Vec<At<String>>>,
    pub except: Vec<At<String>>,
    /// A tool that the operator calls. The node brings its arguments, and passes them on as the setting `forward`.
    pub forward: Option<At<String>>,
    pub settings: Vec<(At<String>, At<Json>)>,
}

pub(crate) enum Action {
    Operator(At<String>),
    Part(At<String>),
}

#[derive(Default)]
pub(crate) struct ReplySpec {
    pub from: Vec<At<String>>,
    pub fields: Vec<(String, At<String>)>,
}

impl Spec {
    /// Fails only where nothing further could be checked: broken TOML, or no header.
    pub fn parse(file_name: &str, text: &str) -> Result<Self, Vec<Mistake>> {
        parse::parse(file_name, text)
    }

    pub fn text(&self) -> &str {
        self.file.inner()
    }

    /// The arguments that the spec itself declares.
    pub(crate) fn declared_args(&self) -> impl Iterator<Item = (&str, &Param)> {
        self.args.iter().map(|(name, param)| (name.as_str(), &param.value))
    }

    /// A mistake in the header, for rules that only the caller knows.
    pub fn header_mistake(&self, message: impl Into<String>) -> Mistake {
        self.mistake(&self.name_span, message)
    }

    pub(crate) fn mistake(&self, span: &Span, message: impl Into<String>) -> Mistake {
        Mistake::new(&self.file, span, message)
    }
}
