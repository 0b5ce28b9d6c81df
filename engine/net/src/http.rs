//! Fetching over plain HTTP.

use std::sync::OnceLock;
use std::time::Duration;

use bytes::Bytes;
use cookie_store::{CookieStore, RawCookie};
use reqwest::header::{ACCEPT, COOKIE, HeaderMap, HeaderValue, LOCATION, SET_COOKIE};
use url::Url;

use crate::browser::Browser;
use crate::guard::Reach;
use crate::limits::{BodyMemory, HostSlots};
use crate::request::{MAX_REDIRECTS, in_time};
use crate::{Config, Endpoint, NetError, Request, Response, Session, tls};

const USER_AGENT: &str = concat!("Mozilla/5.0 (compatible; occamflow/", env!("CARGO_PKG_VERSION"), ")");
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const BODY_MEMORY_MIB: usize = 64;

/// The way out to the web. Making one costs nothing: each part starts when a request first needs it.
pub struct Client {
    pub(crate) config: Config,
    pub(crate) browser: Browser,
    // Two pools, so that a connection opened under a grant is never reused without one.
    public: OnceLock<reqwest::Client>,
    trusted: OnceLock<reqwest::Client>,
    hosts: HostSlots,
    memory: BodyMemory,
}

impl Client {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            browser: Browser::new(),
            public: OnceLock::new(),
            trusted: OnceLock::new(),
            hosts: HostSlots::default(),
            memory: BodyMemory::new(BODY_MEMORY_MIB),
        }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Gets a URL, following redirects. Any status is a `Response`. Dropping the future cancels the request.
    pub async fn fetch(&self, request: &Request) -> Result<Response, NetError> {
        in_time(request.deadline, &request.url, self.follow_redirects(request))
            .await
            .map(|response| request.redact(response))
    }

    async fn follow_redirects(&self, request: &Request) -> Result<Response, NetError> {
        let mut url = request.url.clone();
        // Some sites set a cookie and redirect until it comes back. The jar lasts for this one fetch.
        let mut jar = request.session.as_deref().map(Session::jar).unwrap_or_default();
        for redirects in request.redirects..=MAX_REDIRECTS {
            let endpoint = Endpoint::of(&url)?;
            if redirects > 0 {
                request.check_redirect(&url).await?;
            }
            let pool = self.admit(&url, &endpoint, request).await?;
            let _slot = self.hosts.take(endpoint).await;
            let send = || pool.get(url.clone()).headers(headers_for(&url, request, &jar)).send();
            let answer = match send().await {
                // A server may close a pooled connection just as it is reused.
                Err(error) if error.is_request() && !error.is_connect() => send().await,
                outcome => outcome,
            };
            let answer = answer.map_err(|error| NetError::from_reqwest(&url, error))?;
            match redirect_target(&url, &answer)? {
                Some(target) => {
                    let set = answer.headers().get_all(SET_COOKIE).iter().filter_map(|value| value.to_str().ok());
                    jar.store_response_cookies(set.filter_map(|text| text.parse::<RawCookie>().ok()), &url);
                    url = target;
                }
                None => return Ok(Response { redirects, ..self.receive(url, answer).await? }),
            }
        }
        Err(NetError::TooManyRedirects)
    }

    /// Applies the address guard, and picks the pool whose resolver finishes the job.
    async fn admit(&self, url: &Url, endpoint: &Endpoint, request: &Request) -> Result<&reqwest::Client, NetError> {
        match self.config.allowed.reach(endpoint, request.grant.as_ref()) {
            Reach::Anywhere => Ok(self.pool(Reach::Anywhere)),
            Reach::Public if self.config.proxies.route(url).is_some() => {
                endpoint.check_for_proxy(Reach::Public).await.map(|()| self.pool(Reach::Anywhere))
            }
            Reach::Public => endpoint.check_literal().map(|()| self.pool(Reach::Public)),
        }
    }

    pub(crate) fn pool(&self, reach: Reach) -> &reqwest::Client {
        let builder = || {
            reqwest::Client::builder()
                .tls_backend_preconfigured(tls::client_config())
                .dns_resolver(reach)
                .no_proxy()
                .redirect(reqwest::redirect::Policy::none())
                .user_agent(USER_AGENT)
                .connect_timeout(CONNECT_TIMEOUT)
                .pool_idle_timeout(Duration::from_secs(15))
                .http1_ignore_invalid_headers_in_responses(true)
                .http1_allow_obsolete_multiline_headers_in_responses(true)
        };
        let built = |builder: reqwest::ClientBuilder| builder.build().expect("the client's settings are valid");
        match reach {
            Reach::Public => self.public.get_or_init(|| built(builder())),
            Reach::Anywhere => self.trusted.get_or_init(|| built(self.config.proxies.apply(builder()))),
        }
    }

    pub(crate) async fn receive(&self, url: Url, mut answer: reqwest::Response) -> Result<Response, NetError> {
        let limit = self.config.max_response_bytes;
        let announced = answer.content_length().unwrap_or(0);
        if announced > limit as u64 {
            return Err(NetError::TooLarge(limit));
        }
        let headers = std::mem::take(answer.headers_mut());
        let mut lease = self.memory.lease();
        let mut body = Vec::with_capacity(announced.min(1 << 20) as usize);
        while let Some(chunk) = answer.chunk().await.map_err(|error| NetError::from_reqwest(&url, error))? {
            if body.len() + chunk.len() > limit {
                return Err(NetError::TooLarge(limit));
            }
            lease.cover(body.len() + chunk.len()).await;
            body.extend_from_slice(&chunk);
        }
        Ok(Response { url, status: answer.status().as_u16(), headers, body: Bytes::from(body), redirects: 0 })
    }
}

fn redirect_target(from: &Url, answer: &reqwest::Response) -> Result<Option<Url>, NetError> {
    let (301..=303 | 307 | 308, Some(location)) = (answer.status().as_u16(), answer.headers().get(LOCATION)) else {
        return Ok(None);
    };
    let target = from.join(&String::from_utf8_lossy(location.as_bytes()));
    let mut target =
        target.map_err(|problem| NetError::network(from, format!("it redirects to a bad URL: {problem}")))?;
    if target.fragment().is_none() {
        target.set_fragment(from.fragment());
    }
    Ok(Some(target))
}

fn headers_for(url: &Url, request: &Request, jar: &CookieStore) -> HeaderMap {
    let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(request.accept.header()))]);
    if let Some(session) = &request.session {
        if session.cookies_would_stray(url) {
            return headers;
        }
        for (name, value) in session.headers_for(url, &request.url) {
            headers.insert(name, value.clone());
        }
    }
    let cookies: Vec<_> = jar.get_request_values(url).map(|(name, value)| format!("{name}={value}")).collect();
    if let (false, Ok(mut value)) = (cookies.is_empty(), HeaderValue::try_from(cookies.join("; "))) {
        value.set_sensitive(true);
        headers.insert(COOKIE, value);
    }
    headers
}
