//! One connection to a server: the handshake, requests and notifications.

use std::{
    collections::HashSet,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use serde_json::{Map, Value, json};
use tokio::{
    process::{Child, Command},
    sync::{
        mpsc::{UnboundedReceiver, UnboundedSender, WeakUnboundedSender},
        oneshot,
    },
    task::JoinHandle,
};

use super::{
    ClientError, Endpoint, Host, Link, META_CAPABILITIES, META_SERVER, META_VERSION, METHOD_NOT_FOUND, Reply, Version,
    error::Result,
    inbox::Inbox,
    protocol::{self, Part},
    schema::Schema,
    version::META_CLIENT,
};

/// How long output is still read after a server's exit. A child of its own may keep the pipe open.
const MAX_OUTPUT_WAIT: Duration = Duration::from_millis(200);
/// How often a server may answer one request with more questions.
const MAX_ROUNDS: usize = 32;

/// What a client says of itself.
#[derive(Debug, Clone, Default)]
pub struct Introduction {
    /// The only revision to accept. Without one, the server may answer with any that is known.
    pub version: Option<Version>,
    pub capabilities: Map<String, Value>,
}

/// Requests may overlap. Dropping the client kills a server that it started.
pub struct Client {
    process: Option<Child>,
    outgoing: UnboundedSender<Vec<u8>>,
    reader: JoinHandle<()>,
    inbox: Arc<Mutex<Inbox>>,
    host: Host,
    introduction: Introduction,
    /// The result of the handshake.
    greeting: Value,
    next_id: AtomicU64,
}

impl Client {
    /// Starts a server on stdio and completes the handshake.
    pub async fn start(command: impl Into<Command>) -> Result<Self> {
        Self::connect(Endpoint::Stdio(Box::new(command.into())), Introduction::default(), Host::default()).await
    }

    pub(crate) async fn connect(endpoint: Endpoint, introduction: Introduction, host: Host) -> Result<Self> {
        let Link { outgoing, incoming, process } = Link::open(endpoint)?;
        let inbox = Arc::new(Mutex::new(Inbox::new(introduction.version.unwrap_or_default(), host.clone())));
        let reader = tokio::spawn(read(incoming, inbox.clone(), outgoing.downgrade()));
        let next_id = AtomicU64::new(1);
        let mut client = Self { process, outgoing, reader, inbox, host, introduction, greeting: Value::Null, next_id };
        client.greeting = client.greet().await?;
        Ok(client)
    }

    async fn greet(&self) -> Result<Value> {
        let wanted = self.introduction.version.unwrap_or_default();
        let refused = |offered: &Value| ClientError::Version { wanted: wanted.name(), offered: offered.clone() };
        if wanted.is_stateless() {
            let mut greeting = self.request("server/discover", json!({})).await?.result;
            let offered = &greeting["supportedVersions"];
            if !offered.as_array().is_some_and(|offered| offered.contains(&wanted.name().into())) {
                return Err(refused(offered));
            }
            greeting["serverInfo"] = greeting["_meta"][META_SERVER].clone();
            return Ok(greeting);
        }
        let capabilities = &self.introduction.capabilities;
        let hello = json!({"protocolVersion": wanted.name(), "capabilities": capabilities, "clientInfo": identity()});
        let greeting = self.request("initialize", hello).await?.result;
        let offered = &greeting["protocolVersion"];
        let acceptable = |version: Version| self.introduction.version.is_none_or(|only| only == version);
        if !Version::parse(offered).is_some_and(acceptable) {
            return Err(refused(offered));
        }
        self.notify("notifications/initialized", json!({}))?;
        Ok(greeting)
    }

    /// What the server said of itself: `serverInfo`, `capabilities` and `instructions`.
    pub fn greeting(&self) -> &Value {
        &self.greeting
    }

    pub fn process_id(&self) -> Option<u32> {
        self.process.as_ref()?.id()
    }

    pub fn notify(&self, method: &str, params: Value) -> Result<()> {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}))
    }

    pub async fn request(&self, method: &str, params: Value) -> Result<Reply> {
        self.converse(method, params, false).await
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Reply> {
        self.request("tools/call", json!({"name": tool, "arguments": arguments})).await
    }

    /// A `tools/call` whose result is held to the tool's `outputSchema`.
    pub(crate) async fn checked_call(&self, params: Value, with_progress: bool) -> Result<Reply> {
        let tools = self.known_tools().await?;
        let tool = tools.iter().find(|tool| tool["name"] == params["name"]);
        let reply = self.converse("tools/call", params, with_progress).await?;
        // A task's result comes later, and has no `content` yet.
        if let Some(tool) = tool
            && reply.result.get("content").is_some()
        {
            check_output(tool, &reply)
                .map_err(|fault| ClientError::OffSchema { tool: tool["name"].to_string(), fault })?;
        }
        Ok(reply)
    }

    /// Sends a request without waiting for its answer, and gives its id.
    pub(crate) fn begin(&self, method: &str, params: Value) -> Result<u64> {
        Ok(self.send_request(method, params, true)?.0)
    }

    pub async fn list_tools(&self) -> Result<Vec<Value>> {
        self.list("tools/list", "tools").await
    }

    /// Every page of a list.
    pub(crate) async fn list(&self, method: &str, key: &str) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        let mut cursors = HashSet::new();
        let mut params = json!({});
        loop {
            let page = self.request(method, params).await?.result;
            items.extend(page[key].as_array().into_iter().flatten().cloned());
            let Some(cursor) = page["nextCursor"].as_str() else { return Ok(items) };
            if !cursors.insert(cursor.to_owned()) {
                return Err(ClientError::Protocol(format!("{method} never ends: the cursor {cursor:?} came twice")));
            }
            params = json!({"cursor": cursor});
        }
    }

    /// The error that has ended the connection, if one has.
    pub(crate) fn health(&self) -> Result<()> {
        self.inbox().health()
    }

    /// Closes the server's stdin and waits for its exit, or ends the session. Its last messages are checked too.
    pub async fn close(self) -> Result<()> {
        drop(self.outgoing);
        if let Some(mut process) = self.process {
            process.wait().await.ok();
            tokio::time::timeout(MAX_OUTPUT_WAIT, self.reader).await.ok();
        } else {
            self.reader.await.ok();
        }
        lock(&self.inbox).breach()
    }

    /// The same, but a server that takes longer is killed.
    pub(crate) async fn close_within(self, max_wait: Duration) -> Result<()> {
        let inbox = self.inbox.clone();
        tokio::time::timeout(max_wait, self.close()).await.unwrap_or_else(|_| lock(&inbox).breach())
    }

    pub async fn kill(self) -> Result<()> {
        // Taken first, since the kill may cut a line short.
        let breach = self.inbox().breach();
        if let Some(mut process) = self.process {
            process.kill().await.ok();
        }
        breach
    }

    async fn known_tools(&self) -> Result<Arc<Vec<Value>>> {
        if let Some(tools) = self.inbox().tools.clone() {
            return Ok(tools);
        }
        let tools = match self.list_tools().await {
            Err(ClientError::Rpc(error)) if error["code"] == METHOD_NOT_FOUND => Vec::new(),
            // Not to be taken for the answer to the call, which a case may expect to be an error.
            Err(ClientError::Rpc(error)) => return Err(ClientError::Protocol(format!("tools/list gave {error}"))),
            listed => listed?,
        };
        let tools = Arc::new(tools);
        self.inbox().tools = Some(tools.clone());
        Ok(tools)
    }

    /// Sends a request, and again with the answers for as long as its result asks questions.
    async fn converse(&self, method: &str, params: Value, with_progress: bool) -> Result<Reply> {
        let mut round = params.clone();
        for _ in 0..MAX_ROUNDS {
            let (_, answer) = self.send_request(method, round, with_progress)?;
            let reply = answer.await.unwrap_or(Err(ClientError::Ended))?;
            if !self.version().is_stateless() || reply.result["resultType"] != "input_required" {
                return Ok(reply);
            }
            round = params.clone();
            for (key, request) in reply.result["inputRequests"].as_object().into_iter().flatten() {
                round["inputResponses"][key] = self.answer(request)?;
            }
            if let Some(state) = reply.result.get("requestState") {
                round["requestState"] = state.clone();
            }
        }
        Err(ClientError::Protocol(format!("{method} still asks for input after the limit of {MAX_ROUNDS} rounds")))
    }

    fn answer(&self, request: &Value) -> Result<Value> {
        let method = request["method"].as_str().unwrap_or_default();
        let params = request.get("params").cloned().unwrap_or(json!({}));
        protocol::check(self.version(), Part::Params(method.to_owned()), &params)?;
        self.host.answer(method, &params).ok_or_else(|| ClientError::Unanswered(method.to_owned()))
    }

    fn send_request(
        &self,
        method: &str,
        mut params: Value,
        with_progress: bool,
    ) -> Result<(u64, oneshot::Receiver<Result<Reply>>)> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        if with_progress {
            add_meta(&mut params, "progressToken", id.into());
        }
        let version = self.version();
        if version.is_stateless() {
            add_meta(&mut params, META_VERSION, version.name().into());
            add_meta(&mut params, META_CAPABILITIES, self.introduction.capabilities.clone().into());
            add_meta(&mut params, META_CLIENT, identity());
        }
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let answer = self.inbox().expect(id, &request)?;
        // If the server has gone, the answer is the error that says how.
        self.send(&request).ok();
        Ok((id, answer))
    }

    fn send(&self, message: &Value) -> Result<()> {
        self.health()?;
        self.outgoing.send(message.to_string().into_bytes()).map_err(|_| ClientError::Ended)
    }

    fn version(&self) -> Version {
        self.inbox().version
    }

    fn inbox(&self) -> MutexGuard<'_, Inbox> {
        lock(&self.inbox)
    }
}

