//! `next_links`: what a crawl reads in its next round.

use std::sync::Arc;

use flow::{Arguments, Call, List, NoSettings, Operator, Work, object};
use futures_util::FutureExt;
use runtime::{CallContext, CrawlVisits, Redirect, RedirectCheck, jobs::check_redirect};
use serde_json::json;

use super::state::Crawl;

pub struct NextLinks;

impl Operator for NextLinks {
    const NAME: &'static str = "next_links";
    const ABOUT: &'static str = "The best few links that a crawl has not followed, once the site may be asked again.";
    type Settings = NoSettings;
    type Input = Crawl;
    type Output = List<Arguments>;

    fn run(crawl: Crawl, _: NoSettings, call: Arc<Call>) -> Work<List<Arguments>> {
        Work::io(async move {
            tokio::time::sleep_until(crawl.pace.next_turn()).await;
            call.redirect_check().get_or_init(|| check_for(call.crawl_visits().clone()));
            let mut links = Vec::new();
            for (stop, _) in &crawl.round {
                call.crawl_visits().begin(stop.url.clone(), crawl.site.clone());
                links.push(Arguments(object(json!({ "url": stop.url }))));
            }
            Ok(links.into_iter().collect())
        })
    }
}

/// A call may hold several crawls, and reads that belong to none.
fn check_for(visits: CrawlVisits) -> RedirectCheck {
    Arc::new(move |redirect: Redirect| match visits.site_of(&redirect.requested) {
        Some(site) => check_redirect(site, redirect).boxed(),
        None => std::future::ready(Ok(())).boxed(),
    })
}
