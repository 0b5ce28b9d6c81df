//! The client's side of MCP.
//!
//! It speaks JSON-RPC itself and shares no code with the servers that it tests, so it sees what they really send.

mod client;
mod error;
mod host;
mod http;
mod inbox;
mod link;
mod protocol;
mod reply;
mod schema;
mod version;

pub use client::{Client, Introduction};
pub use error::{ClientError, METHOD_NOT_FOUND};
pub use host::{Host, Question};
pub use link::{Endpoint, Link};
pub use reply::{Reply, Views};
pub use version::{META_CAPABILITIES, META_SERVER, META_VERSION, Version};
