//! A signed-in identity: headers, cookies and local storage, bound to the hosts that they are for.

mod file;
mod import;
mod jar;
mod login;
mod redact;
mod secret_values;
mod state;

use std::fmt;

use cookie_store::CookieStore;
use reqwest::header::{HeaderName, HeaderValue};
use url::Url;

pub use self::file::{SessionError, SessionFolder};
pub use self::import::Import;
pub use self::jar::Jar;
pub use self::login::Login;
pub use self::redact::Secrets;
pub(crate) use self::state::{Cookie, Origin};
use crate::access::HostPattern;

pub struct Session {
    hosts: Vec<HostPattern>,
    headers: Vec<(HeaderName, HeaderValue)>,
    /// Already narrowed to `hosts`, so that ordinary cookie rules keep them there.
    pub(crate) cookies: Vec<Cookie>,
    pub(crate) origins: Vec<Origin>,
    allows_actions: bool,
}

impl Session {
    pub fn hosts(&self) -> &[HostPattern] {
        &self.hosts
    }

    /// Whether its owner lets a caller click and type with it.
    pub fn allows_actions(&self) -> bool {
        self.allows_actions
    }

    /// The headers for a request to `url` made on the way from `start`. A redirect from https to http gets none.
    pub(crate) fn headers_for(&self, url: &Url, start: &Url) -> &[(HeaderName, HeaderValue)] {
        let downgraded = start.scheme() == "https" && url.scheme() != "https";
        if self.is_for(url) && !downgraded { &self.headers } else { &[] }
    }

    /// Cookies know no ports, so they would reach a listed host on a port that is not listed.
    pub(crate) fn cookies_would_stray(&self, url: &Url) -> bool {
        !self.is_for(url) && self.cookies.iter().any(|cookie| cookie.is_for_host_of(url))
    }

    pub(crate) fn jar(&self) -> Jar {
        let mut jar = CookieStore::new();
        for cookie in &self.cookies {
            let Some(url) = cookie.url() else { continue };
            // A cookie that the jar refuses is one that a browser would refuse too.
            let _ = jar.insert_raw(&cookie.to_raw(), &url);
        }
        Jar(jar)
    }

    /// The secrets that the hosts of these URLs have been sent, or that their scripts can read.
    pub(crate) fn secrets(&self, urls: &[&Url]) -> Vec<String> {
        let mut secrets = Vec::new();
        for (name, value) in &self.headers {
            secrets.extend(secret_values::of_header(name, &String::from_utf8_lossy(value.as_bytes())));
        }
        for cookie in self.cookies.iter().filter(|cookie| urls.iter().any(|url| cookie.is_for_host_of(url))) {
            secrets.extend(secret_values::of_stored(&cookie.name, &cookie.value));
        }
        for item in self.origins.iter().flat_map(|origin| &origin.local_storage) {
            secrets.extend(secret_values::of_stored(&item.name, &item.value));
        }
        secrets
    }

    fn is_for(&self, url: &Url) -> bool {
        self.hosts.iter().any(|host| host.matches(url))
    }
}

/// What the session holds, without its values.
impl fmt::Display for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts = self.hosts.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let actions = if self.allows_actions { ", actions allowed" } else { "" };
        write!(f, "{hosts} (cookies: {}, headers: {}{actions})", self.cookies.len(), self.headers.len())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Session for {self}")
    }
}
