//! The revisions of the protocol.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// Keys of `_meta` that take the handshake's place in a stateless revision.
pub const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const META_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub const META_CLIENT: &str = "io.modelcontextprotocol/clientInfo";
pub const META_SERVER: &str = "io.modelcontextprotocol/serverInfo";

/// A revision of MCP.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
pub enum Version {
    #[serde(rename = "2024-11-05")]
    November2024,
    #[serde(rename = "2025-03-26")]
    March2025,
    #[default]
    #[serde(rename = "2025-06-18")]
    June2025,
    #[serde(rename = "2025-11-25")]
    November2025,
    #[serde(rename = "2026-07-28")]
    July2026,
}

impl Version {
    pub fn parse(name: &Value) -> Option<Self> {
        Self::deserialize(name).ok()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::November2024 => "2024-11-05",
            Self::March2025 => "2025-03-26",
            Self::June2025 => "2025-06-18",
            Self::November2025 => "2025-11-25",
            Self::July2026 => "2026-07-28",
        }
    }

    /// There is no handshake and no session, and a server asks its questions inside a result.
    pub fn is_stateless(self) -> bool {
        self >= Self::July2026
    }
}
