//! A failure is a value: it flows past the later operators to the reply.

use std::{
    fmt,
    ops::{Deref, DerefMut},
};

use codes::Code;
use serde::Serialize;
use serde_json::json;

use crate::{Json, Object};

/// What the caller should do next, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Decision {
    pub action: String,
    pub reason: String,
}

impl Decision {
    pub fn new(action: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { action: action.into(), reason: reason.into() }
    }
}

/// Boxed, so that a `Result` is no larger for the rare case.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure(Box<Cause>);

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub code: Code,
    pub message: String,
    /// Goes inside `failure`, beside the code.
    pub details: Object,
    /// Goes beside `failure`, in the reply itself.
    pub fields: Object,
    pub decisions: Vec<Decision>,
}

impl Failure {
    pub fn new(code: Code, message: impl fmt::Display) -> Self {
        Self(Box::new(Cause {
            code,
            message: message.to_string(),
            details: Object::new(),
            fields: Object::new(),
            decisions: Vec::new(),
        }))
    }

    /// `problem` continues the sentence that `name` starts: "must be a URL".
    pub fn invalid_argument(name: &str, problem: impl fmt::Display) -> Self {
        Self::new(Code::InvalidArguments, format_args!("`{name}` {problem}"))
    }

    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new(Code::InternalError, message)
    }

    pub fn retryable(self) -> Self {
        self.detail("retryable", true)
    }

    pub fn is_retryable(&self) -> bool {
        self.details.contains_key("retryable")
    }

    pub fn detail(mut self, name: &str, value: impl Into<Json>) -> Self {
        self.details.insert(name.to_owned(), value.into());
        self
    }

    pub fn field(mut self, name: &str, value: impl Into<Json>) -> Self {
        self.fields.insert(name.to_owned(), value.into());
        self
    }

    pub fn decide(mut self, action: impl Into<String>, reason: impl Into<String>) -> Self {
        self.decisions.push(Decision::new(action, reason));
        self
    }

    /// The `failure` object alone: `{code, message, …}`.
    pub fn summary(&self) -> Json {
        let mut summary = crate::object(json!({ "code": self.code, "message": self.message }));
        summary.extend(self.details.clone());
        summary.into()
    }

    /// The whole reply: `{ok: false, failure, …, agentMeta}`.
    pub fn into_reply(self) -> Object {
        let mut reply = crate::object(json!({ "ok": false, "failure": self.summary() }));
        let Cause { fields, decisions, .. } = *self.0;
        reply.extend(fields);
        if !decisions.is_empty() {
            reply.insert("agentMeta".into(), json!({ "decisions": decisions }));
        }
        reply
    }

    pub(crate) fn about(mut self, subject: Option<&Object>) -> Self {
        for (name, value) in subject.into_iter().flatten() {
            self.fields.entry(name).or_insert_with(|| value.clone());
        }
        self
    }
}

impl Deref for Failure {
    type Target = Cause;

    fn deref(&self) -> &Cause {
        &self.0
    }
}

impl DerefMut for Failure {
    fn deref_mut(&mut self) -> &mut Cause {
        &mut self.0
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Failure {}
