//! What would mend a node that is given the wrong type. Advice is given only if following it passes the check.

use std::collections::VecDeque;

use super::{Checker, node::Draft};
use crate::{
    Port, Signature, Type,
    plan::{NodeId, Step},
};

/// A longer way from one type to another is more likely a misunderstanding than a missing step.
const MAX_BRIDGE_LENGTH: usize = 4;

impl Checker<'_> {
    pub(super) fn advice(&self, draft: &Draft, operator: &Signature, port: &Port, input: NodeId) -> String {
        let offered = &self.nodes[input].output;
        let written = &draft.written.value;
        let has_one_input = operator.inputs.len() == 1 && written.from.len() == 1;
        if has_one_input && offered.element().is_some_and(|element| (port.accepts)(&element)) {
            return "to run it on every element, write `each` in place of `from`, and put a node with op = \"gather\" \
                after it"
                .to_owned();
        }
        if has_one_input && self.is_fanned_out(input) && (port.accepts)(&offered.list()) {
            return "put a node with op = \"gather\" between them".to_owned();
        }
        match self.bridge(offered, operator, port) {
            Some(bridge) => format!("put {} between them", bridge.join(", then ")),
            None => format!("no operator makes {} of {offered}; take another input, or another operator", port.name()),
        }
    }

    pub(super) fn is_fanned_out(&self, node: NodeId) -> bool {
        self.nodes[node].within.is_some_and(|opener| matches!(self.nodes[opener].step, Step::FanOut { .. }))
    }

    /// The fewest operators that lead from a type to a port, of those that need no setting and no second input.
    fn bridge(&self, offered: &Type, target: &Signature, port: &Port) -> Option<Vec<String>> {
        let is_rejected = |offered: &Type, operator: &Signature| {
            self.library.chains.iter().any(|chain| chain.forbids(offered, operator.name))
        };
        let mut seen = vec![offered.clone()];
        let mut paths = VecDeque::from([(offered.clone(), Vec::new())]);
        while let Some((reached, path)) = paths.pop_front() {
            if (port.accepts)(&reached) && !is_rejected(&reached, target) {
                return Some(path);
            }
            if path.len() == MAX_BRIDGE_LENGTH {
                continue;
            }
            for operator in self.library.operators() {
                let ([input], Some(output)) = (&operator.inputs[..], &operator.output) else { continue };
                let is_plain = !operator.writes && operator.settings.values().all(|setting| !setting.required);
                if is_plain && (input.accepts)(&reached) && !is_rejected(&reached, operator) && !seen.contains(output) {
                    seen.push(output.clone());
                    paths.push_back((output.clone(), [path.clone(), vec![format!("`{}`", operator.name)]].concat()));
                }
            }
        }
        None
    }
}
