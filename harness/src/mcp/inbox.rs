//! Checking each message from a server, and taking it to whoever waits for it.

use std::{collections::HashMap, sync::Arc};

use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{
    ClientError, Host, METHOD_NOT_FOUND, Reply, Version,
    error::Result,
    protocol::{self, Part},
};
use crate::problem::shown;

struct Pending {
    method: String,
    wants_task: bool,
    progress: Vec<Value>,
    answer: oneshot::Sender<Result<Reply>>,
}

pub struct Inbox {
    pub version: Version,
    /// The server's list, until it says that the list has changed.
    pub tools: Option<Arc<Vec<Value>>>,
    host: Host,
    pending: HashMap<u64, Pending>,
    failure: Option<ClientError>,
}

impl Inbox {
    pub fn new(version: Version, host: Host) -> Self {
        Self { version, tools: None, host, pending: HashMap::new(), failure: None }
    }

    /// Makes room for the answer to a request that is about to be sent.
    pub fn expect(&mut self, id: u64, request: &Value) -> Result<oneshot::Receiver<Result<Reply>>> {
        self.health()?;
        let (answer, answered) = oneshot::channel();
        let method = request["method"].as_str().unwrap_or_default().to_owned();
        let wants_task = request["params"].get("task").is_some();
        self.pending.insert(id, Pending { method, wants_task, progress: Vec::new(), answer });
        Ok(answered)
    }

    pub fn health(&self) -> Result<()> {
        match &self.failure {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Any failure but the server's end, which is no fault when nothing more is asked of it.
    pub fn breach(&self) -> Result<()> {
        match self.health() {
            Err(ClientError::Ended) => Ok(()),
            health => health,
        }
    }

    /// From now on every request gets the first such error.
    pub fn fail(&mut self, error: ClientError) {
        let error = self.failure.get_or_insert(error);
        for (_, pending) in self.pending.drain() {
            pending.answer.send(Err(error.clone())).ok();
        }
    }

    /// Takes what the server sent, and gives the responses to any requests in it.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<Vec<Value>> {
        let messages = match serde_json::from_slice(bytes) {
            Ok(Value::Array(batch)) if self.version == Version::March2025 => batch,
            Ok(message) => vec![message],
            Err(_) => return Err(ClientError::NotMcp(shown(&String::from_utf8_lossy(bytes).into()))),
        };
        let mut responses = Vec::new();
        for message in messages {
            responses.extend(self.take(message)?);
        }
        Ok(responses)
    }

    fn take(&mut self, message: Value) -> Result<Option<Value>> {
        if message["jsonrpc"] != "2.0" {
            return Err(ClientError::NotMcp(shown(&message)));
        }
        let Some(method) = message["method"].as_str() else { return self.take_response(message).map(|()| None) };
        let params = message.get("params").cloned().unwrap_or(json!({}));
        protocol::check(self.version, Part::Params(method.to_owned()), &params)?;
        match message.get("id") {
            None => self.take_notification(method, params).map(|()| None),
            Some(_) if self.version.is_stateless() => {
                Err(breach("this revision has no requests to a client", &message))
            }
            Some(id) if id.is_string() || id.is_i64() => Ok(Some(self.respond(id, method, &params))),
            Some(_) => Err(breach("a request's id is a string or an integer", &message)),
        }
    }

    fn take_response(&mut self, mut message: Value) -> Result<()> {
        let Some((&id, pending)) = message["id"].as_u64().and_then(|id| self.pending.get_key_value(&id)) else {
            return Err(breach("no open request has this response's id", &message));
        };
        let outcome = match (message.get("result"), message.get("error")) {
            (Some(result), None) => {
                protocol::check(self.version, self.part_for(pending, result), result)?;
                if pending.method == "initialize" {
                    self.version = Version::parse(&result["protocolVersion"]).unwrap_or(self.version);
                }
                Ok(message["result"].take())
            }
            (None, Some(error)) => {
                protocol::check(self.version, Part::Error, error)?;
                Err(ClientError::Rpc(error.clone()))
            }
            _ => return Err(breach("a response has either a result or an error", &message)),
        };
        if let Some(Pending { answer, progress, .. }) = self.pending.remove(&id) {
            answer.send(outcome.map(|result| Reply { result, progress })).ok();
        }
        Ok(())
    }

    fn part_for(&self, pending: &Pending, result: &Value) -> Part {
        if self.version.is_stateless() && result["resultType"] == "input_required" {
            Part::InputRequired
        } else if pending.wants_task && result.get("task").is_some() {
            Part::TaskCreated
        } else {
            Part::Result(pending.method.clone())
        }
    }

    fn take_notification(&mut self, method: &str, params: Value) -> Result<()> {
        self.host.notice(method, &params);
        if method == "notifications/tools/list_changed" {
            self.tools = None;
        }
        if method == "notifications/progress"
            && let Some(pending) = params["progressToken"].as_u64().and_then(|id| self.pending.get_mut(&id))
        {
            if pending.progress.last().is_some_and(|last| last["progress"].as_f64() >= params["progress"].as_f64()) {
                return Err(breach("progress rises with each notification", &params));
            }
            pending.progress.push(params);
        }
        Ok(())
    }

    fn respond(&self, id: &Value, method: &str, params: &Value) -> Value {
        let answer = if method == "ping" { Some(json!({})) } else { self.host.answer(method, params) };
        let answer = answer.unwrap_or(json!({"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}));
        match answer.get("error") {
            Some(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
            None => json!({"jsonrpc": "2.0", "id": id, "result": answer}),
        }
    }
}

fn breach(rule: &str, message: &Value) -> ClientError {
    ClientError::Protocol(format!("{rule}, in {}", shown(message)))
}
