//! What Chromium says: its events, and its last words if it cannot start.

use std::io;

use chromiumoxide::Method;
use chromiumoxide::types::{EventMessage, MethodId};
use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RawEvent {
    pub method: String,
    pub session_id: Option<String>,
    pub params: Value,
}

impl Method for RawEvent {
    fn identifier(&self) -> MethodId {
        self.method.clone().into()
    }
}

impl EventMessage for RawEvent {
    fn session_id(&self) -> Option<&str> {
        self.session_id.as_deref()
    }
}

pub(super) fn exited_at_once(last_words: &str) -> io::Error {
    io::Error::other(format!("it exited at once. {last_words}").trim_end())
}

pub fn blames_sandbox(line: &str) -> bool {
    ["No usable sandbox", "Failed to move to new namespace", "SUID sandbox helper"]
        .iter()
        .any(|sign| line.contains(sign))
}
