//! The way out to the web.

use crate::access::{Access, Endpoint, NetError, Reach};
use crate::browser::{Action, Browser, Report};
use crate::config::Config;
use crate::http::{Exchange, Http, Request, Response, Robots, Rung, Transport};
use crate::services::{Managed, ServiceError};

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
        let http = Http::new(access.clone(), config.transport.clone());
        Self { http, browser: Browser::new(config.browser.clone(), access), config }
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
        let exchange = Exchange { rung: Rung::Browser, request, url: &request.url };
        // Unboxed, every future above holds copies of this large one, which overflow the stack in a debug build.
        let live = async { Ok(Box::pin(self.browser.browse(request, &[])).await?.0) };
        let response = self.config.transport.answer(exchange, live).await?;
        // A live browser has asked before each navigation.
        if response.is_replayed {
            request.check_redirect(&response.url).await?;
        }
        Ok(response)
    }

    /// The same, after a click on the label that refuses consent, which is then the first action, and after `actions`.
    /// If one fails, the response is the page as it was then.
    pub async fn browse(
        &self,
        request: &Request,
        refusal: Option<String>,
        actions: &[Action],
    ) -> Result<(Response, Report), NetError> {
        let all: Vec<_> = refusal.map(Action::Click).into_iter().chain(actions.iter().cloned()).collect();
        if all.is_empty() {
            return Ok((self.render(request).await?, Report::default()));
        }
        if self.config.transport.is_replaying() {
            return Err(NetError::NotRecorded("no recording holds what actions lead to"));
        }
        let (response, report) = Box::pin(self.browser.browse(request, &all)).await?;
        // The page behind a wall is what a read gives. Of two records, a replay takes the later.
        if let Transport::Recording(recorder) = &self.config.transport
            && actions.is_empty()
            && report.failure.is_none()
        {
            recorder.keep(Exchange { rung: Rung::Browser, request, url: &request.url }, Ok(&response)).await?;
        }
        Ok((response, report))
    }

    /// Gets a page through a managed provider. Its failure is never a read's result, so none is recorded.
    pub async fn fetch_through(&self, provider: &Managed, request: &Request) -> Result<Response, ServiceError> {
        let exchange = Exchange { rung: Rung::Provider, request, url: &request.url };
        if let Transport::Replaying(replayer) = &self.config.transport {
            return Ok(replayer.answer(exchange).await?);
        }
        let response = provider.fetch(&self.http, request).await?;
        if let Transport::Recording(recorder) = &self.config.transport {
            recorder.keep(exchange, Ok(&response)).await?;
        }
        Ok(response)
    }

    /// Whether only an allowance or a grant lets a request reach this endpoint.
    pub async fn is_private(&self, endpoint: &Endpoint) -> bool {
        endpoint.check_for_proxy(Reach::Public).await.is_err()
    }

    /// The guard for what was fetched earlier from a private endpoint, and is now asked for again.
    pub fn check_private(&self, endpoint: &Endpoint, grant: Option<&Endpoint>) -> Result<(), NetError> {
        match self.config.allowed.reach(endpoint, grant) {
            Reach::Anywhere => Ok(()),
            Reach::Public => Err(NetError::PrivateAddress(endpoint.host().to_string())),
        }
    }

    /// The rules of the site that `request` is for. A missing file allows everything, a server error nothing.
    pub async fn robots(&self, request: &Request) -> Result<Robots, NetError> {
        Robots::fetch(&self.http, request).await
    }
}
