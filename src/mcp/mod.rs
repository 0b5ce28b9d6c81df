//! The tools as an MCP server. MCP's types stay in this folder.

mod progress;

use std::sync::Arc;

use flow::{Code, Failure, Json, Object, Plan};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, DiscoverResult, Implementation,
        ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig, Tool,
        ToolAnnotations,
    },
    service::RequestContext,
};
use runtime::{Caller, Connection, Toolbox};
use tokio::sync::Semaphore;

use self::progress::Progress;

/// Of all connections together.
const MAX_CALLS: usize = 1024;

/// Some hosts show a model nothing else until it has chosen a tool. It has 200 tokens.
const INSTRUCTIONS: &str = include_str!("instructions.md");

static CALLS: Semaphore = Semaphore::const_new(MAX_CALLS);

/// Serves one connection.
pub struct Server {
    toolbox: Arc<Toolbox>,
    connection: Arc<Connection>,
    calls: Semaphore,
    needs_sessions: bool,
}

impl Server {
    pub fn new(toolbox: Arc<Toolbox>) -> Self {
        let calls = Semaphore::new(toolbox.services.max_calls);
        Self { toolbox, connection: Arc::default(), calls, needs_sessions: false }
    }

    /// For a transport on which only a session makes a connection. From 2026-07-28 the protocol has none, and a
    /// declared budget would be gone by the next call, so clients that ask are offered the earlier versions.
    pub fn preferring_sessions(self) -> Self {
        Self { needs_sessions: true, ..self }
    }
}

fn describe(plan: &Plan) -> Tool {
    let header = &plan.header;
    let hint = |name| header.annotations.get(name).copied();
    let mut annotations = ToolAnnotations::new().read_only(plan.read_only());
    annotations.destructive_hint = hint("destructiveHint");
    annotations.idempotent_hint = hint("idempotentHint");
    annotations.open_world_hint = hint("openWorldHint");

    let mut tool = Tool::new(header.name.clone(), header.description.clone(), plan.input_schema());
    tool.title = header.title.clone();
    tool.annotations = Some(annotations);
    if !header.meta.is_empty() {
        tool.meta = Some(header.meta.clone().into());
    }
    tool
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        let program = Implementation::new("occamflow", env!("CARGO_PKG_VERSION"));
        ServerConfig::new(capabilities).with_server_info(program).with_instructions(INSTRUCTIONS.trim_end())
    }

    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        let mut versions = self.supported_protocol_versions().into_owned();
        versions.retain(|version| !self.needs_sessions || version.as_str() < ProtocolVersion::V_2026_07_28.as_str());
        Ok(DiscoverResult::from_server_info(versions, self.get_info()))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.toolbox.tools().map(|plan| describe(plan)).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.toolbox.tool(&request.name) else {
            let message =
                format!("Unknown tool: {}. OCCAM_PROFILE and the gates choose which tools a server has.", request.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        let (Ok(_of_connection), Ok(_of_server)) = (self.calls.try_acquire(), CALLS.try_acquire()) else {
            let of_connection = self.toolbox.services.max_calls;
            let limits = format!(
                "At most {of_connection} calls of a connection run at once (OCCAM_MAX_CALLS), and {MAX_CALLS} in all"
            );
            return Ok(response(Toolbox::failure_reply(Failure::new(Code::ServerBusy, limits).retryable())));
        };
        let progress = Progress::new(&context);
        let caller = Caller::Mcp(self.connection.clone());
        let reply = tokio::select! {
            reply = self.toolbox.call(tool, request.arguments.unwrap_or_default(), caller, progress.observer()) => reply,
            () = context.ct.cancelled() => return Err(ErrorData::internal_error("The call was cancelled", None)),
            never = progress.report() => match never {},
        };
        Ok(response(reply))
    }
}

fn response(reply: Object) -> CallToolResponse {
    let result = if reply["ok"] == true { CallToolResult::success } else { CallToolResult::error };
    result(vec![ContentBlock::text(serde_json::to_string(&Json::from(reply)).expect("JSON values serialize"))]).into()
}
