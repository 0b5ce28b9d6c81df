//! The type check. It walks a spec from its reply, inlines parts and goes on after each mistake.
//!
//! A function that returns `None` has reported why, or depends on one that has.

mod advice;
mod fields;
mod inputs;
mod node;
mod settings;
mod sources;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use crate::{
    Arguments, Data, Library, Mistake, Param, Plan, Spec, Type,
    mistake::Span,
    plan::{Condition, DEADLINE, Field, Node, NodeId, Source, Step},
    spec::At,
};

/// Parts that use parts could otherwise grow a plan without bound.
const MAX_NODES: usize = 500;

pub(crate) fn check(library: &Library, spec: &Spec) -> Result<Plan, Vec<Mistake>> {
    let args = spec.args.iter().map(|(name, param)| (name.clone(), param.value.clone())).collect();
    let mut checker =
        Checker { library, args, nodes: Vec::new(), inlining: Vec::new(), texts: Sha256::new(), mistakes: Vec::new() };
    let start = match &spec.header.input {
        Some(input) if !spec.is_tool => Type::named(input),
        _ => Type::named(Arguments::NAME),
    };
    let entry = checker.push("start", Step::Start, Vec::new(), start);
    let mut scope = Scope::new(spec, None, String::new(), Some(entry), Vec::new());
    let (reply, fields) = checker.graph(&mut scope).unwrap_or_default();
    if spec.is_tool {
        checker.check_reply(spec, &reply, &fields);
    }

    // What a call cannot do without comes first, wherever it was declared.
    checker.args.sort_by_key(|_, param| !param.required);
    let Checker { args, nodes, texts, mut mistakes, .. } = checker;
    if !mistakes.is_empty() {
        mistakes.sort_by_cached_key(Mistake::order);
        mistakes.dedup_by_key(|mistake| mistake.order());
        return Err(mistakes);
    }
    let used =
        |chain: &crate::Chain| nodes.iter().filter_map(Node::operator).any(|operator| chain.reaches(operator.name));
    let chains = library.chains.iter().filter(|chain| used(chain)).cloned().collect();
    Ok(Plan { header: spec.header.clone(), args, nodes, reply, fields, chains, digest: hex::encode(texts.finalize()) })
}

struct Checker<'a> {
    library: &'a Library,
    args: IndexMap<String, Param>,
    nodes: Vec<Node>,
    /// The specs being inlined, outermost first.
    inlining: Vec<&'a str>,
    texts: Sha256,
    mistakes: Vec<Mistake>,
}

/// One spec, or one use of a part.
struct Scope<'a> {
    spec: &'a Spec,
    /// How the node that uses the part fills its arguments; `None` in the outermost spec.
    bindings: Option<sources::Bindings>,
    prefix: String,
    /// Feeds the nodes that have no `from`.
    entry: Option<NodeId>,
    when: Vec<Condition>,
    checked: HashMap<&'a str, Option<NodeId>>,
    /// The nodes that some `fallback` names.
    stand_ins: HashSet<&'a str>,
    /// The plan node for each `node.field` that has been read.
    picked: HashMap<String, Option<NodeId>>,
    visiting: Vec<&'a str>,
    used_args: HashSet<String>,
}

impl<'a> Scope<'a> {
    fn new(
        spec: &'a Spec,
        bindings: Option<sources::Bindings>,
        prefix: String,
        entry: Option<NodeId>,
        when: Vec<Condition>,
    ) -> Self {
        Self {
            spec,
            bindings,
            prefix,
            entry,
            when,
            checked: HashMap::new(),
            stand_ins: HashSet::new(),
            picked: HashMap::new(),
            visiting: Vec::new(),
            used_args: HashSet::new(),
        }
    }

    fn has_seen(&self, node: &str) -> bool {
        self.checked.contains_key(node) || self.stand_ins.contains(node)
    }
}

impl<'a> Checker<'a> {
    fn graph(&mut self, scope: &mut Scope<'a>) -> Option<(Vec<NodeId>, Vec<Field>)> {
        let spec = scope.spec;
        let earlier_mistakes = self.mistakes.len();
        self.texts.update(spec.text());
        self.mistakes.extend(spec.mistakes.iter().cloned());
        self.inlining.push(&spec.header.name);

        let reply = self.named_nodes(scope, &spec.reply.from);
        let fields: Vec<_> = spec.reply.fields.iter().map(|(name, path)| self.field(scope, name, path)).collect();
        let unused: Vec<_> = spec.nodes.iter().filter(|(name, _)| !scope.has_seen(name)).collect();
        for (name, node) in &unused {
            self.named_node(scope, &node.with((*name).clone()));
        }
        // After another mistake, an unused node or argument is usually only a result of it.
        if self.mistakes.len() == earlier_mistakes {
            for (name, node) in unused {
                let mistake = spec.mistake(&node.span, format!("`{name}` does not lead to the reply"));
                self.report(mistake.help("use it or remove it"));
            }
            self.report_unread_arguments(scope);
        }
        self.inlining.pop();
        let reply = reply.filter(|reply| !reply.is_empty())?;
        let fields = fields.into_iter().collect::<Option<_>>()?;
        Some((reply, fields))
    }

    fn report_unread_arguments(&mut self, scope: &Scope) {
        for (name, arg) in &scope.spec.args {
            if name != DEADLINE && !scope.used_args.contains(name) {
                let mistake = scope.spec.mistake(&arg.span, format!("no node reads the argument `{name}`"));
                self.report(mistake.help(format!("write \"${name}\" in a setting, or remove it")));
            }
        }
    }

    fn field(&mut self, scope: &mut Scope<'a>, name: &str, path: &At<String>) -> Option<Field> {
        let (node, path) = self.field_of(scope, path)?;
        Some(Field { name: name.to_owned(), node, path: path.to_owned() })
    }

