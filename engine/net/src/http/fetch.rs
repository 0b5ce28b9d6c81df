//! Fetching over plain HTTP.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::Version;
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, COOKIE, HeaderMap, HeaderValue, LOCATION, TRANSFER_ENCODING};
use url::Url;

use super::coding;
use super::limits::Limits;
use super::request::{Request, in_time};
use super::response::Response;
use super::tls;
use super::transport::{Exchange, Rung, Transport};
use crate::access::{Access, Endpoint, MAX_REDIRECTS, NetError, Reach, is_abrupt_close};
use crate::session::{Jar, Session};

const USER_AGENT: &str = concat!("Mozilla/5.0 (compatible; occamflow/", env!("CARGO_PKG_VERSION"), ")");
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// A response with more is left to the browser.
const MAX_HEADERS: usize = 512;
/// As in Chromium.
const MAX_HEADER_BYTES: u32 = 256 << 10;

pub struct Http {
    access: Access,
    // Two pools, so that a connection opened under a grant is never reused without one.
    public: OnceLock<reqwest::Client>,
    trusted: OnceLock<reqwest::Client>,
    limits: Limits,
    transport: Transport,
}

impl Http {
    pub(crate) fn new(access: Access, transport: Transport) -> Self {
        Self { access, public: OnceLock::new(), trusted: OnceLock::new(), limits: Limits::new(), transport }
    }

    pub(crate) fn transport(&self) -> &Transport {
        &self.transport
    }

    pub(crate) async fn fetch(&self, request: &Request) -> Result<Response, NetError> {
        Ok(request.redact(self.follow_redirects(request).await?))
    }

    async fn follow_redirects(&self, request: &Request) -> Result<Response, NetError> {
        let mut url = request.url.clone();
        // Some sites set a cookie and redirect until it comes back. The jar lasts for this one chain of redirects.
        let mut jar = match &request.jar {
            Some(jar) => jar.clone(),
            None => request.session.as_deref().map(Session::jar).unwrap_or_default(),
        };
        for redirects in request.redirects..=MAX_REDIRECTS {
            let endpoint = Endpoint::of(&url)?;
            if redirects > 0 {
                in_time(request.deadline, &request.url, request.check_redirect(&url)).await?;
            }
            let live = in_time(request.deadline, &request.url, self.get(&url, &endpoint, request, &mut jar));
            let response = self.transport.answer(Exchange { rung: Rung::Http, request, url: &url }, live).await?;
            match redirect_target(&url, response.status, &response.headers)? {
                Some(target) => url = target,
                None => return Ok(Response { redirects, jar: Some(jar), ..response }),
            }
        }
        Err(NetError::TooManyRedirects)
    }

    /// One request. The body of a redirect is not read.
    async fn get(
        &self,
        url: &Url,
        endpoint: &Endpoint,
        request: &Request,
        jar: &mut Jar,
    ) -> Result<Response, NetError> {
        let pool = self.admit(url, endpoint, request).await?;
        let _connection = self.limits.connection(endpoint).await;
        let send = || pool.get(url.clone()).headers(headers_for(url, request, jar)).send();
        let answer = match send().await {
            // A server may close a pooled connection just as it is reused.
            Err(error) if error.is_request() && !error.is_connect() => send().await,
            outcome => outcome,
        };
        let answer = answer.map_err(|error| NetError::from_reqwest(url, error))?;
        jar.store(answer.headers(), url);
        let status = answer.status().as_u16();
        if redirect_target(url, status, answer.headers())?.is_some() {
            return Ok(Response::new(url.clone(), status, answer.headers().clone(), Default::default()));
        }
        self.receive(url.clone(), answer, request.max_bytes).await
    }

    /// Applies the address guard, and picks the pool whose resolver finishes the job.
    async fn admit(&self, url: &Url, endpoint: &Endpoint, request: &Request) -> Result<&reqwest::Client, NetError> {
        match self.access.allowed.reach(endpoint, request.grant.as_ref()) {
            Reach::Anywhere => Ok(self.pool(Reach::Anywhere)),
            Reach::Public if self.access.proxies.route(url).is_some() => {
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
                .default_headers(HeaderMap::from_iter([(ACCEPT_ENCODING, HeaderValue::from_static(coding::ACCEPTED))]))
                .http1_max_headers(MAX_HEADERS)
                .http2_max_header_list_size(MAX_HEADER_BYTES)
                .http1_allow_spaces_after_header_name_in_responses(true)
                .http1_ignore_invalid_headers_in_responses(true)
                .http1_allow_obsolete_multiline_headers_in_responses(true)
        };
        let built = |builder: reqwest::ClientBuilder| builder.build().expect("the client's settings are valid");
        match reach {
            Reach::Public => self.public.get_or_init(|| built(builder())),
            Reach::Anywhere => self.trusted.get_or_init(|| built(self.access.proxies.apply(builder()))),
        }
    }

    pub(crate) async fn receive(
        &self,
        url: Url,
        mut answer: reqwest::Response,
        max_bytes: Option<usize>,
    ) -> Result<Response, NetError> {
        let limit = max_bytes.unwrap_or(self.access.max_response_bytes);
        let announced = answer.content_length();
        if announced > Some(limit as u64) {
            return Err(NetError::TooLarge(limit));
        }
        let headers = std::mem::take(answer.headers_mut());
        let ends_at_close =
            answer.version() <= Version::HTTP_11 && announced.is_none() && !headers.contains_key(TRANSFER_ENCODING);
        let mut lease = self.limits.lease(&Endpoint::of(&url)?);
        let mut body = Vec::with_capacity(announced.unwrap_or(0).min(1 << 20) as usize);
        loop {
            let chunk = match answer.chunk().await {
                Ok(Some(chunk)) => chunk,
                Ok(None) => break,
                // Many servers end such a body without TLS's `close_notify`, and browsers accept that.
                Err(error) if ends_at_close && is_abrupt_close(&error) => break,
                Err(error) => return Err(NetError::from_reqwest(&url, error)),
            };
            if body.len() + chunk.len() > limit {
                return Err(NetError::TooLarge(limit));
            }
            lease.cover(body.len() + chunk.len()).await;
            body.extend_from_slice(&chunk);
        }
        let undecodable = |cause| NetError::network(&url, format!("its Content-Encoding cannot be undone: {cause}"));
        let body = coding::decode_body(body.into(), &headers, limit, Some(&mut lease), undecodable).await?;
        let response = Response::new(url, answer.status().as_u16(), headers, body);
        Ok(Response { _lease: Some(Arc::new(lease)), ..response })
    }
}

pub(super) fn redirect_target(from: &Url, status: u16, headers: &HeaderMap) -> Result<Option<Url>, NetError> {
    let (301..=303 | 307 | 308, Some(location)) = (status, headers.get(LOCATION)) else {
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

fn headers_for(url: &Url, request: &Request, jar: &Jar) -> HeaderMap {
    let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(request.accept.header()))]);
    headers.extend(request.credentials_for(url));
    if let Some(validators) = &request.validators {
        validators.add_to(&mut headers, url);
    }
    let cookies_would_stray = request.session.as_ref().is_some_and(|session| session.cookies_would_stray(url));
    if !cookies_would_stray && let Some(cookies) = jar.header_for(url) {
        headers.insert(COOKIE, cookies);
    }
    headers
}
