//! Paid readers that fetch a page on our behalf: Firecrawl's v2 scrape API and Jina Reader.

use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde::Deserialize;
use serde_json::json;
use url::{Position, Url};

use super::service::{Service, ServiceError};
use crate::access::{HostPattern, SettingError, Settings};
use crate::fragment::hash_route;
use crate::http::{Http, RENDERED_HTML, Request, Response};

const MARKDOWN: &str = "text/markdown; charset=utf-8";

#[derive(Clone, Debug)]
pub struct Managed {
    provider: Provider,
    service: Service,
    domains: Vec<HostPattern>,
}

#[derive(Clone, Copy, Debug)]
enum Provider {
    Firecrawl,
    Jina,
}

#[derive(Deserialize)]
struct Envelope<T> {
    data: T,
}

impl Managed {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Option<Self>, SettingError> {
        let choices = [
            ("firecrawl", (Provider::Firecrawl, "https://api.firecrawl.dev")),
            ("jina", (Provider::Jina, "https://r.jina.ai")),
        ];
        let Some((name, (provider, url))) = settings.choice("OCCAM_MANAGED_PROVIDER", choices)? else {
            return Ok(None);
        };
        let url = ("OCCAM_MANAGED_BASE_URL", Some(url));
        let service = Service::from_settings(settings, name, url, "OCCAM_MANAGED_API_KEY")?;
        let domains = settings.list("OCCAM_MANAGED_DOMAINS")?.into_iter().map(HostPattern::with_subdomains).collect();
        Ok(Some(Self { provider, service, domains }))
    }

    pub fn name(&self) -> &'static str {
        self.service.name
    }

    /// Only listed domains go to a provider, and never a request that is signed in.
    pub fn takes(&self, request: &Request) -> bool {
        !request.is_signed_in() && self.domains.iter().any(|domain| domain.matches(&request.url))
    }

    /// The status of the response is the page's own. The provider's cache is bypassed, since a receipt bears a time.
    pub async fn fetch(&self, http: &Http, request: &Request) -> Result<Response, ServiceError> {
        match self.provider {
            Provider::Firecrawl => self.firecrawl(http, request).await,
            Provider::Jina => self.jina(http, request).await,
        }
    }

    async fn firecrawl(&self, http: &Http, request: &Request) -> Result<Response, ServiceError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Scraped {
            raw_html: Option<String>,
            markdown: Option<String>,
            #[serde(default)]
            metadata: Metadata,
        }
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            url: Option<String>,
            status_code: Option<u16>,
            content_type: Option<String>,
        }

        let service = &self.service;
        let formats = ["rawHtml", "markdown"];
        let body = json!({ "url": request.url, "formats": formats, "maxAge": 0, "skipTlsVerification": false });
        let call = service.with_bearer(service.request(http, Method::POST, service.endpoint("/v2/scrape")));
        let Envelope::<Scraped> { data } = service.send(http, call.json(&body), request.deadline).await?;
        let body = match (raw_type(data.metadata.content_type.as_deref()), data.raw_html, data.markdown) {
            (Some(content_type), Some(raw), _) => (content_type, raw),
            (_, _, Some(markdown)) => (MARKDOWN, markdown),
            (None, Some(html), None) => (RENDERED_HTML, html),
            (_, None, None) => return Err(ServiceError::Malformed(service.name)),
        };
        Ok(response(request, data.metadata.url, data.metadata.status_code, body))
    }

    async fn jina(&self, http: &Http, request: &Request) -> Result<Response, ServiceError> {
        #[derive(Deserialize)]
        struct Read {
            title: Option<String>,
            url: Option<String>,
            content: String,
            warning: Option<String>,
        }

        let service = &self.service;
        // A fragment is never sent as part of a URL, so a page that routes by it has to be named in a body.
        let call = if hash_route(&request.url).is_some() {
            service.request(http, Method::POST, service.endpoint("/")).json(&json!({ "url": request.url }))
        } else {
            let mut url = service.endpoint(&format!("/{}", &request.url[..Position::AfterPath]));
            url.set_query(request.url.query());
            service.request(http, Method::GET, url)
        };
        let call = service.with_bearer(call).header("x-no-cache", "true");
        let Envelope::<Read> { data } = service.send(http, call, request.deadline).await?;
        // Jina answers 200 for an error page, and gives the page's status in a warning.
        let status = data.warning.as_deref().and_then(status_in_warning);
        let title = data.title.unwrap_or_default().replace(['\r', '\n'], " ");
        let markdown = format!("---\ntitle: {title}\n---\n\n{}", data.content);
        Ok(response(request, data.url, status, (MARKDOWN, markdown)))
    }
}

/// 404 for "Target URL returned error 404: Not Found".
fn status_in_warning(warning: &str) -> Option<u16> {
    let (_, rest) = warning.split_once("returned error ")?;
    rest.get(..3)?.parse().ok()
}

/// What Firecrawl's `rawHtml` holds for a page of this type. `None` for a file that it has converted, such as a PDF.
fn raw_type(content_type: Option<&str>) -> Option<&'static str> {
    let content_type = content_type.unwrap_or("text/html").to_ascii_lowercase();
    match content_type.split(';').next().unwrap_or_default().trim() {
        "" | "text/html" | "application/xhtml+xml" => Some(RENDERED_HTML),
        "text/markdown" => Some(MARKDOWN),
        other if other.ends_with("json") => Some("application/json"),
        other if other.ends_with("xml") => Some("application/xml; charset=utf-8"),
        other if other.starts_with("text/") => Some("text/plain; charset=utf-8"),
        _ => None,
    }
}

fn response(request: &Request, url: Option<String>, status: Option<u16>, body: (&'static str, String)) -> Response {
    let (content_type, text) = body;
    let url = url.and_then(|url| Url::parse(&url).ok()).unwrap_or_else(|| request.url.clone());
    let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(content_type))]);
    Response::new(url, status.unwrap_or(200), headers, text.into())
}
