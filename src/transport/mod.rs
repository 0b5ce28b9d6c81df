//! How MCP messages travel: stdio, Streamable HTTP or WebSocket.

mod gate;
mod http;
mod sessions;
mod stdio;
mod websocket;

use std::{net::SocketAddr, sync::Arc};

use axum::{Router, middleware, serve::ListenerExt};
use runtime::Toolbox;
use tokio::net::{TcpListener, lookup_host};

use self::gate::Gate;
pub use self::stdio::serve_stdio;
use crate::{commands::Stop, terminal};

/// On every transport. A capsule of the largest reply fits.
const MAX_MESSAGE_BYTES: usize = 16 << 20;

fn size_limit() -> String {
    format!("A message may have at most {MAX_MESSAGE_BYTES} bytes")
}

#[derive(Clone, Copy)]
pub enum Protocol {
    Http,
    WebSocket,
}

pub struct Listener {
    pub protocol: Protocol,
    /// `host:port`, or a port on loopback.
    pub address: String,
    pub token: Option<String>,
    pub allowed_hosts: Vec<String>,
}

impl Listener {
    /// Serves until the process is stopped.
    pub async fn serve(mut self, toolbox: Arc<Toolbox>) -> Result<(), Stop> {
        if self.address.parse::<u16>().is_ok() {
            self.address.insert_str(0, "127.0.0.1:");
        }
        let resolved = lookup_host(&self.address).await;
        let resolved =
            resolved.map_err(|error| Stop::usage(format_args!("`{}` is not a host:port: {error}", self.address)))?;
        let addresses: Vec<SocketAddr> = resolved.collect();
        let on_loopback = addresses.iter().all(|address| address.ip().is_loopback());
        if !on_loopback && self.token.is_none() {
            return Err(Stop::usage(format_args!(
                "other machines could reach {}: set OCCAM_TOKEN to a long secret, or listen on 127.0.0.1",
                self.address
            )));
        }
        let cannot_listen = |error| Stop::failed(format_args!("cannot listen on {}: {error}", self.address));
        let listener = TcpListener::bind(addresses.as_slice()).await.map_err(cannot_listen)?;

        let (scheme, endpoint) = match self.protocol {
            Protocol::Http => ("http", http::endpoint(toolbox)),
            Protocol::WebSocket => ("ws", websocket::endpoint(toolbox)),
        };
        let typed_name = self.address.rsplit_once(':').map(|(name, _)| name.to_owned());
        let gate =
            Gate { token: self.token, names: self.allowed_hosts.into_iter().chain(typed_name).collect(), on_loopback };
        let router = Router::new().route("/mcp", endpoint.clone()).route("/", endpoint);
        let router = router.layer(middleware::from_fn_with_state(Arc::new(gate), gate::guard));

        terminal::complain(format_args!(
            "occamflow: listening on {scheme}://{}/mcp",
            listener.local_addr().map_err(cannot_listen)?
        ));
        // An event is a small write, which Nagle's algorithm would hold back.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        axum::serve(listener, router).await.map_err(Stop::failed)
    }
}