    fn check_reply(&mut self, spec: &Spec, reply: &[NodeId], fields: &[Field]) {
        let field_nodes = fields.iter().map(|field| &field.node).zip(spec.reply.fields.iter().map(|(_, path)| path));
        for (&node, name) in reply.iter().zip(&spec.reply.from).chain(field_nodes) {
            if self.nodes[node].within.is_some() {
                let mistake = spec.mistake(&name.span, format!("`{}` has one row per element of `each`", name.value));
                self.report(mistake.help("add a node with op = \"gather\" after it, and reply from that"));
            }
        }
        if let ([node], [name]) = (reply, spec.reply.from.as_slice())
            && self.nodes[*node].conditional
        {
            let mistake =
                spec.mistake(&name.span, format!("`{}` has no value when a `when` before it is false", name.value));
            self.report(
                mistake.help("only a node that gives the type it takes can be skipped; or list alternatives in `from`"),
            );
        }
    }

    /// Checks them all, even after one has failed.
    fn named_nodes(&mut self, scope: &mut Scope<'a>, names: &[At<String>]) -> Option<Vec<NodeId>> {
        let nodes: Vec<_> = names.iter().map(|name| self.named_node(scope, name)).collect();
        nodes.into_iter().collect()
    }

    fn named_node(&mut self, scope: &mut Scope<'a>, name: &At<String>) -> Option<NodeId> {
        let spec = scope.spec;
        if name.value == "input" && spec.header.input.is_some() && !spec.nodes.contains_key("input") {
            return scope.entry;
        }
        match scope.checked.get(name.value.as_str()) {
            Some(&checked) => checked,
            None => self.visit(scope, name, None),
        }
    }

    fn visit(&mut self, scope: &mut Scope<'a>, name: &At<String>, replaced: Option<node::Replaced>) -> Option<NodeId> {
        let spec = scope.spec;
        let Some((key, node)) = spec.nodes.get_key_value(&name.value) else {
            let mistake = spec.mistake(&name.span, format!("no node is named `{}`", name.value));
            // Naming a node that is being visited would close a cycle.
            let earlier = spec.nodes.keys().filter(|other| !scope.visiting.contains(&other.as_str()));
            return self.fail(mistake.suggest(&name.value, earlier));
        };
        if let Some(first) = scope.visiting.iter().position(|visited| visited == key) {
            let cycle = scope.visiting[first..].join(" <- ");
            let mistake = spec.mistake(&name.span, format!("these nodes form a cycle: {cycle} <- {key}"));
            return self.fail(mistake.help("a graph flows one way; to loop, put `repeat` on a node"));
        }
        if self.nodes.len() + scope.visiting.len() + scope.checked.len() > MAX_NODES {
            let message = format!("the graph is past the limit of {MAX_NODES} nodes");
            return self.fail(spec.mistake(&spec.name_span, message));
        }
        let is_stand_in = replaced.is_some();
        scope.visiting.push(key);
        let checked = self.node(scope, key, node, replaced);
        scope.visiting.pop();
        if is_stand_in {
            scope.stand_ins.insert(key);
        } else {
            scope.checked.insert(key, checked);
        }
        checked
    }

    /// One node that stands for whichever of `inputs` ran.
    fn first_of(&mut self, spec: &Spec, name: &str, inputs: Vec<NodeId>, span: &Span) -> Option<NodeId> {
        if let [only] = inputs[..] {
            return Some(only);
        }
        self.check_side_by_side(spec, &inputs, span)?;
        let output = self.nodes[*inputs.first()?].output.clone();
        if let Some(&other) = inputs.iter().find(|&&input| self.nodes[input].output != output) {
            let message = format!("alternatives need one type, and here {output} meets {}", self.nodes[other].output);
            return self.fail(spec.mistake(span, message));
        }
        let first = self.push(name, Step::First, inputs, output);
        self.nodes[first].conditional = false;
        Some(first)
    }

    /// Rows can only be paired if they are in the same fan-out.
    fn check_side_by_side(&mut self, spec: &Spec, inputs: &[NodeId], span: &Span) -> Option<()> {
        if inputs.windows(2).all(|pair| self.nodes[pair[0]].within == self.nodes[pair[1]].within) {
            return Some(());
        }
        let mistake = spec.mistake(span, "these nodes are not in the same fan-out");
        self.fail(mistake.help("both have to come after the same `each` and before its gather, or after none"))
    }

    fn push(&mut self, name: &str, step: Step, inputs: Vec<NodeId>, output: Type) -> NodeId {
        let id = self.nodes.len();
        let outer = inputs.first().and_then(|&input| self.nodes[input].within);
        let mut conditional = inputs.iter().any(|&input| self.nodes[input].conditional);
        let within = match (&step, outer) {
            (Step::FanOut { .. } | Step::LoopStart { .. }, _) => Some(id),
            (Step::Gather | Step::LoopEnd { .. }, Some(opener)) => {
                conditional |= self.nodes[opener].conditional;
                self.around(opener)
            }
            _ => outer,
        };
        self.nodes.push(Node { name: name.to_owned(), step, inputs, when: Vec::new(), output, within, conditional });
        id
    }

    /// The fan-out or loop around the one that `opener` opens.
    fn around(&self, opener: NodeId) -> Option<NodeId> {
        let input = self.nodes[opener].inputs[0];
        self.nodes[input].within
    }

    fn report(&mut self, mistake: Mistake) {
        self.mistakes.push(mistake);
    }

    fn fail<T>(&mut self, mistake: Mistake) -> Option<T> {
        self.report(mistake);
        None
    }

    /// Stands in for a source that had a mistake; the plan is never built.
    const UNKNOWN: Source = Source::Literal(crate::Json::Null);
}
