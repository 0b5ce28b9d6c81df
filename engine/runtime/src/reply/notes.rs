//! What operators add to a reply beside its content. None of it is signed.

use flow::{Decision, Json, Object};
use serde::Serialize;
use serde_json::json;

#[derive(Clone, Debug, Default)]
pub struct Notes {
    fields: Object,
    warnings: Vec<&'static str>,
    decisions: Vec<Decision>,
}

impl Notes {
    /// A field with nothing to say is left out.
    pub fn set(&mut self, name: &str, value: impl Serialize) {
        let value = json!(value);
        if !value.is_null() {
            self.fields.insert(name.to_owned(), value);
        }
    }

    pub fn get(&self, name: &str) -> Option<&Json> {
        self.fields.get(name)
    }

    pub fn warn(&mut self, warning: &'static str) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn warns(&self, warning: &str) -> bool {
        self.warnings.contains(&warning)
    }

    /// Says what the caller should do next, and why.
    pub fn decide(&mut self, action: impl Into<String>, reason: impl Into<String>) {
        self.add_decision(Decision::new(action, reason));
    }

    fn add_decision(&mut self, decision: Decision) {
        if !self.decisions.contains(&decision) {
            self.decisions.push(decision);
        }
    }

    /// Takes over the warnings and decisions of one of several sources.
    pub fn absorb(&mut self, source: &Self) {
        self.absorb_warnings(source);
        for decision in &source.decisions {
            self.add_decision(decision.clone());
        }
    }

    pub fn absorb_warnings(&mut self, source: &Self) {
        for warning in &source.warnings {
            self.warn(warning);
        }
    }

    /// A field of the reply itself is never replaced.
    pub fn add_to(self, reply: &mut Object) {
        for (name, value) in self.fields {
            reply.entry(name).or_insert(value);
        }
        if !self.warnings.is_empty() {
            reply.insert("warnings".into(), json!(self.warnings));
        }
        if !self.decisions.is_empty() {
            reply.insert("agentMeta".into(), json!({ "decisions": self.decisions }));
        }
    }
}
