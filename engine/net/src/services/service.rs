//! What calls to any outside service have in common.

use std::fmt;
use std::time::{Duration, Instant};

use reqwest::header::ACCEPT;
use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::access::{Endpoint, NetError, Reach, SettingError, Settings};
use crate::http::{Http, Response, in_time};

/// Of the reason that a service gives for a refusal.
const MAX_REASON_CHARS: usize = 300;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ServiceError {
    #[error(transparent)]
    Net(#[from] NetError),
    #[error("{service} answered {status}: {reason}")]
    Refused { service: &'static str, status: u16, reason: String, retry_after: Option<Duration> },
    #[error("{0} did not answer in the form that its API documents")]
    Malformed(&'static str),
    /// Trying again cannot help.
    #[error("{service} answered {status}: {remedy}")]
    Misconfigured { service: &'static str, status: u16, remedy: &'static str },
    #[error("searxng found nothing, and these of its engines failed: {0}")]
    EnginesFailed(String),
}

#[derive(Clone)]
pub(super) struct Service {
    pub name: &'static str,
    base: Url,
    pub key: Option<String>,
}

impl Service {
    pub fn from_settings(
        settings: &Settings,
        name: &'static str,
        (url_setting, default_url): (&str, Option<&str>),
        key_setting: &str,
    ) -> Result<Self, SettingError> {
        let base = settings.text(url_setting).or(default_url).and_then(|text| Url::parse(text).ok());
        let base = base.filter(|base| Endpoint::of(base).is_ok());
        let problem = format!("expected the http or https URL of {name}");
        Ok(Self {
            name,
            base: base.ok_or(SettingError::new(url_setting, problem))?,
            key: settings.text(key_setting).map(str::to_owned),
        })
    }

    /// For the path `/v2/scrape`, the configured URL may be the service's root, or end in `/v2` or `/v2/scrape`.
    pub fn endpoint(&self, path: &str) -> Url {
        let given = self.base.path().trim_end_matches('/');
        let mut overlaps = path.match_indices('/').map(|(at, _)| at).chain([path.len()]).rev();
        let root = overlaps.find_map(|length| given.strip_suffix(&path[..length])).unwrap_or(given);
        let mut url = self.base.clone();
        url.set_path(&format!("{root}{path}"));
        url
    }

    pub fn request(&self, http: &Http, method: Method, url: Url) -> RequestBuilder {
        http.pool(Reach::Anywhere).request(method, url).header(ACCEPT, "application/json")
    }

    pub fn with_bearer(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    /// Redirects are not followed, so the key goes to the configured host only.
    pub async fn send<T: DeserializeOwned>(
        &self,
        http: &Http,
        request: RequestBuilder,
        deadline: Instant,
    ) -> Result<T, ServiceError> {
        if http.transport().is_replaying() {
            return Err(NetError::NotRecorded("outside services are not called in a replay, or on saved pages").into());
        }
        let exchange = async {
            let answer = request.send().await.map_err(|error| NetError::from_reqwest(&self.base, error))?;
            http.receive(self.base.clone(), answer, None).await
        };
        let response = in_time(deadline, &self.base, exchange).await?;
        if !response.is_success() {
            return Err(self.refusal(&response));
        }
        serde_json::from_slice(&response.body).map_err(|_| ServiceError::Malformed(self.name))
    }

    fn refusal(&self, response: &Response) -> ServiceError {
        // Where Firecrawl and LibreTranslate, Brave, Tavily and Jina put their explanation.
        const PLACES: [&str; 4] = ["/error", "/error/detail", "/detail/error", "/message"];
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let reason = PLACES.iter().find_map(|place| body.pointer(place)?.as_str()).unwrap_or("no reason given");
        let reason = match &self.key {
            Some(key) => reason.replace(key, "REDACTED"),
            None => reason.to_owned(),
        };
        let retry_after = match response.status {
            429 | 503 => response.retry_after().or_else(|| rate_limit_reset(response)),
            _ => None,
        };
        ServiceError::Refused {
            service: self.name,
            status: response.status,
            reason: reason.chars().take(MAX_REASON_CHARS).collect(),
            retry_after,
        }
    }
}

/// Brave lists the seconds until each of its limits resets, shortest first.
fn rate_limit_reset(response: &Response) -> Option<Duration> {
    let (shortest, _) = response.header("x-ratelimit-reset")?.split_once(',')?;
    shortest.parse().ok().map(Duration::from_secs)
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
