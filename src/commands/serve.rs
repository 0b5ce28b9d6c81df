use std::process::ExitCode;

use runtime::Settings;

use super::{Outcome, open_toolbox};
use crate::{
    catalog::Catalog,
    transport::{Listener, Protocol, serve_stdio},
};

/// Serve the tools over MCP, on stdio unless an address is given
#[derive(clap::Args)]
#[command(after_help = "Examples:
  occamflow serve
  occamflow serve --http 8000
  OCCAM_TOKEN=$(cat token.txt) occamflow serve --ws 0.0.0.0:8000 --allow-host reader.example.com")]
pub struct Serve {
    /// Streamable HTTP on a host:port, or on a port of 127.0.0.1. Off loopback it needs OCCAM_TOKEN
    #[arg(long, value_name = "ADDR", group = "address")]
    http: Option<String>,
    /// WebSocket, likewise
    #[arg(long, value_name = "ADDR", group = "address")]
    ws: Option<String>,
    /// Another name by which clients reach the server, without a port
    #[arg(long, value_name = "NAME", requires = "address")]
    allow_host: Vec<String>,
}

impl Serve {
    pub async fn run(self, settings: Settings) -> Outcome {
        let token = settings.text("OCCAM_TOKEN").map(str::to_owned);
        let mut catalog = Catalog::load(&settings);
        let listed = catalog.listing(&settings)?;
        let toolbox = open_toolbox(settings, &mut catalog, listed)?;
        let listener = |protocol, address| Listener { protocol, address, token, allowed_hosts: self.allow_host };
        match (self.http, self.ws) {
            (Some(address), _) => listener(Protocol::Http, address).serve(toolbox).await?,
            (None, Some(address)) => listener(Protocol::WebSocket, address).serve(toolbox).await?,
            (None, None) => serve_stdio(toolbox).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
