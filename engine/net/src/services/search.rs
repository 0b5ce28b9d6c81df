//! Web search through SearXNG, Brave or Tavily.

use std::time::Instant;

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::service::{Service, ServiceError};
use crate::access::{SettingError, Settings};
use crate::http::Http;

/// The most that Brave and Tavily give for one request.
const MAX_RESULTS: usize = 20;

#[derive(Clone, Debug)]
pub struct Search {
    provider: Provider,
    service: Service,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Provider {
    Searxng,
    Brave,
    Tavily,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct SearchResult {
    pub title: Option<String>,
    pub url: Option<String>,
    #[serde(alias = "content", alias = "description")]
    pub snippet: Option<String>,
}

#[derive(Default, Deserialize)]
struct Results {
    results: Vec<SearchResult>,
    /// From SearXNG: each engine that failed, and why.
    #[serde(default)]
    unresponsive_engines: Vec<Vec<String>>,
}

#[derive(Deserialize)]
struct BraveResults {
    /// Absent when nothing was found.
    web: Option<Results>,
}

impl Search {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Option<Self>, SettingError> {
        let choices = [
            ("searxng", (Provider::Searxng, None)),
            ("brave", (Provider::Brave, Some("https://api.search.brave.com"))),
            ("tavily", (Provider::Tavily, Some("https://api.tavily.com"))),
        ];
        let Some((name, (provider, url))) = settings.choice("OCCAM_SEARCH_PROVIDER", choices)? else {
            return Ok(None);
        };
        let service = Service::from_settings(settings, name, ("OCCAM_SEARCH_URL", url), "OCCAM_SEARCH_API_KEY")?;
        Ok(Some(Self { provider, service }))
    }

    pub fn name(&self) -> &'static str {
        self.service.name
    }

    /// Asks for `count` results. SearXNG cannot be told a number, and gives its whole first page.
    pub async fn find(
        &self,
        http: &Http,
        query: &str,
        count: usize,
        deadline: Instant,
    ) -> Result<Vec<SearchResult>, ServiceError> {
        let service = &self.service;
        let count = count.min(MAX_RESULTS);
        let found: Results = match self.provider {
            Provider::Searxng => {
                let call = service.with_bearer(service.request(http, Method::GET, service.endpoint("/search")));
                let call = call.query(&[("q", query), ("format", "json")]);
                service.send(http, call, deadline).await.map_err(explain_searxng)?
            }
            Provider::Brave => {
                let call = service.request(http, Method::GET, service.endpoint("/res/v1/web/search"));
                let call = call.header("x-subscription-token", service.key.as_deref().unwrap_or_default());
                let call = call.query(&[("q", query), ("count", &count.to_string()), ("text_decorations", "false")]);
                service.send::<BraveResults>(http, call, deadline).await?.web.unwrap_or_default()
            }
            Provider::Tavily => {
                let call = service.with_bearer(service.request(http, Method::POST, service.endpoint("/search")));
                service.send(http, call.json(&json!({ "query": query, "max_results": count })), deadline).await?
            }
        };
        if found.results.is_empty() && !found.unresponsive_engines.is_empty() {
            let engines: Vec<_> = found.unresponsive_engines.iter().map(|failure| failure.join(": ")).collect();
            return Err(ServiceError::EnginesFailed(engines.join(", ")));
        }
        Ok(found.results)
    }
}

fn explain_searxng(error: ServiceError) -> ServiceError {
    let ServiceError::Refused { service, status, retry_after, .. } = error else { return error };
    let remedy = match (status, retry_after) {
        (403, _) => "add `json` to `search.formats` in its settings.yml",
        // The limiter turns away whatever is not a browser, and never names a time to come back.
        (429, None) => {
            "set `server.limiter: false` in its settings.yml, or add this machine to `pass_ip` in limiter.toml"
        }
        _ => return error,
    };
    ServiceError::Misconfigured { service, status, remedy }
}
