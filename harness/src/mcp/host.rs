//! The application behind a client: it answers a server's questions from a script, and remembers what it was told.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

/// What a server can ask of a client.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Question {
    Sampling,
    Elicitation,
    Roots,
}

impl Question {
    pub fn of_method(method: &str) -> Option<Self> {
        match method {
            "sampling/createMessage" => Some(Self::Sampling),
            "elicitation/create" => Some(Self::Elicitation),
            "roots/list" => Some(Self::Roots),
            _ => None,
        }
    }

    /// Its key in `answers`, and among a client's capabilities.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sampling => "sampling",
            Self::Elicitation => "elicitation",
            Self::Roots => "roots",
        }
    }

    /// What a client declares in order to be asked.
    pub fn capability(self) -> Value {
        match self {
            Self::Roots => json!({"listChanged": true}),
            Self::Sampling | Self::Elicitation => json!({}),
        }
    }
}

/// Clones share one memory, so that it outlives a restart of the server.
#[derive(Clone, Default)]
pub struct Host(Arc<Mutex<Memory>>);

#[derive(Default)]
struct Memory {
    script: HashMap<Question, VecDeque<Value>>,
    asked: Vec<Value>,
    notifications: Vec<Value>,
}

impl Host {
    /// The answers are given in turn, and the last from then on.
    pub fn script(&self, question: Question, answers: Vec<Value>) {
        self.memory().script.insert(question, answers.into());
    }

    /// Each `{method, params}` that was asked so far.
    pub fn asked(&self) -> Value {
        self.memory().asked.clone().into()
    }

    /// Each `{method, params}` that was notified so far.
    pub fn notifications(&self) -> Value {
        self.memory().notifications.clone().into()
    }

    pub(super) fn notice(&self, method: &str, params: &Value) {
        self.memory().notifications.push(json!({"method": method, "params": params}));
    }

    pub(super) fn answer(&self, method: &str, params: &Value) -> Option<Value> {
        let mut memory = self.memory();
        memory.asked.push(json!({"method": method, "params": params}));
        let answers = memory.script.get_mut(&Question::of_method(method)?)?;
        if answers.len() > 1 { answers.pop_front() } else { answers.front().cloned() }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.0.lock().expect("no panic while locked")
    }
}
