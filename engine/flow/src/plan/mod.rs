//! A checked graph with its parts inlined. The schema, argument check, cache key and diagram all come from it.

mod bind;
mod diagram;
mod pick;
mod place;
mod source;

use std::sync::Arc;

pub(crate) use bind::{DEADLINE, check_all};
use indexmap::{IndexMap, IndexSet};
pub(crate) use pick::{PICK, Picked};
pub(crate) use place::{Element, Level, Place, PlaceKey};
use serde_json::json;
use sha2::{Digest, Sha256};
pub(crate) use source::{Condition, Source, is_set, resolve_all, resolve_early};

use crate::{Call, Chain, Failure, Header, Json, Object, Param, Reads, Signature, Type};

/// No `repeat` runs more rounds than this.
pub(crate) const MAX_ROUNDS: usize = 1000;

pub struct Plan {
    pub header: Header,
    pub(crate) args: IndexMap<String, Param>,
    /// Each node comes after its inputs; the first is [`Step::Start`].
    pub(crate) nodes: Vec<Node>,
    /// Alternatives: the first that ran.
    pub(crate) reply: Vec<NodeId>,
    pub(crate) fields: Vec<Field>,
    pub(crate) chains: Vec<Arc<Chain>>,
    /// A hash of the spec's text and that of its parts.
    pub(crate) digest: String,
}

pub(crate) type NodeId = usize;

pub(crate) struct Node {
    pub name: String,
    pub step: Step,
    pub inputs: Vec<NodeId>,
    /// All have to hold.
    pub when: Vec<Condition>,
    pub output: Type,
    /// The innermost fan-out or loop that its output is in.
    pub within: Option<NodeId>,
    /// Whether some calls leave it without a value.
    pub conditional: bool,
}

pub(crate) enum Step {
    Start,
    /// `passes_on`: the operator gives the type that it takes, so its input can stand in when it is skipped.
    Apply {
        operator: Arc<Signature>,
        settings: Vec<(String, Source)>,
        passes_on: bool,
    },
    /// The first input that ran.
    First,
    /// Passes its first input on once its second has given a result, at the same place or one around it.
    Await(Awaited),
    /// Its first input, or its second if the first failed.
    Fallback,
    /// One row per element of an argument or, without one, of the input.
    FanOut {
        list: Option<Source>,
        element_as: Option<String>,
    },
    Gather,
    LoopStart {
        times: Source,
    },
    LoopEnd {
        start: NodeId,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Awaited {
    /// A field, which later settings can then read.
    Field,
    /// A failure. Without one, the branch is closed.
    Failure,
}

/// A reply field taken from another node: `path` leads into that node's own reply, and is empty for all of it.
pub(crate) struct Field {
    pub name: String,
    pub node: NodeId,
    pub path: String,
}

impl Node {
    pub fn operator(&self) -> Option<&Signature> {
        if let Step::Apply { operator, .. } = &self.step { Some(operator) } else { None }
    }

    /// Whether its `when` holds. Fails if that reads a node that failed.
    pub fn is_wanted(&self, arguments: &Object, place: &Place) -> Result<bool, Failure> {
        for condition in &self.when {
            if !condition.holds(arguments, place)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The arguments and fields that its `when` looks at.
    pub fn tested(&self) -> IndexSet<&str> {
        self.when.iter().flat_map(|condition| &condition.0).flat_map(|(source, _)| source.names()).collect()
    }

    /// The arguments and fields that it looks at in any way.
    fn mentioned(&self) -> IndexSet<&str> {
        let mut names = self.tested();
        match &self.step {
            Step::Apply { settings, .. } => names.extend(settings.iter().flat_map(|(_, source)| source.names())),
            Step::FanOut { list: Some(source), .. } | Step::LoopStart { times: source } => names.extend(source.names()),
            _ => {}
        }
        names
    }
}

impl Plan {
    pub fn name(&self) -> &str {
        &self.header.name
    }

    /// The spec's own arguments, then those that its parts brought.
    pub fn args(&self) -> &IndexMap<String, Param> {
        &self.args
    }

    /// The reply's alternatives, then the node of each field.
    pub(crate) fn reply_inputs(&self) -> impl Iterator<Item = NodeId> {
        self.reply.iter().copied().chain(self.fields.iter().map(|field| field.node))
    }

    /// What it takes and gives as a part: `nothing -> Document`.
    pub fn types(&self) -> String {
        format!("{} -> {}", self.header.input.as_deref().unwrap_or("nothing"), self.nodes[self.reply[0]].output)
    }

    pub fn uses(&self, operator: &str) -> bool {
        self.nodes.iter().filter_map(Node::operator).any(|used| used.name == operator)
    }

    pub fn read_only(&self) -> bool {
        !self.nodes.iter().filter_map(Node::operator).any(|operator| operator.writes)
    }

    pub fn input_schema(&self) -> Object {
        let properties: Object = self.args.iter().map(|(name, param)| (name.clone(), param.schema().into())).collect();
        let required: Vec<_> = self.args.iter().filter(|(_, param)| param.required).map(|(name, _)| name).collect();
        let required = if required.is_empty() { None } else { Some(required) };
        crate::object(json!({ "type": "object", "properties": properties, "required": required }))
    }

    /// Each operator, with the sources of its settings.
    pub(crate) fn operators(&self) -> impl Iterator<Item = (&Node, &Signature, &[(String, Source)])> {
        self.nodes.iter().filter_map(|node| match &node.step {
            Step::Apply { operator, settings, .. } => Some((node, &**operator, &settings[..])),
            _ => None,
        })
    }

    /// See [`crate::Operator::NEEDS`].
    pub(crate) fn needs(&self, extra: &str, arguments: &Object) -> bool {
        self.operators().any(|(_, operator, settings)| {
            let may_be_set =
                |wanted| settings.iter().any(|(name, source)| name == wanted && source.may_be_set(arguments));
            operator.needs.iter().any(|need| need.extra == extra && need.with.is_none_or(may_be_set))
        })
    }

    /// Derived from the graph, so that no argument can be forgotten: one counts if any node reads it.
    pub(crate) fn fingerprint(&self, call: &Call) -> Option<String> {
        if !self.read_only() {
            return None;
        }
        let shaping = self.nodes.iter().filter(|node| node.operator().is_none_or(|operator| operator.shapes_reply));
        let mentioned: IndexSet<_> = shaping.flat_map(Node::mentioned).collect();
        let keyed = self.args.keys().filter(|name| mentioned.contains(name.as_str()));
        let arguments: Vec<_> = keyed.map(|name| call.arguments().get(name)).collect();
        let mut read = Vec::new();
        for (_, operator, settings) in self.operators() {
            match (operator.reads)(&resolve_early(settings, call.arguments()), call) {
                Reads::Nothing => read.push(Json::Null),
                Reads::Value(value) => read.push(value),
                Reads::Private => return None,
            }
        }
        Some(hex::encode(Sha256::digest(json!([self.digest, arguments, read]).to_string())))
    }
}
