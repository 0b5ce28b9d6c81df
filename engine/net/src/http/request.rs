//! What is asked for, whichever way the page is fetched.

use std::sync::Arc;
use std::time::{Duration, Instant};

use archive::remove_credentials;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use url::{Position, Url};

use super::redirect::RedirectCheck;
use super::response::Response;
use super::validators::Validators;
use crate::access::{Endpoint, NetError};
use crate::session::{Jar, Login, Secrets, Session};

#[derive(Clone, Debug)]
pub struct Request {
    /// Without a user name or password, which are in `login`.
    pub url: Url,
    pub accept: Accept,
    /// A private endpoint that this request may reach, because the user typed it on the command line.
    pub grant: Option<Endpoint>,
    pub session: Option<Arc<Session>>,
    pub login: Option<Login>,
    pub deadline: Instant,
    /// Replaces the configured size limit, over HTTP.
    pub max_bytes: Option<usize>,
    /// Redirects already followed on the way to `url`, which count against the limit.
    pub redirects: usize,
    pub redirect_check: Option<RedirectCheck>,
    /// The cookies that those redirects have set.
    pub jar: Option<Jar>,
    /// Makes the request conditional, over HTTP.
    pub validators: Option<Validators>,
}

impl Request {
    pub fn new(mut url: Url) -> Self {
        Self {
            login: Login::take_from(&mut url),
            url,
            accept: Accept::default(),
            grant: None,
            session: None,
            deadline: Instant::now() + Duration::from_secs(50),
            max_bytes: None,
            redirects: 0,
            redirect_check: None,
            jar: None,
            validators: None,
        }
    }

    /// A request on the same terms for another URL, whose redirects are its own affair.
    pub fn for_url(&self, url: Url) -> Self {
        Self { url, redirects: 0, redirect_check: None, jar: None, ..self.clone() }
    }

    /// A request on the same terms for a well-known path of the same site.
    pub fn on_same_site(&self, path: &str) -> Self {
        self.for_url(self.url.join(path).unwrap_or_else(|_| self.url.clone()))
    }

    /// This request as it would go on if the page of `response` redirected, as a meta refresh does.
    pub fn after(&self, response: &Response) -> Self {
        Self { redirects: response.redirects + 1, jar: response.jar.clone(), ..self.clone() }
    }

    pub fn is_signed_in(&self) -> bool {
        self.session.is_some() || self.login.is_some()
    }

    pub async fn check_redirect(&self, target: &Url) -> Result<(), NetError> {
        match &self.redirect_check {
            Some(check) => check.ask(target).await,
            None => Ok(()),
        }
    }

    /// The headers of the session and the login that may go to `url`.
    pub(crate) fn credentials_for(&self, url: &Url) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if let Some(session) = &self.session {
            headers.extend(session.headers_for(url, &self.url).iter().cloned());
        }
        if let Some(authorization) = self.login.as_ref().and_then(|login| login.authorization_for(url)) {
            headers.insert(AUTHORIZATION, authorization);
        }
        headers
    }

    /// What the page that this request found at `final_url` must not repeat.
    pub fn secrets(&self, final_url: &Url) -> Option<Secrets> {
        let mut secrets = Vec::new();
        if let Some(session) = &self.session {
            secrets.extend(session.secrets(&[&self.url, final_url]));
        }
        if let Some(login) = &self.login {
            secrets.extend(login.secrets());
        }
        Secrets::new(secrets)
    }

    pub(crate) fn redact(&self, mut response: Response) -> Response {
        // A redirect may have named a password.
        remove_credentials(&mut response.url);
        let Some(secrets) = self.secrets(&response.url) else { return response };
        // Masking would damage these. Their text is masked once it has been read.
        let is_binary = response.body.starts_with(b"%PDF") || response.body.starts_with(&[0x1f, 0x8b]);
        if !is_binary && let Some(body) = secrets.mask(&response.body) {
            response.body = body.into();
            response.is_redacted = true;
        }
        if let Some(url) = masked_url(&response.url, &secrets) {
            response.url = url;
            response.is_redacted = true;
        }
        response
    }

    /// A URL that this request met, as it may be written down.
    pub(crate) fn without_secrets(&self, url: &Url) -> Url {
        let mut url = url.clone();
        remove_credentials(&mut url);
        self.secrets(&url).and_then(|secrets| masked_url(&url, &secrets)).unwrap_or(url)
    }
}

/// `None` if the URL holds no secret.
fn masked_url(url: &Url, secrets: &Secrets) -> Option<Url> {
    let rest = secrets.mask_text(&url[Position::BeforePath..])?;
    format!("{}{rest}", &url[..Position::BeforePath]).parse().ok()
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