fn lock(inbox: &Mutex<Inbox>) -> MutexGuard<'_, Inbox> {
    inbox.lock().expect("no panic while locked")
}

fn identity() -> Value {
    json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}

/// Leaves what the case wrote there as it is.
fn add_meta(params: &mut Value, key: &str, value: Value) {
    if let Some(params) = params.as_object_mut()
        && let Some(meta) = params.entry("_meta").or_insert(json!({})).as_object_mut()
    {
        meta.entry(key).or_insert(value);
    }
}

/// The official TypeScript client's rule: only an error may come without `structuredContent`.
fn check_output(tool: &Value, reply: &Reply) -> Result<(), String> {
    let Some(schema) = tool.get("outputSchema") else { return Ok(()) };
    match reply.result.get("structuredContent") {
        Some(structured) => Schema::compile(schema.clone())?.check("structuredContent", structured),
        None if reply.is_error() => Ok(()),
        None => Err("it has no `structuredContent`".to_owned()),
    }
}

async fn read(
    mut incoming: UnboundedReceiver<Result<Vec<u8>>>,
    inbox: Arc<Mutex<Inbox>>,
    outgoing: WeakUnboundedSender<Vec<u8>>,
) {
    while let Some(received) = incoming.recv().await {
        let mut inbox = lock(&inbox);
        match received.and_then(|bytes| inbox.receive(&bytes)) {
            Ok(responses) => {
                let Some(outgoing) = outgoing.upgrade() else { continue };
                for response in responses {
                    outgoing.send(response.to_string().into_bytes()).ok();
                }
            }
            Err(error) => inbox.fail(error),
        }
    }
    lock(&inbox).fail(ClientError::Ended);
}
