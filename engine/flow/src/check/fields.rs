//! `"$node.field"` in a setting or a `when`, and `node.field` in a reply's `fields`.

use super::{Checker, Scope, node::Draft, sources::argument_name};
use crate::{
    Json, Spec,
    mistake::Span,
    plan::{Awaited, NodeId, PICK, Source, Step},
    spec::{At, NodeSpec},
};

impl NodeSpec {
    /// Each `node.field` that the node reads.
    fn field_paths(&self) -> Vec<At<String>> {
        let mut paths = Vec::new();
        let settings = self.settings.iter().map(|(_, value)| value);
        for written in settings.chain(&self.repeat).chain(&self.when) {
            paths.extend(names_in(&written.value).into_iter().map(|name| written.with(name.to_owned())));
        }
        if let Some(when @ At { value: Json::Object(tests), .. }) = &self.when {
            paths.extend(super::sources::tests_of(tests).into_iter().map(|(name, _)| when.with(name)));
        }
        if let Some(each) = &self.each
            && let Some(name) = argument_name(&each.value)
        {
            paths.push(each.with(name.to_owned()));
        }
        paths.retain(|path| path.value.contains('.'));
        paths
    }
}

/// Each `"$name"`, at any depth.
fn names_in(value: &Json) -> Vec<&str> {
    match value {
        Json::String(text) => argument_name(text).into_iter().collect(),
        Json::Array(items) => items.iter().flat_map(names_in).collect(),
        Json::Object(entries) => entries.values().flat_map(names_in).collect(),
        _ => Vec::new(),
    }
}

impl<'a> Checker<'a> {
    /// The node that a path starts with, and the rest of the path.
    pub(super) fn field_of<'p>(&mut self, scope: &mut Scope<'a>, path: &'p At<String>) -> Option<(NodeId, &'p str)> {
        let (name, inner) = path.value.split_once('.').unwrap_or((&path.value, ""));
        let node = self.named_node(scope, &path.with(name.to_owned()))?;
        let output = &self.nodes[node].output;
        let layout = self.library.layout(output);
        let first = inner.split('.').next().unwrap_or_default();
        if !inner.is_empty() && !layout.has(first) {
            let mistake =
                scope.spec.mistake(&path.span, format!("`{name}` gives {output}, which has no field `{first}`"));
            return self.fail(mistake.suggest(first, layout.fields));
        }
        Some((node, inner))
    }

    /// A plan node for each field that `node` reads. Each is made once in a scope.
    pub(super) fn pick_fields(&mut self, scope: &mut Scope<'a>, node: &NodeSpec) -> Vec<At<NodeId>> {
        let mut picks = Vec::new();
        for path in node.field_paths() {
            if !scope.picked.contains_key(&path.value) {
                let picked = self.pick(scope, &path);
                scope.picked.insert(path.value.clone(), picked);
            }
            if let Some(picked) = scope.picked[&path.value] {
                picks.push(path.with(picked));
            }
        }
        picks
    }

    fn pick(&mut self, scope: &mut Scope<'a>, path: &At<String>) -> Option<NodeId> {
        let (node, inner) = self.field_of(scope, path)?;
        let settings = vec![("path".to_owned(), Source::Literal(inner.into()))];
        let step = Step::Apply { operator: PICK.clone(), settings, passes_on: false };
        // A field's name may hold any character, and a node's name goes into diagrams as it is.
        let name = format!("{}.field", self.nodes[node].name);
        Some(self.push(&name, step, vec![node], PICK.output.clone()?))
    }

    /// Has the node's first input wait until `other` has a result.
    pub(super) fn await_node(&mut self, spec: &Spec, draft: &mut Draft, awaited: Awaited, other: NodeId, span: &Span) {
        let Some(inputs) = &mut draft.inputs else { return };
        let input = inputs[0];
        let outer = |opener: &Option<NodeId>| opener.map(|opener| self.around(opener));
        let mut around_input = std::iter::successors(Some(self.nodes[input].within), outer);
        if !around_input.any(|opener| opener == self.nodes[other].within) {
            let mistake =
                spec.mistake(span, "that node has one row per element of an `each`, and this one is outside it");
            self.report(mistake.help("name a node of that fan-out in this node's `from`"));
            draft.inputs = None;
            return;
        }
        let name = self.nodes[input].name.clone();
        let awaiting = self.push(&name, Step::Await(awaited), vec![input, other], self.nodes[input].output.clone());
        self.nodes[awaiting].conditional = self.nodes[input].conditional;
        inputs[0] = awaiting;
    }
}
