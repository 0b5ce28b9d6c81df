//! One written node into plan nodes: its fan-out, loop and stand-in around an operator, a part or a gather.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{
    Checker, Scope,
    sources::{Bindings, argument_name},
};
use crate::{
    Arguments, Data, Json, Kind, Param, Signature, Spec, Type,
    mistake::Span,
    plan::{Awaited, Condition, MAX_ROUNDS, Node, NodeId, Step},
    spec::{Action, At, NodeSpec},
};

const GATHER: &str = "gather";

/// What a node runs.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Operator(&'a Arc<Signature>),
    Part(&'a Spec),
    Gather,
}

/// A node on its way to being checked.
pub(super) struct Draft<'a> {
    pub name: String,
    pub written: &'a At<NodeSpec>,
    /// `None` after a mistake upstream: the settings are still checked.
    pub inputs: Option<Vec<NodeId>>,
    pub when: Vec<Condition>,
    /// The fan-out that the node opens, and the name that a plain element fills.
    pub fan_out: Option<NodeId>,
    pub element_as: Option<String>,
}

impl Draft<'_> {
    /// Where the node's input is written.
    pub fn input_span(&self) -> &Span {
        let node = &self.written.value;
        node.from.first().or(node.each.as_ref()).map_or(&self.written.span, |name| &name.span)
    }
}

/// What a stand-in takes over from the node that names it in `fallback`.
pub(super) struct Replaced {
    name: String,
    output: NodeId,
    fan_out: Option<NodeId>,
    element_as: Option<String>,
    span: Span,
}

impl<'a> Checker<'a> {
    pub(super) fn node(
        &mut self,
        scope: &mut Scope<'a>,
        name: &str,
        written: &'a At<NodeSpec>,
        replaced: Option<Replaced>,
    ) -> Option<NodeId> {
        let spec = scope.spec;
        let node = &written.value;
        let name = match &replaced {
            Some(replaced) => format!("{}.{name}", replaced.name),
            None => format!("{}{name}", scope.prefix),
        };
        let mut draft = Draft {
            name,
            written,
            inputs: self.inputs(scope, node),
            when: scope.when.clone(),
            fan_out: None,
            element_as: None,
        };
        let picks = self.pick_fields(scope, node);
        if let Some(when) = &node.when {
            draft.when.extend(self.conditions(scope, when));
        }
        let target = self.target(spec, node.action.as_ref()?)?;
        let params = self.params(target);

        self.choose_input(spec, &mut draft, target);
        if let Some(replaced) = replaced {
            self.await_failure(spec, &mut draft, replaced);
        }
        for pick in &picks {
            self.await_node(spec, &mut draft, Awaited::Field, pick.value, &pick.span);
        }
        if let Some(each) = &node.each {
            draft.element_as = node.element_name(&params).map(str::to_owned);
            draft.fan_out = self.fan_out(scope, &mut draft, each);
            draft.inputs = draft.fan_out.map(|fan_out| vec![fan_out]);
        }
        let loop_start = node.repeat.as_ref().map(|times| self.loop_start(scope, &mut draft, times));

        let settings = self.settings(scope, &draft, target, &params);
        let mut output = match target {
            Target::Operator(operator) => self.apply(spec, &draft, operator, settings),
            Target::Part(part) => self.inline(spec, &draft, part, settings.into_iter().collect()),
            Target::Gather => self.gather(spec, &draft),
        }?;
        if let (Some(times), Some(start)) = (&node.repeat, loop_start) {
            output = self.loop_end(spec, &draft.name, start?, output, &times.span)?;
        }
        match &node.fallback {
            Some(stand_in) => self.fallback(scope, &draft, output, stand_in),
            None => Some(output),
        }
    }

    fn inputs(&mut self, scope: &mut Scope<'a>, node: &NodeSpec) -> Option<Vec<NodeId>> {
        if let Some(each) = &node.each
            && argument_name(&each.value).is_none()
        {
            if let Some(from) = node.from.first() {
                let mistake = scope.spec.mistake(&from.span, "`each` already names this node's input");
                self.report(mistake.help("remove `from`"));
            }
            return Some(vec![self.named_node(scope, each)?]);
        }
        if node.from.is_empty() { Some(vec![scope.entry?]) } else { self.named_nodes(scope, &node.from) }
    }

    fn params(&self, target: Target<'a>) -> IndexMap<&'a str, &'a Param> {
        match target {
            Target::Operator(operator) => {
                operator.settings.iter().map(|(name, param)| (name.as_str(), param)).collect()
            }
            Target::Part(part) => self.library.visible_args(part),
            Target::Gather => IndexMap::new(),
        }
    }

