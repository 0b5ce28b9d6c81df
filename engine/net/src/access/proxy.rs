//! The operator's outgoing proxies: `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`, or else the system's.

use std::sync::Arc;

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use url::{Host, Position, Url};

use super::settings::{SettingError, Settings};

#[derive(Clone, Debug, Default)]
pub struct Proxies {
    /// Tells beforehand what `for_client` will do with a URL, which reqwest cannot be asked.
    matcher: Option<Arc<Matcher>>,
    for_client: Vec<reqwest::Proxy>,
    /// The system's proxy is not for loopback, as in a browser. Not every platform tells us its exceptions.
    spares_loopback: bool,
}

impl Proxies {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Self, SettingError> {
        let http = proxy_url(settings, "HTTP_PROXY")?;
        let https = proxy_url(settings, "HTTPS_PROXY")?;
        if http.is_none() && https.is_none() {
            let has_system_proxies = cfg!(any(target_os = "macos", windows));
            return Ok(if has_system_proxies { Self::of_system(Matcher::from_system()) } else { Self::default() });
        }
        let exceptions = in_either_case(settings, "NO_PROXY").unwrap_or_default();
        let mut matcher = Matcher::builder().no(exceptions);
        let mut for_client = Vec::new();
        if let Some(url) = http {
            matcher = matcher.http(url.as_str());
            for_client.push(reqwest::Proxy::http(url).map_err(|_| invalid("HTTP_PROXY"))?);
        }
        if let Some(url) = https {
            matcher = matcher.https(url.as_str());
            for_client.push(reqwest::Proxy::https(url).map_err(|_| invalid("HTTPS_PROXY"))?);
        }
        let with_exceptions = |proxy: reqwest::Proxy| proxy.no_proxy(reqwest::NoProxy::from_string(exceptions));
        Ok(Self {
            matcher: Some(Arc::new(matcher.build_lossy())),
            for_client: for_client.into_iter().map(with_exceptions).collect(),
            spares_loopback: false,
        })
    }

    fn of_system(matcher: Matcher) -> Self {
        let routes = Self { matcher: Some(Arc::new(matcher)), for_client: Vec::new(), spares_loopback: true };
        let mut proxies = routes.clone();
        proxies.for_client.push(reqwest::Proxy::custom(move |url| Some(routes.route(url)?.uri().to_string())));
        proxies
    }

    pub(crate) fn may_be_used(&self) -> bool {
        self.matcher.is_some()
    }

    /// The proxy that `url` goes through.
    pub(crate) fn route(&self, url: &Url) -> Option<Intercept> {
        let matcher = self.matcher.as_ref()?;
        if self.spares_loopback && is_loopback(url) {
            return None;
        }
        let origin = format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPort]);
        matcher.intercept(&origin.parse().ok()?)
    }

    pub(crate) fn apply(&self, client: reqwest::ClientBuilder) -> reqwest::ClientBuilder {
        self.for_client.iter().cloned().fold(client, reqwest::ClientBuilder::proxy)
    }
}

fn in_either_case<'a>(settings: &'a Settings, name: &str) -> Option<&'a str> {
    settings.text(name).or_else(|| settings.text(&name.to_lowercase()))
}

/// The proxy of this name, or else `ALL_PROXY`.
fn proxy_url(settings: &Settings, name: &str) -> Result<Option<Url>, SettingError> {
    let found = [name, "ALL_PROXY"].into_iter().find_map(|name| Some((name, in_either_case(settings, name)?)));
    let Some((name, value)) = found else { return Ok(None) };
    let (scheme, address) = value.split_once("://").unwrap_or(("http", value));
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "http" => "http",
        "https" => "https",
        "socks4" => "socks4",
        "socks4a" => "socks4a",
        // As in a browser, a SOCKS5 proxy resolves the names.
        "socks" | "socks5" | "socks5h" => "socks5h",
        _ => return Err(invalid(name)),
    };
    let mut url = Url::parse(&format!("{scheme}://{address}")).map_err(|_| invalid(name))?;
    if scheme.starts_with("socks") && url.port().is_none() {
        url.set_port(Some(1080)).map_err(|()| invalid(name))?;
    }
    Ok(Some(url))
}

/// The value may hold a password, so it is not repeated.
fn invalid(name: &str) -> SettingError {
    SettingError::new(name, "expected the URL of an http, https or SOCKS proxy")
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_systems_proxy_takes_all_but_loopback() {
        let proxies = Proxies::of_system(Matcher::builder().all("http://proxy.test:3128").build_lossy());
        let is_proxied = |url: &str| proxies.route(&url.parse().unwrap()).is_some();
        assert_eq!(
            ["https://a.test/", "http://localhost:3000/", "http://[::1]/"].map(is_proxied),
            [true, false, false]
        );
    }
}
