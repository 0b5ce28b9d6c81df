//! The gate's connection to a server, or to the operator's proxy.

use std::io;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5};
use hyper_util::client::proxy::matcher::Intercept;
use tokio::net::TcpStream;
use tower_service::Service;
use url::Url;

use crate::access::{Endpoint, NetError, Reach};

pub(super) fn is_socks(proxy: &Intercept) -> bool {
    proxy.uri().scheme_str().is_some_and(|scheme| scheme.starts_with("socks"))
}

async fn through_socks(url: &Url, endpoint: &Endpoint, proxy: &Intercept) -> Result<TcpStream, NetError> {
    let target = format!("http://{endpoint}").parse().map_err(|error| NetError::network(url, error))?;
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    let connected = match proxy.uri().scheme_str() {
        Some(scheme @ ("socks4" | "socks4a")) => {
            let mut socks = SocksV4::new(proxy.uri().clone(), tcp).local_dns(scheme == "socks4");
            socks.call(target).await.map_err(|error| NetError::network(url, error))?
        }
        _ => {
            let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.to_owned(), password.to_owned());
            }
            socks.call(target).await.map_err(|error| NetError::network(url, error))?
        }
    };
    Ok(connected.into_inner())
}

pub(super) async fn connect(url: &Url, reach: Reach, proxy: Option<&Intercept>) -> Result<TcpStream, NetError> {
    let endpoint = Endpoint::of(url)?;
    if let Some(proxy) = proxy.filter(|proxy| is_socks(proxy)) {
        endpoint.check_for_proxy(reach).await?;
        return through_socks(url, &endpoint, proxy).await;
    }
    let addresses = match proxy.and_then(|proxy| Url::parse(&proxy.uri().to_string()).ok()) {
        None => endpoint.resolve(reach).await?,
        Some(proxy) if proxy.scheme() == "http" => {
            endpoint.check_for_proxy(reach).await?;
            Endpoint::of(&proxy)?.resolve(Reach::Anywhere).await?
        }
        Some(proxy) => return Err(NetError::network(&proxy, "the browser needs an http:// or SOCKS proxy")),
    };
    // An address that swallows packets, as broken IPv6 does, holds up the next one only briefly (RFC 8305).
    let attempts = addresses.into_iter().zip(0..).map(|(address, place)| {
        Box::pin(async move {
            if place > 0 {
                tokio::time::sleep(Duration::from_millis(250) * place).await;
            }
            TcpStream::connect(address).await
        })
    });
    let mut attempts: FuturesUnordered<_> = attempts.collect();
    let mut failure = io::ErrorKind::AddrNotAvailable.into();
    while let Some(attempt) = attempts.next().await {
        match attempt {
            Ok(stream) => return Ok(stream),
            Err(error) => failure = error,
        }
    }
    Err(NetError::network(url, failure))
}
