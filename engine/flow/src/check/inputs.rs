//! Whether an operator takes what it is given.

use std::sync::Arc;

use super::{Checker, node::Draft};
use crate::{
    Mistake, Signature, Spec,
    mistake::Span,
    plan::{NodeId, Source, Step},
};

impl Checker<'_> {
    pub(super) fn apply(
        &mut self,
        spec: &Spec,
        draft: &Draft,
        operator: &Arc<Signature>,
        settings: Vec<(String, Source)>,
    ) -> Option<NodeId> {
        let inputs = draft.inputs.clone()?;
        if inputs.len() != operator.inputs.len().max(1) {
            let message = format!("`{}` takes {} inputs: {}", operator.name, operator.inputs.len(), operator.types());
            return self.fail(spec.mistake(draft.input_span(), message).help("list them in `from`"));
        }
        self.check_side_by_side(spec, &inputs, draft.input_span())?;
        for (index, &input) in inputs.iter().enumerate() {
            if let Some(mistake) = self.input_mistake(spec, draft, operator, index, input) {
                self.report(mistake);
            }
        }
        let taken = self.nodes[inputs[0]].output.clone();
        let output = operator.output.clone().unwrap_or_else(|| taken.clone());
        let passes_on = output == taken;
        let step = Step::Apply { operator: operator.clone(), settings, passes_on };
        let node = self.push(&draft.name, step, inputs, output);
        self.nodes[node].conditional |= !passes_on && !draft.when.is_empty();
        self.nodes[node].when = draft.when.clone();
        Some(node)
    }

    pub(super) fn rejected_chain(
        &self,
        spec: &Spec,
        input: NodeId,
        operator: &Signature,
        span: &Span,
    ) -> Option<Mistake> {
        let offered = &self.nodes[input].output;
        let chain = self.library.chains.iter().find(|chain| chain.forbids(offered, operator.name))?;
        let message = format!("rejected chain `{}`: {offered} cannot be given to `{}`", chain.name, operator.name);
        Some(spec.mistake(span, message).help(&chain.instead))
    }

    fn input_mistake(
        &self,
        spec: &Spec,
        draft: &Draft,
        operator: &Signature,
        index: usize,
        input: NodeId,
    ) -> Option<Mistake> {
        let written = &draft.written.value;
        let span = written.from.get(index).map_or(draft.input_span(), |name| &name.span);
        if let Some(mistake) = self.rejected_chain(spec, input, operator, span) {
            return Some(mistake);
        }
        let port = operator.inputs.get(index)?;
        let offered = &self.nodes[input].output;
        if (port.accepts)(offered) || (port.optional && written.from.is_empty()) {
            return None;
        }
        let takes = format!("`{}` takes {}", operator.name, port.name());
        if written.from.is_empty() && self.is_start(input) {
            let mistake = spec.mistake(span, format!("{takes}, but has no `from`"));
            return Some(mistake.help(format!("name in `from` a node that gives {}", port.name())));
        }
        let mistake = spec.mistake(span, format!("{takes}, but `{}` gives {offered}", self.nodes[input].name));
        Some(mistake.help(self.advice(draft, operator, port, input)))
    }

    fn is_start(&self, node: NodeId) -> bool {
        match self.nodes[node].step {
            Step::Start => true,
            Step::Await(_) => self.is_start(self.nodes[node].inputs[0]),
            _ => false,
        }
    }
}
