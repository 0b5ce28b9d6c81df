//! Cookies and local storage, in the form of Playwright's state file.

use std::time::{SystemTime, UNIX_EPOCH};

use cookie_store::RawCookie;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::access::HostPattern;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct State {
    #[serde(default)]
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<Origin>,
}

impl State {
    /// What is unexpired and meant for `hosts`. A cookie for a wider domain is narrowed to them.
    pub fn within(self, hosts: &[HostPattern]) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let mut cookies = Vec::new();
        for cookie in self.cookies.iter().filter(|cookie| !cookie.has_expired(now)) {
            let Some(scope) = cookie.scope() else { continue };
            let shared = hosts.iter().filter_map(|host| scope.intersect(host));
            let mut domains: Vec<_> = shared.map(|host| domain_of(&host)).collect();
            // The cookie's own domain covers every narrower one.
            let own_domain = domain_of(&scope);
            if domains.contains(&own_domain) {
                domains = vec![own_domain];
            }
            cookies.extend(domains.into_iter().map(|domain| Cookie { domain, ..cookie.clone() }));
        }
        let origins = self.origins.into_iter().filter(|stored| hosts.iter().any(|host| host.matches(&stored.origin)));
        Self { cookies, origins: origins.collect() }
    }
}

/// A leading dot opens a cookie to subdomains.
pub(super) fn domain_of(scope: &HostPattern) -> String {
    if scope.subdomains { format!(".{}", scope.host) } else { scope.host.clone() }
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: Option<String>,
    /// Unix time. Zero or less, like none, is a cookie without an end.
    #[serde(alias = "expirationDate")]
    pub expires: Option<f64>,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    pub same_site: Option<String>,
}

impl Cookie {
    fn has_expired(&self, now: f64) -> bool {
        self.expires.is_some_and(|time| time > 0.0 && time <= now)
    }

    pub(super) fn scope(&self) -> Option<HostPattern> {
        self.domain.parse().ok()
    }

    pub(super) fn is_for_host_of(&self, url: &Url) -> bool {
        self.scope().zip(url.host_str()).is_some_and(|(scope, host)| scope.covers(host))
    }

    pub fn path(&self) -> &str {
        self.path.as_deref().filter(|path| path.starts_with('/')).unwrap_or("/")
    }

    /// A URL that could have set this cookie.
    pub fn url(&self) -> Option<Url> {
        let scheme = if self.secure { "https" } else { "http" };
        format!("{scheme}://{}/", self.domain.trim_start_matches('.')).parse().ok()
    }

    pub(super) fn to_raw(&self) -> RawCookie<'_> {
        let mut cookie = RawCookie::build((&self.name, &self.value)).path(self.path()).secure(self.secure);
        if self.domain.starts_with('.') {
            cookie = cookie.domain(&self.domain);
        }
        cookie.build()
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Origin {
    pub origin: Url,
    #[serde(default)]
    pub local_storage: Vec<Item>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Item {
    pub name: String,
    pub value: String,
}
