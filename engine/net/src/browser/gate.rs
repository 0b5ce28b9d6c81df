//! The proxy through which one page reaches the network.
//!
//! Frames, workers and WebSockets all pass here, and it is the gate that resolves names and connects. So the address
//! guard holds for whatever the page does.

use std::collections::HashMap;
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use hyper_util::client::proxy::matcher::Intercept;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use url::{Position, Url};

use super::connect::{connect, is_socks};
use crate::access::{Access, Endpoint, NetError};
use crate::http::{Request, in_time};

pub(super) const REALM: &str = "occamflow";
const MAX_HEAD_BYTES: u64 = 1 << 20;
/// Short, since a dead host with one blocking script holds up the whole page.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_CONNECTIONS: usize = 128;

pub(super) struct Gate {
    listener: TcpListener,
    /// Keeps other users of the machine from reaching the operator's proxy through the gate.
    password: String,
    /// Chromium learns only that a connection failed; this keeps why.
    failures: Mutex<HashMap<Endpoint, NetError>>,
}

impl Gate {
    pub async fn bind() -> io::Result<Self> {
        let mut random = [0; 18];
        getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { listener, password: BASE64_STANDARD.encode(random), failures: Mutex::default() })
    }

    pub fn password(&self) -> &str {
        &self.password
    }

    fn knows(&self, head: &Head) -> bool {
        let expected = format!("Basic {}", BASE64_STANDARD.encode(format!("{REALM}:{}", self.password)));
        head.authorization.as_deref() == Some(expected.as_bytes())
    }

    pub fn url(&self) -> io::Result<String> {
        Ok(format!("http://{}", self.listener.local_addr()?))
    }

    pub fn failure(&self, url: &Url) -> Option<NetError> {
        self.failures.lock().unwrap_or_else(PoisonError::into_inner).remove(&Endpoint::of(url).ok()?)
    }

    /// Serves the page until this future is dropped, which also cuts its connections.
    pub async fn serve(&self, access: &Access, request: &Request) -> io::Error {
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((stream, _)) => connections.push(self.relay(stream, access, request)),
                    Err(error) => return error,
                },
                Some(_) = connections.next() => {}
            }
        }
    }

    async fn relay(&self, stream: TcpStream, access: &Access, request: &Request) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut page = BufReader::new(stream);
        let head = Head::read(&mut page).await?;
        // Without an outgoing proxy, the gate offers nothing that a local user could not do alone.
        if access.proxies.may_be_used() && !self.knows(&head) {
            let challenge = format!(
                "HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm=\"{REALM}\"\r\n\
                 Content-Length: 0\r\nConnection: close\r\n\r\n"
            );
            return page.write_all(challenge.as_bytes()).await;
        }
        let endpoint = Endpoint::of(&head.url).map_err(io::Error::other)?;
        let proxy = access.proxies.route(&head.url);
        let reach = access.allowed.reach(&endpoint, request.grant.as_ref());
        let connected = if request.session.as_ref().is_some_and(|session| session.cookies_would_stray(&head.url)) {
            Err(NetError::network(&head.url, "the session is not for this port, and a browser would send its cookies"))
        } else {
            in_time(Instant::now() + CONNECT_TIMEOUT, &head.url, connect(&head.url, reach, proxy.as_ref())).await
        };
        let mut server = connected.map_err(|error| {
            self.failures.lock().unwrap_or_else(PoisonError::into_inner).insert(endpoint, error);
            io::ErrorKind::ConnectionRefused
        })?;
        server.set_nodelay(true)?;
        // Through SOCKS, the connection leads to the server itself.
        let proxy = proxy.filter(|proxy| !is_socks(proxy));
        if head.is_tunnel() && proxy.is_none() {
            page.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        } else {
            server.write_all(&head.forwarded(proxy.as_ref())).await?;
        }
        tokio::io::copy_bidirectional(&mut page, &mut server).await.map(drop)
    }
}

/// The head of a request as Chromium sends it to a proxy.
struct Head {
    method: String,
    target: String,
    url: Url,
    fields: Vec<Vec<u8>>,
    authorization: Option<Vec<u8>>,
}

impl Head {
    async fn read(page: &mut BufReader<TcpStream>) -> io::Result<Self> {
        let mut lines = page.take(MAX_HEAD_BYTES).split(b'\n');
        let first = String::from_utf8(lines.next_segment().await?.unwrap_or_default()).map_err(io::Error::other)?;
        let mut words = first.split(' ').map(str::to_owned);
        let (method, target) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
        let url = if method == "CONNECT" { format!("https://{target}").parse() } else { target.parse() };
        let mut fields = Vec::new();
        let mut authorization = None;
        while let Some(field) = lines.next_segment().await?.filter(|line| line != b"\r") {
            if let Some(value) = field.strip_prefix(b"Proxy-Authorization:") {
                authorization = Some(value.trim_ascii().to_vec());
            } else if !field.starts_with(b"Proxy-") {
                fields.push(field);
            }
        }
        Ok(Self { method, target, url: url.map_err(io::Error::other)?, fields, authorization })
    }

    fn is_tunnel(&self) -> bool {
        self.method == "CONNECT"
    }

    fn forwarded(&self, proxy: Option<&Intercept>) -> Vec<u8> {
        let target = if proxy.is_some() { &self.target } else { &self.url[Position::BeforePath..] };
        let mut head = format!("{} {target} HTTP/1.1\r\n", self.method).into_bytes();
        head.extend(self.fields.iter().flat_map(|field| field.iter().chain(b"\n")));
        if let Some(credentials) = proxy.and_then(Intercept::basic_auth) {
            head.extend([b"Proxy-Authorization: ", credentials.as_bytes(), b"\r\n"].concat());
        }
        // One plain request a connection, so that each one's target is seen here.
        head.extend(if self.is_tunnel() { "\r\n" } else { "Connection: close\r\n\r\n" }.bytes());
        head
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::access::{Allowed, Proxies};

    #[tokio::test]
    async fn the_way_to_the_operators_proxy_needs_the_password() {
        let proxy = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let address = proxy.local_addr().unwrap().to_string();
        let proxies = Proxies::from_settings(&[("HTTP_PROXY", &address)].into_iter().collect()).unwrap();
        let access = Access { allowed: Allowed::All, proxies, max_response_bytes: 1 };
        let request = Request::new(format!("http://{address}/").parse().unwrap());
        let gate = Gate::bind().await.unwrap();
        let stranger = async {
            let mut stream = TcpStream::connect(gate.listener.local_addr()?).await?;
            stream.write_all(format!("GET {} HTTP/1.1\r\n\r\n", request.url).as_bytes()).await?;
            let mut answer = String::new();
            stream.read_to_string(&mut answer).await.map(|_| answer)
        };
        tokio::select! {
            error = gate.serve(&access, &request) => panic!("{error}"),
            _ = proxy.accept() => panic!("the proxy was reached"),
            answer = stranger => assert!(answer.unwrap().starts_with("HTTP/1.1 407")),
        }
    }
}
