//! Why a request has no result.

use serde_json::Value;

pub const METHOD_NOT_FOUND: i32 = -32601;

pub type Result<T, E = ClientError> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum ClientError {
    #[error("cannot start the server `{program}`: {cause}")]
    Spawn { program: String, cause: String },
    #[error("the server ended")]
    Ended,
    #[error("the HTTP exchange with the server failed: {0}")]
    Http(String),
    #[error("the server wrote something that is not MCP: {0}")]
    NotMcp(String),
    #[error("the server broke the protocol: {0}")]
    Protocol(String),
    #[error("the server does not speak MCP {wanted}: it offers {offered}")]
    Version { wanted: &'static str, offered: Value },
    #[error("the result of {tool} breaks its outputSchema: {fault}")]
    OffSchema { tool: String, fault: String },
    #[error("the server asks for {0}, and the case has no result for it in `answers`")]
    Unanswered(String),
    #[error("the server answered with the JSON-RPC error {0}")]
    Rpc(Value),
}
