//! What a client and a server said to each other, reduced to what a case can say again.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::mcp::{META_CAPABILITIES, META_SERVER, META_VERSION, Question};

/// The harness sends these by itself, or they name a request of this one session.
const NOT_REPLAYED: [&str; 7] = [
    "initialize",
    "server/discover",
    "ping",
    "subscriptions/listen",
    "notifications/initialized",
    "notifications/cancelled",
    "notifications/progress",
];

/// A request with its response, or a notification.
pub struct Exchange {
    pub method: String,
    pub params: Value,
    pub response: Option<Value>,
}

#[derive(Default)]
pub struct Transcript {
    pub version: Value,
    pub capabilities: Value,
    pub server_name: Value,
    pub answers: IndexMap<Question, Vec<Value>>,
    /// Not yet written, in the order in which they ended.
    pub finished: Vec<Exchange>,
    /// The client's open requests, by id.
    requests: HashMap<String, Value>,
    /// The server's open questions, by id, or by key in a stateless revision.
    questions: HashMap<String, Question>,
}

impl Transcript {
    pub fn note_client(&mut self, bytes: &[u8]) {
        for message in messages(bytes) {
            let params = &message["params"];
            match (message["method"].as_str(), message.get("id")) {
                (Some(_), Some(id)) => {
                    for (key, answer) in params["inputResponses"].as_object().into_iter().flatten() {
                        self.note_answer(key, answer.clone());
                    }
                    self.requests.insert(id.to_string(), message.clone());
                }
                (Some(_), None) => self.finish(&message, None),
                (None, _) => {
                    let answer = message.get("result").cloned().unwrap_or_else(|| json!({"error": message["error"]}));
                    self.note_answer(&message["id"].to_string(), answer);
                }
            }
        }
    }

    /// Whether there is now something to write.
    pub fn note_server(&mut self, bytes: &[u8]) -> bool {
        for message in messages(bytes) {
            let id = message["id"].to_string();
            if message.get("method").is_some() {
                self.note_question(id, &message);
            } else if let Some(request) = self.requests.remove(&id) {
                self.note_response(&request, message);
            }
        }
        !self.finished.is_empty()
    }

    fn note_response(&mut self, request: &Value, response: Value) {
        let result = &response["result"];
        let meta = &request["params"]["_meta"];
        if request["method"] == "initialize" {
            self.version = result["protocolVersion"].clone();
            self.capabilities = request["params"]["capabilities"].clone();
            self.server_name = result["serverInfo"]["name"].clone();
        } else if let Some(version) = meta.get(META_VERSION) {
            self.version = version.clone();
            self.capabilities = meta[META_CAPABILITIES].clone();
        }
        if let Some(server) = result["_meta"].get(META_SERVER) {
            self.server_name = server["name"].clone();
        }
        if result["resultType"] == "input_required" {
            for (key, question) in result["inputRequests"].as_object().into_iter().flatten() {
                self.note_question(key.clone(), question);
            }
        } else {
            self.finish(request, Some(response));
        }
    }

    fn note_question(&mut self, key: String, request: &Value) {
        if let Some(question) = request["method"].as_str().and_then(Question::of_method) {
            self.questions.insert(key, question);
        }
    }

    fn note_answer(&mut self, key: &str, answer: Value) {
        if let Some(question) = self.questions.remove(key) {
            self.answers.entry(question).or_default().push(answer);
        }
    }

    fn finish(&mut self, message: &Value, response: Option<Value>) {
        let method = message["method"].as_str().unwrap_or_default();
        let mut params = message["params"].as_object().cloned().unwrap_or_default();
        // Lists are the contract's business, and a task's id is new each time.
        let is_task = method.starts_with("tasks/") || params.contains_key("task");
        if NOT_REPLAYED.contains(&method) || method.ends_with("/list") || is_task {
            return;
        }
        params.retain(|key, _| !matches!(key.as_str(), "_meta" | "inputResponses" | "requestState"));
        self.finished.push(Exchange { method: method.to_owned(), params: params.into(), response });
    }
}

fn messages(bytes: &[u8]) -> Vec<Value> {
    match serde_json::from_slice(bytes) {
        Ok(Value::Array(batch)) => batch,
        Ok(message) => vec![message],
        Err(_) => Vec::new(),
    }
}
