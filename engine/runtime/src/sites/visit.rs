//! One page of a site: fetched, confirmed, or found to be gone.

use std::{sync::Arc, time::Duration};

use flow::{Code, Failure, Json, Object, object, on_cpu};
use index::{Change, Known, Record};
use jiff::{SignedDuration, Timestamp};
use jobs::{
    Visit,
    crawl::{Report, Site},
};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::{
    entry::{Fetched, Source},
    pass::{elapsed_since, now_ms},
};
use crate::{
    TOOLCHAIN,
    call::{Caller, Toolbox},
    jobs::{CrawlVisit, Scope, ToolVisit, refusal_failure},
};

/// Many sitemaps are not kept up to date, so their word spares a page's request for only this long.
const MAX_TRUST_IN_SITEMAP: SignedDuration = SignedDuration::from_hours(7 * 24);
/// By this long after its start in UTC, a day is over everywhere.
const LONGEST_DAY: SignedDuration = SignedDuration::from_hours(36);

/// Reads pages by the rules of one site.
#[derive(Clone)]
pub(super) struct Reader {
    pub toolbox: Arc<Toolbox>,
    pub caller: Caller,
    pub site: Arc<Site>,
    /// Links about this come first.
    pub focus: Option<String>,
}

pub(super) struct Visited {
    pub report: Report,
    /// `None` if the index has the page as it is.
    pub change: Option<Change>,
    pub latency: Option<Duration>,
}

impl Reader {
    /// Reads robots.txt, and fails if it does not allow `seed`.
    pub async fn open(
        seed: &Url,
        focus: Option<String>,
        toolbox: Arc<Toolbox>,
        caller: Caller,
    ) -> Result<Self, Failure> {
        let scope = Scope { url: seed.to_string(), focus_query: None, include: Vec::new(), exclude: Vec::new() };
        let site = Arc::new(scope.open(toolbox.clone(), caller.clone(), None).await?);
        Ok(Self { toolbox, caller, site, focus })
    }

    pub fn part(&self, name: &str, arguments: Object) -> Result<ToolVisit, Failure> {
        let caller = self.caller.without_budget();
        Ok(ToolVisit { tool: self.toolbox.plan(name)?, toolbox: self.toolbox.clone(), arguments, caller })
    }

    /// The page, and those of its links that may be followed.
    pub async fn fetch(&self, url: &Url, depth: u32, arguments: Object) -> Result<(Report, Fetched), Failure> {
        let crawl = CrawlVisit {
            tool: self.part("index_page", arguments)?,
            replies_with_findings: true,
            site: self.site.clone(),
            focus: self.focus.clone(),
            lists_links: false,
        };
        match crawl.visit(url.as_str(), depth).await {
            Visit { reply, report: Some(report) } if reply["ok"] == true => {
                Ok((report, on_cpu(move || serde_json::from_value(reply.into()).map_err(Failure::internal)).await?))
            }
            Visit { reply, .. } => Err(failure_in(reply)),
        }
    }

    /// `modified` is the page's `lastmod` in the sitemap.
    pub async fn visit(
        &self,
        url: &Url,
        depth: u32,
        known: Option<Known>,
        modified: Option<String>,
    ) -> Result<Visited, Failure> {
        if url != self.site.seed() {
            self.site.check_link(url, url).await.map_err(|refusal| refusal_failure("The page is left out", refusal))?;
        }
        let reader = self.reader_of(url);
        let earlier = known.as_ref().and_then(|known| Some((Source::of(&known.record).ok()?, known.record.fetched_ms)));
        let earlier = earlier.filter(|(source, _)| source.reader == reader);
        let unchanged = |source: &Source| Report {
            url: url.to_string(),
            depth,
            page: Some(source.page.clone()),
            leads: Vec::new(),
        };
        if let Some((source, fetched_ms)) = &earlier
            && sitemap_vouches_for(source, *fetched_ms, modified.as_deref())
        {
            return Ok(Visited { report: unchanged(source), change: None, latency: None });
        }

        let validators = earlier.as_ref().and_then(|(source, _)| source.validators.as_ref());
        let fetched_ms = now_ms();
        let record = |source: Source| Record { url: url.clone(), fetched_ms, source: json!(source) };
        match (self.fetch(url, depth, object(json!({ "validators": validators }))).await, earlier) {
            (Ok((report, Fetched { content, backend, steps, validators, latency_ms, .. })), _) => {
                let page = report.page.clone().expect("the report of a read has its page");
                let record = record(Source { page, backend, steps, reader, validators, modified });
                let change = on_cpu(move || Ok(Change::read(record, content, known.as_ref()))).await?;
                Ok(Visited { report, change: Some(change), latency: latency_ms.map(Duration::from_millis) })
            }
            (Err(failure), Some((source, _))) if failure.code == Code::Http(304) => {
                let report = unchanged(&source);
                let latency = elapsed_since(fetched_ms);
                let change = Change::Confirmed(record(Source { modified, ..source }));
                Ok(Visited { report, change: Some(change), latency: Some(latency) })
            }
            (Err(failure), _) => Err(failure),
        }
    }

    fn reader_of(&self, url: &Url) -> Json {
        json!([TOOLCHAIN, self.toolbox.services.playbook_for(url).map(|found| found.stamp())])
    }
}

/// Whether the sitemap's `lastmod` shows that a page is as it was. A server that can be asked is asked instead.
fn sitemap_vouches_for(source: &Source, fetched_ms: i64, modified: Option<&str>) -> bool {
    let (Some(modified), Ok(fetched)) = (modified, Timestamp::from_millisecond(fetched_ms)) else { return false };
    source.validators.is_none()
        && source.modified.as_deref() == Some(modified)
        && Timestamp::now().duration_since(fetched) < MAX_TRUST_IN_SITEMAP
        && latest_time_of(modified).is_some_and(|latest| latest < fetched)
}

/// A date alone hides a second change on the same day.
fn latest_time_of(lastmod: &str) -> Option<Timestamp> {
    if let Ok(time) = lastmod.parse() {
        return Some(time);
    }
    format!("{lastmod}T00:00Z").parse::<Timestamp>().ok()?.checked_add(LONGEST_DAY).ok()
}

/// The failure that a failed call's reply was made of.
fn failure_in(mut reply: Object) -> Failure {
    let Some(Json::Object(mut details)) = reply.shift_remove("failure") else {
        return Failure::internal("A failed call has no failure");
    };
    let mut text = |name| details.shift_remove(name).and_then(|text| text.as_str().map(str::to_owned));
    let code = text("code").and_then(|code| code.parse().ok()).unwrap_or(Code::InternalError);
    let mut failure = Failure::new(code, text("message").unwrap_or_default());
    failure.details = details;
    if let Some(decisions) = flow::field(&reply, "agentMeta.decisions") {
        failure.decisions = Vec::deserialize(decisions).unwrap_or_default();
    }
    failure
}
