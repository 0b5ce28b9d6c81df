//! `extend_crawl`: takes in a round's pages, and the links on them.

use std::{sync::Arc, time::Duration};

use fit::{Passage, Ranker, rank};
use flow::{Call, Failure, Item, List, Need, NoSettings, Operator, Work, on_cpu};
use jobs::{
    crawl::{Lead, Report, Stop},
    pace::{MAX_TRIES, Setback},
};
use ranking::{Effort, Policy, Request};
use runtime::{
    CallContext, Document, Extras, Link,
    jobs::{Findings, refusal_failure},
};
use tokio::time::Instant;

use super::state::Crawl;

/// A call reads 100 pages at most, so only the best links of a huge page are remembered.
const MAX_LEADS_PER_PAGE: usize = 5000;
/// A crawl ranks links on every page, so each gets about 200 embedded, none reread, and a short wait for the model.
const EFFORT: Effort = Effort { max_embedded_bytes: 10_000, max_reread_bytes: 0 };
const MAX_RANKING_WAIT: Duration = Duration::from_secs(5);

pub struct ExtendCrawl;

impl Operator for ExtendCrawl {
    const NAME: &'static str = "extend_crawl";
    const ABOUT: &'static str = "Adds a round's pages to a crawl, and ranks the links that may be followed.";
    const NEEDS: &'static [Need] = &[Extras::always(Extras::LINKS), Extras::always(Link::OF_THIN_PAGE)];
    type Settings = NoSettings;
    type Input = (Crawl, List<Document>);
    type Output = Crawl;

    fn run((mut crawl, List(items)): Self::Input, _: NoSettings, call: Arc<Call>) -> Work<Crawl> {
        Work::io(async move {
            let round = std::mem::take(&mut crawl.round);
            let started = crawl.pace.next_turn();
            let mut items: Vec<_> = items.into_iter().map(Arc::new).collect();
            let mut reports = Vec::new();
            for (stop, tries) in &round {
                call.crawl_visits().end(&stop.url);
                let is_for_stop =
                    |item: &Arc<Item<Document>>| item.arguments.get("url").is_some_and(|url| url == stop.url.as_str());
                let Some(index) = items.iter().position(is_for_stop) else { continue };
                let mut item = items.swap_remove(index);
                match setback_of(&item) {
                    Some(setback) => {
                        crawl.pace.failed(&setback, started);
                        if tries + setback.tries() < MAX_TRIES {
                            crawl.round.push((stop.clone(), tries + setback.tries()));
                        }
                    }
                    None => {
                        crawl.pace.answered();
                        match report(&crawl, stop, item.clone(), &call).await {
                            Ok(report) => reports.push(report),
                            Err(failure) => {
                                item = Arc::new(Item { arguments: item.arguments.clone(), outcome: Err(failure) })
                            }
                        }
                    }
                }
                crawl.pages.insert(stop.url.clone(), item);
            }
            crawl.pace.leave_gap(crawl.site.delay());
            crawl.must_stop = crawl.pace.given_up().is_some() || crawl.pace.next_turn() >= call.deadline();
            let stops: Vec<_> = round.into_iter().map(|(stop, _)| stop).collect();
            on_cpu(move || settle(crawl, &stops, &reports)).await
        })
    }
}

fn setback_of(item: &Item<Document>) -> Option<Setback> {
    Setback::of(&item.outcome.as_ref().err()?.summary())
}

/// It fails if the page gave neither text nor links, or lies where the crawl may not go.
async fn report(crawl: &Crawl, stop: &Stop, item: Arc<Item<Document>>, call: &Call) -> Result<Report, Failure> {
    let Findings { page, links } = on_cpu(move || match &item.outcome {
        Ok(document) => Ok(Findings::of(document)),
        Err(failure) => Findings::of_thin_page(&failure.fields).ok_or_else(|| failure.clone()),
    })
    .await?;
    let leads = leads(links, crawl.focus.as_deref().unwrap_or_default(), call).await;
    let report = crawl.site.report(&stop.url, stop.depth, page, leads).await;
    let mut report = report.map_err(|refusal| refusal_failure("The page that it redirects to is left out", refusal))?;
    report.leads.sort_by(|a, b| b.score.total_cmp(&a.score));
    report.leads.truncate(MAX_LEADS_PER_PAGE);
    Ok(report)
}

/// Scores links by coverage and probability, which compare between pages.
async fn leads(links: Vec<Link>, focus: &str, call: &Call) -> Vec<Lead> {
    // One page's link that has all the words does not make the others' links matter less.
    let ranker = if rank::is_literal_query(focus) { Ranker::Words } else { Ranker::Meaning };
    let deadline = (Instant::now() + MAX_RANKING_WAIT).min(call.deadline());
    let request = Request { policy: Policy::Only(ranker), effort: EFFORT, ..Request::new(focus, deadline) };
    let passages = links.iter().enumerate().map(|(index, link)| Passage::alone(index, link.words())).collect();
    let ranking = ranking::rank(&call.services().models, &request, passages, None).await;
    let lead = |(link, relevance): (Link, rank::Relevance)| Lead {
        url: link.url,
        score: (relevance.coverage + relevance.probability.unwrap_or(0.0)).into(),
    };
    links.into_iter().zip(ranking.relevance).map(lead).collect()
}

/// Drops the pages that are copies of others, and plans the next round.
fn settle(mut crawl: Crawl, round: &[Stop], reports: &[Report]) -> Result<Crawl, Failure> {
    let keep = crawl.frontier().settle(round, reports).map_err(Failure::internal)?;
    for (report, keep) in reports.iter().zip(keep) {
        if !keep {
            crawl.pages.retain(|url, _| url.as_str() != report.url);
        }
    }
    crawl.fill_round()?;
    Ok(crawl)
}
