//! Who is calling, and how operators reach that and the services from a call.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
};

use bytes::Bytes;
use flow::{Call, Failure};
use futures_util::future::BoxFuture;
use net::Endpoint;
use url::Url;

use crate::{Services, Toolbox};

#[derive(Clone)]
pub enum Caller {
    Mcp(Arc<Connection>),
    CommandLine(Arc<Grants>),
}

/// What one MCP client has declared. No other client sees it.
#[derive(Default)]
pub struct Connection {
    pub context_tokens: Mutex<Option<usize>>,
}

/// What the user chose by typing it.
#[derive(Default)]
pub struct Grants {
    /// The URLs typed. Each may be private, but opens no address other than its own.
    pub typed: Vec<Endpoint>,
    /// Local files and standard input, already read: no operator opens a path.
    pub bodies: HashMap<Url, Bytes>,
}

impl Grants {
    pub fn typing<'a>(urls: impl IntoIterator<Item = &'a str>) -> Self {
        let typed = urls.into_iter().filter_map(|url| Endpoint::of(&parse_url(url).ok()?).ok()).collect();
        Self { typed, bodies: HashMap::new() }
    }
}

/// A URL as people type it. Without a scheme it is https, or http for this machine, where that is the custom.
pub fn parse_url(typed: &str) -> Result<Url, url::ParseError> {
    let typed = typed.trim();
    // Mail and Markdown put a URL in angle brackets.
    let typed = typed.strip_prefix('<').and_then(|inner| inner.strip_suffix('>')).unwrap_or(typed);
    // `host:8080` would parse as a scheme and a path.
    let after_colon = typed.split_once(':').and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
    let has_port = after_colon.is_some_and(|port| port.parse::<u16>().is_ok());
    match Url::parse(typed) {
        Ok(url) if !has_port => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) if !typed.starts_with(['/', '.']) => {
            let url = Url::parse(&format!("https://{typed}"))?;
            match url.host_str() {
                Some("localhost" | "127.0.0.1" | "[::1]") => Url::parse(&format!("http://{typed}")),
                Some(host) if host.contains(['.', ':']) && url.username().is_empty() => Ok(url),
                _ => Err(url::ParseError::RelativeUrlWithoutBase),
            }
        }
        other => other,
    }
}

/// The same, for an argument or setting of this name.
pub fn url_argument(name: &str, typed: &str) -> Result<Url, Failure> {
    parse_url(typed).map_err(|cause| Failure::invalid_argument(name, format_args!("is not a URL: {cause}")))
}

impl Caller {
    /// The private endpoint that a request for `url` may reach.
    pub fn grant_for(&self, url: &Url) -> Option<Endpoint> {
        let Self::CommandLine(grants) = self else { return None };
        Endpoint::of(url).ok().filter(|endpoint| grants.typed.contains(endpoint))
    }

    pub fn local_body(&self, url: &Url) -> Option<&Bytes> {
        let Self::CommandLine(grants) = self else { return None };
        let mut url = url.clone();
        url.set_fragment(None);
        grants.bodies.get(&url)
    }
}

/// A step from the URL that a read asked for towards its page: a redirect, a meta refresh or a browser's navigation.
pub struct Redirect {
    pub requested: Url,
    pub target: Url,
}

/// Asked before each redirect of a call's reads is requested. Its failure becomes the read's, and ends the ladder.
///
/// It may be asked about one redirect twice, since the browser starts again from the requested URL.
pub type RedirectCheck = Arc<dyn Fn(Redirect) -> BoxFuture<'static, Result<(), Failure>> + Send + Sync>;

pub(crate) struct Context {
    pub toolbox: Arc<Toolbox>,
    pub caller: Caller,
    pub redirect_check: OnceLock<RedirectCheck>,
}

impl Context {
    pub fn new(toolbox: Arc<Toolbox>, caller: Caller) -> Self {
        Self { toolbox, caller, redirect_check: OnceLock::new() }
    }
}

pub(crate) trait CallContext {
    fn toolbox(&self) -> &Arc<Toolbox>;
    fn caller(&self) -> &Caller;
    /// An operator may set it, for the reads that come after it.
    fn redirect_check(&self) -> &OnceLock<RedirectCheck>;

    fn services(&self) -> &Services {
        &self.toolbox().services
    }
}

impl CallContext for Call {
    fn toolbox(&self) -> &Arc<Toolbox> {
        &self.context::<Context>().toolbox
    }

    fn caller(&self) -> &Caller {
        &self.context::<Context>().caller
    }

    fn redirect_check(&self) -> &OnceLock<RedirectCheck> {
        &self.context::<Context>().redirect_check
    }
}
