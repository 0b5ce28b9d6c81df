//! Who may talk to a server on the network.
//!
//! A web page can reach a local port, directly or by pointing its own name at it, so `Origin` and `Host` are checked
//! even on loopback, where no token is needed.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use subtle::ConstantTimeEq;

pub struct Gate {
    pub token: Option<String>,
    /// Names that the server goes by, besides `localhost`.
    pub names: Vec<String>,
    pub on_loopback: bool,
}

#[derive(Debug, PartialEq)]
enum Refusal {
    Host,
    Origin,
    Token,
}

pub async fn guard(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    match gate.admit(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(Refusal::Host) => {
            (StatusCode::FORBIDDEN, "The Host header does not name this server. Add the name with --allow-host.\n")
                .into_response()
        }
        Err(Refusal::Origin) => (StatusCode::FORBIDDEN, "Requests from other origins are refused.\n").into_response(),
        Err(Refusal::Token) => {
            let advice = "Send the server's OCCAM_TOKEN as `Authorization: Bearer <token>`.\n";
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], advice).into_response()
        }
    }
}

impl Gate {
    fn admit(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let Some(host) = host else { return Err(Refusal::Host) };
        if !self.goes_by(host.host()) {
            return Err(Refusal::Host);
        }
        if !headers.get_all(header::ORIGIN).iter().all(|origin| is_own_origin(origin, &host)) {
            return Err(Refusal::Origin);
        }
        if let Some(token) = &self.token
            && !has_token(headers, token)
        {
            return Err(Refusal::Token);
        }
        Ok(())
    }

    /// Off loopback any IP address passes, since it may be a NAT's and DNS rebinding needs a name.
    fn goes_by(&self, host: &str) -> bool {
        let is_named = self.names.iter().any(|name| name.eq_ignore_ascii_case(host));
        is_loopback(host) || is_named || (!self.on_loopback && ip_address(host).is_some())
    }
}

/// Whether an `Origin` header names the server that `Host` names. All names of loopback count as one.
fn is_own_origin(origin: &HeaderValue, host: &Authority) -> bool {
    let Ok(uri) = Uri::try_from(origin.as_bytes()) else { return false };
    let (Some(_), Some(origin)) = (uri.scheme(), uri.authority()) else { return false };
    let both_on_loopback = is_loopback(origin.host()) && is_loopback(host.host());
    origin == host || (both_on_loopback && origin.port() == host.port())
}

fn has_token(headers: &HeaderMap, token: &str) -> bool {
    let authorization = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let Some((scheme, given)) = authorization.and_then(|value| value.split_once(' ')) else { return false };
    scheme.eq_ignore_ascii_case("bearer") && given.trim().as_bytes().ct_eq(token.as_bytes()).into()
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || ip_address(host).is_some_and(|address| address.is_loopback())
}

fn ip_address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(on_loopback: bool, host: &str, origin: Option<&str>) -> Result<(), Refusal> {
        let mut headers = HeaderMap::from_iter([(header::HOST, host.parse().unwrap())]);
        headers.extend(origin.map(|origin| (header::ORIGIN, origin.parse().unwrap())));
        Gate { token: None, names: vec!["reader.example".into()], on_loopback }.admit(&headers)
    }

    #[test]
    fn only_the_servers_own_names_are_hosts() {
        for host in ["localhost:80", "LOCALHOST", "127.0.0.9:1", "[::1]:80", "Reader.example:443"] {
            assert_eq!(admit(true, host, None), Ok(()), "{host}");
        }
        for host in
            ["other.example", "localhost.other.example", "127.0.0.1.other.example", "localhost@other.example", ""]
        {
            assert_eq!(admit(false, host, None), Err(Refusal::Host), "{host}");
        }
        assert_eq!(admit(true, "192.0.2.1:80", None), Err(Refusal::Host));
        assert_eq!(admit(false, "192.0.2.1:80", None), Ok(()));
    }

    #[test]
    fn only_the_server_itself_is_an_origin() {
        assert_eq!(admit(true, "127.0.0.1:81", Some("http://localhost:81")), Ok(()));
        assert_eq!(admit(false, "reader.example", Some("https://reader.example")), Ok(()));
        for origin in
            ["null", "localhost:81", "http://localhost:3000", "http://other.example:81", "http://192.0.2.1:81"]
        {
            assert_eq!(admit(false, "localhost:81", Some(origin)), Err(Refusal::Origin), "{origin}");
        }
    }
}
