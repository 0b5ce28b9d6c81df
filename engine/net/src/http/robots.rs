//! A site's robots.txt, read as RFC 9309 says.

use std::time::Duration;

use robotxt::AccessResult;
use url::Url;

use super::fetch::Http;
use super::request::Request;
use crate::access::NetError;

#[derive(Clone, Debug)]
pub struct Robots {
    rules: robotxt::Robots,
    is_unreachable: bool,
    /// A replay makes no request, so it has no delay to keep.
    is_replayed: bool,
}

impl Robots {
    /// Whether the server failed to serve the file, so that nothing is allowed for now.
    pub fn is_unreachable(&self) -> bool {
        self.is_unreachable
    }

    pub fn allows(&self, url: &Url) -> bool {
        self.rules.is_url_allowed(url)
    }

    pub fn crawl_delay(&self) -> Option<Duration> {
        if self.is_replayed { None } else { self.rules.crawl_delay() }
    }

    pub fn sitemaps(&self) -> &[Url] {
        self.rules.sitemaps()
    }

    pub(crate) async fn fetch(http: &Http, request: &Request) -> Result<Robots, NetError> {
        let fetched = http.fetch(&request.on_same_site("/robots.txt")).await;
        let access = match &fetched {
            Ok(response) if response.is_success() => AccessResult::Successful(&response.body),
            Ok(response) if response.status == 429 || response.status >= 500 => AccessResult::Unreachable,
            Ok(_) | Err(NetError::NotRecorded(_)) => AccessResult::Unavailable,
            Err(NetError::TooManyRedirects) => AccessResult::TooManyRedirects,
            Err(error) => return Err(error.clone()),
        };
        let is_unreachable = matches!(access, AccessResult::Unreachable);
        let rules = robotxt::Robots::from_access(access, "occamflow");
        Ok(Robots { rules, is_unreachable, is_replayed: http.transport().is_replaying() })
    }
}
