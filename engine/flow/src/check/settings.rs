//! Where each setting of an operator, or argument of a part, gets its value.

use std::path::Path;

use indexmap::IndexMap;

use super::{
    Checker, Scope,
    node::{Draft, Target},
};
use crate::{
    FOLDER, Json, Library, Mistake, Param, Spec,
    plan::Source,
    spec::{Action, At, NodeSpec},
};

const FORWARD: &str = "forward";

impl Library {
    /// What `"$name"` can mean in a spec: its own arguments, then those that its parts bring.
    pub(crate) fn visible_args<'a>(&'a self, spec: &'a Spec) -> IndexMap<&'a str, &'a Param> {
        self.args_within(spec, &mut Vec::new())
    }

    fn args_within<'a>(&'a self, spec: &'a Spec, outer: &mut Vec<&'a str>) -> IndexMap<&'a str, &'a Param> {
        let mut visible: IndexMap<_, _> = spec.declared_args().collect();
        outer.push(&spec.header.name);
        for node in spec.nodes.values().map(|node| &node.value) {
            let name = match (&node.action, &node.forward) {
                (Some(Action::Part(part)), _) => part,
                (_, Some(tool)) => tool,
                _ => continue,
            };
            if outer.contains(&name.value.as_str()) {
                continue;
            }
            let Some(part) = self.specs.get(&name.value) else { continue };
            let params = self.args_within(part, outer);
            let element_as = node.element_name(&params);
            for (name, param) in params.into_iter().filter(|(name, _)| node.brings(name) && Some(*name) != element_as) {
                visible.entry(name).or_insert(param);
            }
        }
        outer.pop();
        visible
    }
}

impl NodeSpec {
    fn setting(&self, name: &str) -> Option<&At<Json>> {
        self.settings.iter().find(|(key, _)| key.value == name).map(|(_, written)| written)
    }

    fn sets(&self, name: &str) -> bool {
        self.setting(name).is_some()
    }

    fn brings(&self, name: &str) -> bool {
        let lists = |names: &Vec<At<String>>| names.iter().any(|listed| listed.value == name);
        !self.sets(name) && !lists(&self.except) && self.brings.as_ref().is_none_or(lists)
    }

    /// What a plain element of `each` fills: `as`, or else the first required name that the node does not set.
    pub(super) fn element_name<'a>(&'a self, params: &IndexMap<&'a str, &'a Param>) -> Option<&'a str> {
        self.each.as_ref()?;
        if let Some(name) = &self.element_as {
            return Some(&name.value);
        }
        params.iter().find(|(name, param)| param.required && !self.sets(name)).map(|(name, _)| *name)
    }
}

impl<'a> Checker<'a> {
    /// A source for each of the target's settings or arguments that has one.
    pub(super) fn settings(
        &mut self,
        scope: &mut Scope<'a>,
        draft: &Draft,
        target: Target<'a>,
        params: &IndexMap<&str, &Param>,
    ) -> Vec<(String, Source)> {
        let spec = scope.spec;
        let node = &draft.written.value;
        self.check_keys(spec, node.settings.iter().map(|(key, _)| key).chain(&node.element_as), params);
        if node.forward.is_none() {
            self.check_keys(spec, node.brings.iter().flatten().chain(&node.except), params);
        }
        if let Some(tool) = &node.forward
            && !params.contains_key(FORWARD)
        {
            self.report(spec.mistake(&tool.span, "this node calls no tool, so it has no use for `forward`"));
        }
        let mut sources = Vec::new();
        for (&name, &param) in params {
            if matches!(target, Target::Operator(operator) if operator.fixed.contains(&name)) {
                if let Some(source) = self.fixed_setting(scope, draft, name, param) {
                    sources.push((name.to_owned(), source));
                }
                continue;
            }
            let by_element = draft.element_as.as_deref() == Some(name);
            let source = match node.setting(name) {
                Some(written) => {
                    let source = self.source(scope, name, param, written);
                    if let (Target::Operator(operator), Source::Literal(value)) = (target, &source)
                        && let Err(problem) = (operator.check_setting)(name, value)
                        && !value.is_null()
                    {
                        self.report(spec.mistake(&written.span, format!("`{name}` {problem}")));
                    }
                    sources.push((name.to_owned(), source));
                    continue;
                }
                None if name == FORWARD && node.forward.is_some() => {
                    self.forwarded(scope, node).unwrap_or(Self::UNKNOWN)
                }
                None if matches!(target, Target::Part(_)) && node.brings(name) && !by_element => {
                    self.bound(scope, name, param)
                }
                None if param.required && !by_element => {
                    self.report(missing(spec, draft, name, param));
                    continue;
                }
                None => Source::Literal(param.default.clone().unwrap_or_default()),
            };
            let source = match draft.fan_out {
                Some(fan_out) => Source::Element { fan_out, name: name.to_owned(), otherwise: Box::new(source) },
                None => source,
            };
            sources.push((name.to_owned(), source));
        }
        sources
    }

    /// See [`crate::Operator::FIXED`].
    fn fixed_setting(&mut self, scope: &mut Scope<'a>, draft: &Draft, name: &str, param: &Param) -> Option<Source> {
        let spec = scope.spec;
        let value = match draft.written.value.setting(name) {
            Some(written) => match self.source(scope, name, param, written) {
                Source::Literal(value) => value,
                _ => {
                    let mistake = spec.mistake(&written.span, format!("`{name}` has to be written out in the spec"));
                    return self.fail(mistake.help("no argument or page may choose it"));
                }
            },
            None if param.required => return self.fail(missing(spec, draft, name, param)),
            None => param.default.clone().unwrap_or_default(),
        };
        if name != FOLDER {
            return Some(Source::Literal(value));
        }
        let file = std::path::absolute(spec.file.name()).unwrap_or_default();
        let folder = file.parent().unwrap_or(Path::new(".")).join(value.as_str().unwrap_or_default());
        Some(Source::Literal(folder.to_string_lossy().into()))
    }

    /// `{tool, arguments}`, with those of the tool's arguments that the node brings.
    fn forwarded(&mut self, scope: &mut Scope<'a>, node: &NodeSpec) -> Option<Source> {
        let tool = self.named_spec(scope.spec, node.forward.as_ref()?)?;
        let params = self.library.visible_args(tool);
        self.check_keys(scope.spec, node.brings.iter().flatten().chain(&node.except), &params);
        let brought = params.into_iter().filter(|(name, _)| node.brings(name));
        let arguments = brought.map(|(name, param)| (name.to_owned(), self.bound(scope, name, param))).collect();
        let name = Source::Literal(tool.header.name.as_str().into());
        Some(Source::Table(vec![("tool".into(), name), ("arguments".into(), Source::Table(arguments))]))
    }

    fn check_keys<'k>(
        &mut self,
        spec: &Spec,
        keys: impl Iterator<Item = &'k At<String>>,
        params: &IndexMap<&str, &Param>,
    ) {
        for key in keys.filter(|key| !params.contains_key(key.value.as_str())) {
            let known = params.keys().chain(&["from", "when", "each", "repeat", "fallback"]);
            self.report(spec.mistake(&key.span, format!("unknown setting `{}`", key.value)).suggest(&key.value, known));
        }
    }
}

fn missing(spec: &Spec, draft: &Draft, name: &str, param: &Param) -> Mistake {
    let mistake = spec.mistake(&draft.written.span, format!("this node needs the setting `{name}`"));
    mistake.help(format!("{name}: {}. {}", param.summary(), param.description))
}