    /// Several names in `from` are alternatives, unless the operator takes several inputs.
    fn choose_input(&mut self, spec: &Spec, draft: &mut Draft, target: Target) {
        let node = &draft.written.value;
        let takes_several = matches!(target, Target::Operator(operator) if operator.inputs.len() > 1);
        if takes_several && node.each.is_none() && node.repeat.is_none() {
            return;
        }
        if let Some(inputs) = draft.inputs.take() {
            draft.inputs = self.first_of(spec, &draft.name, inputs, draft.input_span()).map(|input| vec![input]);
        }
    }

    fn target(&mut self, spec: &Spec, action: &Action) -> Option<Target<'a>> {
        let library = self.library;
        match action {
            Action::Operator(name) if name.value == GATHER => Some(Target::Gather),
            Action::Operator(name) => {
                if let Some(operator) = library.operators.get(name.value.as_str()) {
                    return Some(Target::Operator(operator));
                }
                let mistake = spec.mistake(&name.span, format!("no operator is named `{}`", name.value));
                if library.specs.contains_key(&name.value) && !self.inlining.contains(&name.value.as_str()) {
                    return self.fail(mistake.help("that is a part: write `use` in place of `op`"));
                }
                self.fail(mistake.suggest(&name.value, library.operators.keys().chain([&GATHER])))
            }
            Action::Part(name) if self.inlining.contains(&name.value.as_str()) => {
                self.fail(spec.mistake(&name.span, format!("`{}` uses itself, which is a cycle", name.value)))
            }
            Action::Part(name) => self.named_spec(spec, name).map(Target::Part),
        }
    }

    pub(super) fn named_spec(&mut self, spec: &Spec, name: &At<String>) -> Option<&'a Spec> {
        let library = self.library;
        if let Some(found) = library.specs.get(&name.value) {
            return Some(found);
        }
        let mistake = spec.mistake(&name.span, format!("no part or tool is named `{}`", name.value));
        if name.value == GATHER || library.operators.contains_key(name.value.as_str()) {
            return self.fail(mistake.help("that is an operator: write `op` in place of `use`"));
        }
        let can_be_used =
            |other: &&Arc<Spec>| other.reply.fields.is_empty() && !self.inlining.contains(&other.header.name.as_str());
        let usable: Vec<_> = library.specs().filter(can_be_used).map(|other| &other.header.name).collect();
        self.fail(mistake.suggest(&name.value, usable))
    }

    /// The node's `when` moves to the fan-out, which then makes no rows.
    fn fan_out(&mut self, scope: &mut Scope<'a>, draft: &mut Draft, each: &At<String>) -> Option<NodeId> {
        let spec = scope.spec;
        let argument = argument_name(&each.value).map(|name| self.argument(scope, name, &each.span));
        let input = draft.inputs.as_ref()?[0];
        let offered = self.nodes[input].output.clone();
        let not_a_list =
            |found| spec.mistake(&each.span, format!("`each` needs a list, but `{}` has the type {found}", each.value));
        let (list, output) = match argument {
            Some(argument) => {
                let (list, param) = argument?;
                if !matches!(param.kind, Kind::Array | Kind::Json) {
                    return self.fail(not_a_list(param.kind.name()));
                }
                (Some(list), offered)
            }
            None => match offered.element() {
                Some(element) => (None, element),
                None if self.library.layout(&offered).has_records => (None, Type::named(Arguments::NAME)),
                None => return self.fail(not_a_list(offered.to_string())),
            },
        };
        let step = Step::FanOut { list, element_as: draft.element_as.clone() };
        let fan_out = self.push(&draft.name, step, vec![input], output);
        self.nodes[fan_out].conditional |= !draft.when.is_empty();
        self.nodes[fan_out].when = std::mem::take(&mut draft.when);
        Some(fan_out)
    }

    /// The node's `when` moves to the loop, which then runs no round.
    fn loop_start(&mut self, scope: &mut Scope<'a>, draft: &mut Draft, times: &At<Json>) -> Option<NodeId> {
        let times = self.count(scope, "repeat", times, MAX_ROUNDS as u64);
        let input = draft.inputs.as_ref()?[0];
        let start = self.push(&draft.name, Step::LoopStart { times }, vec![input], self.nodes[input].output.clone());
        self.nodes[start].when = std::mem::take(&mut draft.when);
        draft.inputs = Some(vec![start]);
        Some(start)
    }

    fn loop_end(&mut self, spec: &Spec, name: &str, start: NodeId, body: NodeId, span: &Span) -> Option<NodeId> {
        let taken = self.nodes[start].output.clone();
        let given = &self.nodes[body].output;
        if taken != *given || self.nodes[body].within != Some(start) {
            let message = format!("`repeat` feeds a node its own result, but this takes one {taken} and gives {given}");
            return self.fail(
                spec.mistake(span, message).help("end the part in the type that it takes, with every fan-out gathered"),
            );
        }
        Some(self.push(name, Step::LoopEnd { start }, vec![body], taken))
    }

    /// The stand-in is checked anew for each node that names it, since it runs only when that one fails.
    fn fallback(&mut self, scope: &mut Scope<'a>, draft: &Draft, output: NodeId, name: &At<String>) -> Option<NodeId> {
        let spec = scope.spec;
        let span = &name.span;
        let replaced = Replaced {
            name: draft.name.clone(),
            output,
            fan_out: draft.fan_out,
            element_as: draft.element_as.clone(),
            span: span.clone(),
        };
        let stand_in = self.visit(scope, name, Some(replaced))?;
        self.check_side_by_side(spec, &[output, stand_in], span)?;
        let wanted = self.nodes[output].output.clone();
        let given = &self.nodes[stand_in].output;
        if *given != wanted {
            let message =
                format!("a stand-in has to give {wanted}, as this node does, but `{}` gives {given}", name.value);
            return self.fail(spec.mistake(span, message));
        }
        let either = self.push(&draft.name, Step::Fallback, vec![output, stand_in], wanted);
        self.nodes[either].conditional = self.nodes[output].conditional;
        Some(either)
    }

    /// Closes a stand-in's branch unless the node that it replaces fails. With no input of its own, it runs on the
    /// same element as that node.
    fn await_failure(&mut self, spec: &Spec, draft: &mut Draft, replaced: Replaced) {
        let node = &draft.written.value;
        if let Some(fan_out) = replaced.fan_out
            && node.from.is_empty()
            && node.each.is_none()
        {
            draft.inputs = Some(vec![fan_out]);
            draft.fan_out = Some(fan_out);
            draft.element_as = replaced.element_as;
        }
        self.await_node(spec, draft, Awaited::Failure, replaced.output, &replaced.span);
    }

    fn inline(&mut self, spec: &Spec, draft: &Draft, part: &'a Spec, bindings: Bindings) -> Option<NodeId> {
        let entry = draft.inputs.as_ref()?[0];
        let name = &part.header.name;
        let offered = &self.nodes[entry].output;
        if let Some(wanted) = &part.header.input
            && wanted != offered.as_str()
        {
            return self.fail(spec.mistake(draft.input_span(), format!("`{name}` takes {wanted}, but gets {offered}")));
        }
        if !part.reply.fields.is_empty() {
            return self.fail(
                spec.mistake(&draft.written.span, format!("`{name}` has reply `fields`, so it cannot be a part")),
            );
        }
        let mut scope = Scope::new(part, Some(bindings), format!("{}.", draft.name), Some(entry), draft.when.clone());
        let earlier_nodes = self.nodes.len();
        let earlier_mistakes = self.mistakes.len();
        let graph = self.graph(&mut scope);
        // A part that takes no input would silently ignore the value that it was handed.
        if part.header.input.is_none() && !draft.written.value.from.is_empty() {
            let mut operators = self.nodes[earlier_nodes..].iter().filter_map(Node::operator);
            if let Some(mistake) =
                operators.find_map(|operator| self.rejected_chain(spec, entry, operator, draft.input_span()))
            {
                self.mistakes.truncate(earlier_mistakes);
                return self.fail(mistake);
            }
        }
        let (reply, _) = graph?;
        self.first_of(part, &draft.name, reply, &part.reply.from[0].span)
    }

    fn gather(&mut self, spec: &Spec, draft: &Draft) -> Option<NodeId> {
        let input = draft.inputs.as_ref()?[0];
        if let Some(when) = &draft.written.value.when {
            self.report(spec.mistake(&when.span, "a gather cannot be skipped").help("remove `when`"));
        }
        if !self.is_fanned_out(input) {
            let mistake = spec.mistake(draft.input_span(), "there is nothing to gather: this input has one row");
            return self.fail(mistake.help("a gather ends what a node with `each` began"));
        }
        Some(self.push(&draft.name, Step::Gather, vec![input], self.nodes[input].output.list()))
    }
}
