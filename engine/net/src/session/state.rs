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
        let live = self.cookies.iter().filter(|cookie| cookie.expires.is_none_or(|at| at <= 0.0 || at > now));
        let mut cookies = Vec::new();
        for (cookie, scope) in live.filter_map(|cookie| Some((cookie, cookie.scope()?))) {
            let mut domains: Vec<_> = hosts.iter().filter_map(|host| scope.intersect(host)).map(domain_of).collect();
            if domains.contains(&domain_of(scope.clone())) {
                domains = vec![domain_of(scope)];
            }
            cookies.extend(domains.into_iter().map(|domain| Cookie { domain, ..cookie.clone() }));
        }
        let origins = self.origins.into_iter().filter(|stored| hosts.iter().any(|host| host.matches(&stored.origin)));
        Self { cookies, origins: origins.collect() }
    }
}

/// A leading dot opens a cookie to subdomains.
pub(super) fn domain_of(scope: HostPattern) -> String {
    if scope.subdomains { format!(".{}", scope.host) } else { scope.host }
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
        let cookie = RawCookie::build((&self.name, &self.value)).path(self.path()).secure(self.secure);
        if self.domain.starts_with('.') { cookie.domain(&self.domain) } else { cookie }.build()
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
