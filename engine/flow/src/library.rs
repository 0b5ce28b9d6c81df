//! Everything that a spec may name.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use crate::{Chain, Layout, Mistake, Operator, Plan, Signature, Spec, Type, did_you_mean, spec::Action};

#[derive(Clone, Default)]
pub struct Library {
    pub(crate) operators: BTreeMap<&'static str, Arc<Signature>>,
    pub(crate) specs: BTreeMap<String, Arc<Spec>>,
    pub(crate) chains: Vec<Arc<Chain>>,
    built_in: BTreeSet<String>,
}

impl Library {
    pub fn add<O: Operator>(&mut self) -> &mut Self {
        let earlier = self.operators.insert(O::NAME, Arc::new(Signature::of::<O>()));
        assert!(earlier.is_none(), "two operators are named {}", O::NAME);
        self
    }

    /// Makes a part or a tool available to `use`. A name is never replaced.
    pub fn add_spec(&mut self, spec: Arc<Spec>) -> Result<(), Mistake> {
        if let Some(earlier) = self.specs.get(&spec.header.name) {
            let message = format!("the name `{}` is taken by {}", spec.header.name, earlier.file.name());
            return Err(spec.mistake(&spec.name_span, message).help("choose another name"));
        }
        self.specs.insert(spec.header.name.clone(), spec);
        Ok(())
    }

    /// The specs so far come with the program. Those added later are the user's own.
    pub fn mark_built_in(&mut self) {
        self.built_in = self.specs.keys().cloned().collect();
    }

    /// The user's own specs that the named one is made of, itself included: their texts, by name.
    pub fn own_texts<'a>(&'a self, name: &'a str) -> BTreeMap<&'a str, &'a str> {
        let mut texts = BTreeMap::new();
        let mut names = vec![name];
        while let Some(name) = names.pop() {
            let Some(spec) = self.specs.get(name) else { continue };
            if self.built_in.contains(name) || texts.insert(name, spec.text()).is_some() {
                continue;
            }
            for node in spec.nodes.values() {
                if let Some(Action::Part(part)) = &node.value.action {
                    names.push(&part.value);
                }
            }
        }
        texts
    }

    pub fn reject(&mut self, chains: impl IntoIterator<Item = Chain>) {
        self.chains.extend(chains.into_iter().map(Arc::new));
    }

    pub fn operators(&self) -> impl Iterator<Item = &Signature> {
        self.operators.values().map(Arc::as_ref)
    }

    pub(crate) fn layout(&self, of: &Type) -> Layout {
        if of.element().is_some() {
            return Layout::LIST;
        }
        let mut layouts = self.operators().filter_map(|operator| operator.layout);
        layouts.find(|layout| layout.name == of.as_str()).unwrap_or_default()
    }

    pub fn chains(&self) -> impl Iterator<Item = &Chain> {
        self.chains.iter().map(Arc::as_ref)
    }

    pub fn specs(&self) -> impl Iterator<Item = &Arc<Spec>> {
        self.specs.values()
    }

    pub fn spec(&self, name: &str) -> Option<&Arc<Spec>> {
        self.specs.get(name)
    }

    /// "did you mean `x`?" for a name that is mistyped, or that lacks a prefix.
    pub fn nearest_spec(&self, name: &str) -> Option<String> {
        let whole = self.specs.keys().find(|known| known.split_once('_').is_some_and(|(_, rest)| rest == name));
        did_you_mean(whole.map_or(name, String::as_str), self.specs.keys())
    }

    /// The only way to a [`Plan`]. Reports every mistake, not just the first.
    pub fn check(&self, spec: &Spec) -> Result<Plan, Vec<Mistake>> {
        crate::check::check(self, spec)
    }
}
