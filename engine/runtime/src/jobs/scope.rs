//! Turns a crawl's settings into the rules of its site, and their refusals into failures.

use std::{sync::Arc, time::Duration};

use flow::{Code, Failure};
use futures_util::FutureExt;
use jobs::crawl::{FetchRobots, Patterns, Refusal, Site};
use net::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};
use url::Url;

use crate::{
    call::{Caller, Redirect, Toolbox, url_argument},
    pattern,
    reply::net_failure,
};

/// Leaves most of a call's time for its pages.
const MAX_ROBOTS_TIME: Duration = Duration::from_secs(15);
/// Waiting out a longer `Crawl-delay` between redirects would use up the page's deadline.
const MAX_REDIRECT_DELAY: Duration = Duration::from_secs(20);

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
pub struct Scope {
    /// The page to start from.
    pub url: String,
    /// Follow first the links that are about this.
    pub focus_query: Option<String>,
    /// Follow only URLs that match one of these regular expressions, in any letter case.
    #[serde(default)]
    pub include: Vec<String>,
    /// Follow no URL that matches one of these.
    #[serde(default)]
    pub exclude: Vec<String>,
}

impl Scope {
    /// Reads robots.txt, and fails if it does not allow the first page.
    pub async fn open(
        &self,
        toolbox: Arc<Toolbox>,
        caller: Caller,
        deadline: Option<Instant>,
    ) -> Result<Site, Failure> {
        let seed = url_argument("url", &self.url)?;
        let patterns =
            Patterns { include: compile("include", &self.include)?, exclude: compile("exclude", &self.exclude)? };
        let fetch_robots: FetchRobots = Box::new(move |url: Url| {
            let usual = Instant::now() + MAX_ROBOTS_TIME;
            let deadline = deadline.map_or(usual, |deadline| deadline.min(usual)).into_std();
            let request = Request { grant: caller.grant_for(&url), deadline, ..Request::new(url) };
            let toolbox = toolbox.clone();
            async move { toolbox.services.net.robots(&request).await }.boxed()
        });
        Site::open(seed, patterns, fetch_robots, deadline)
            .await
            .map_err(|refusal| refusal_failure("The first page is not crawled", refusal))
    }
}

fn compile(name: &str, sources: &[String]) -> Result<Vec<regex::Regex>, Failure> {
    sources
        .iter()
        .map(|source| pattern::regex(source).map_err(|problem| Failure::invalid_argument(name, problem)))
        .collect()
}

/// Holds a redirect to the rules of a link, and to the site's delay.
pub async fn check_redirect(site: Arc<Site>, Redirect { requested, target }: Redirect) -> Result<(), Failure> {
    if let Err(refusal) = site.check_redirect(&requested, &target).await {
        let host = target.host_str().unwrap_or_default();
        return Err(refusal_failure(&format!("A redirect to a page of {host} is not followed"), refusal));
    }
    sleep(site.delay().min(MAX_REDIRECT_DELAY)).await;
    Ok(())
}

/// `what` starts the message.
pub fn refusal_failure(what: &str, refusal: Refusal) -> Failure {
    let message = format!("{what}: {refusal}");
    match refusal {
        Refusal::OtherSite | Refusal::OtherFolder | Refusal::Pattern => Failure::new(Code::OutOfScope, message),
        Refusal::Robots => Failure::new(Code::RobotsDisallowed, message),
        Refusal::RobotsUnavailable => Failure::new(Code::RobotsDisallowed, message).retryable(),
        Refusal::Net(error) => net_failure(error),
    }
}
