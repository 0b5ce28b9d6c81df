//! What is asked for and what comes back, whichever way the page is fetched.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use url::Url;

use crate::{Endpoint, NetError, RedirectCheck, Session};

pub(crate) const MAX_REDIRECTS: usize = 10;
pub(crate) const RENDERED_HTML: &str = "text/html; charset=utf-8";

#[derive(Clone, Debug)]
pub struct Request {
    pub url: Url,
    pub accept: Accept,
    /// A private endpoint that this request may reach, because the user typed it on the command line.
    pub grant: Option<Endpoint>,
    pub session: Option<Arc<Session>>,
    pub deadline: Instant,
    /// Redirects already followed on the way to `url`, which count against the limit.
    pub redirects: usize,
    pub redirect_check: Option<RedirectCheck>,
}

impl Request {
    pub fn new(url: Url) -> Self {
        let deadline = Instant::now() + Duration::from_secs(50);
        Self {
            url,
            accept: Accept::default(),
            grant: None,
            session: None,
            deadline,
            redirects: 0,
            redirect_check: None,
        }
    }

    /// A request on the same terms for another URL, whose redirects are its own affair.
    pub fn for_url(&self, url: Url) -> Self {
        Self { url, redirects: 0, redirect_check: None, ..self.clone() }
    }

    /// A request on the same terms for a well-known path of the same site.
    pub fn on_same_site(&self, path: &str) -> Self {
        self.for_url(self.url.join(path).unwrap_or_else(|_| self.url.clone()))
    }

    pub async fn check_redirect(&self, target: &Url) -> Result<(), NetError> {
        match &self.redirect_check {
            Some(check) => check.ask(target).await,
            None => Ok(()),
        }
    }

    pub(crate) fn redact(&self, response: Response) -> Response {
        self.session.iter().fold(response, |response, session| session.redact(response))
    }
}

pub(crate) async fn in_time<T>(
    deadline: Instant,
    url: &Url,
    work: impl Future<Output = Result<T, NetError>>,
) -> Result<T, NetError> {
    tokio::time::timeout_at(deadline.into(), work).await.unwrap_or_else(|_| Err(NetError::timeout(url)))
}

/// The form to ask for where a server offers several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Accept {
    #[default]
    Markdown,
    /// For callers that need the page's elements, such as CSS selectors.
    Html,
}

impl Accept {
    pub(crate) fn header(self) -> &'static str {
        match self {
            Self::Markdown => "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8",
            Self::Html => "text/html, application/xhtml+xml, */*;q=0.8",
        }
    }
}

/// A server's answer, whatever its status.
#[derive(Clone)]
pub struct Response {
    /// Where the redirects ended.
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    /// Decompressed, and not yet decoded.
    pub body: Bytes,
    pub redirects: usize,
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn content_type(&self) -> Option<&str> {
        self.header(CONTENT_TYPE.as_str())
    }

    /// How long `Retry-After` asks to wait, given as seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header(RETRY_AFTER.as_str())?.trim();
        value.parse().map(Duration::from_secs).ok().or_else(|| {
            Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
        })
    }
}

/// Leaves out the headers, which may renew a session's cookies.
impl std::fmt::Debug for Response {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} from {}, {} bytes", self.status, self.url, self.body.len())
    }
}
