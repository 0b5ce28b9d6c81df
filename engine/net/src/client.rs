//! The way out to the web.

use crate::access::{Access, NetError};
use crate::browser::Browser;
use crate::config::Config;
use crate::http::{Http, Request, Response, Robots};

/// Making one costs nothing: each part starts when a request first needs it.
pub struct Client {
    config: Config,
    http: Http,
    browser: Browser,
}

impl Client {
    pub fn new(config: Config) -> Self {
        let access = Access {
            allowed: config.allowed.clone(),
            proxies: config.proxies.clone(),
            max_response_bytes: config.max_response_bytes,
        };
        Self { http: Http::new(access.clone()), browser: Browser::new(config.browser.clone(), access), config }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// What the outside services are called through.
    pub fn http(&self) -> &Http {
        &self.http
    }

    /// Gets a URL, following redirects. Any status is a `Response`. Dropping the future cancels the request.
    pub async fn fetch(&self, request: &Request) -> Result<Response, NetError> {
        self.http.fetch(request).await
    }

    /// Loads a URL in a fresh browser context and gives its HTML once it has settled. Any status is a `Response`.
    pub async fn render(&self, request: &Request) -> Result<Response, NetError> {
        self.browser.render(request).await
    }

    /// The rules of the site that `request` is for. A missing file allows everything, a server error nothing.
    pub async fn robots(&self, request: &Request) -> Result<Robots, NetError> {
        Robots::fetch(&self.http, request).await
    }
}
