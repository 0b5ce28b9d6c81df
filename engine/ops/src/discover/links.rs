//! `links`: where a page leads.

use std::sync::Arc;

use flow::{Call, Code, Either, Failure, Need, Object, Operator, Reads, Work};
use runtime::{Attempt, Document, Extras, Link, Rows, budget_read, usual_budget};
use schemars::JsonSchema;
use serde::Deserialize;

pub struct PageLinks;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Of a document too, give the rest of the page's links after those in its blocks.
    #[serde(default)]
    whole_page: bool,
}

impl Operator for PageLinks {
    const NAME: &'static str = "links";
    const ABOUT: &'static str = "The pages that a page links to: all of an attempt's, those in its main content first, or those in a document's blocks.";
    const NEEDS: &'static [Need] = &[Extras::with(Extras::LINKS, "whole_page"), Extras::always(Link::OF_THIN_PAGE)];
    type Settings = Settings;
    type Input = Either<Attempt, Document>;
    type Output = Rows;

    fn run(input: Either<Attempt, Document>, settings: Settings, call: Arc<Call>) -> Work<Rows> {
        Work::cpu(move || {
            let budget = usual_budget(&call);
            let document = match input {
                Either::Left(attempt) => return of_attempt(&attempt, budget),
                Either::Right(document) => document,
            };
            let origin = document.origin();
            let links = if settings.whole_page {
                document.all_links()
            } else {
                Link::of_page(origin, None, document.blocks(), &[])
            };
            Ok(Link::rows(links, [&origin.url, &origin.final_url], budget))
        })
    }

    fn on_failure(failure: Failure, call: Arc<Call>) -> Work<Rows> {
        Work::cpu(move || of_thin_page(failure, usual_budget(&call)))
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}

fn of_attempt(attempt: &Attempt, budget: Option<usize>) -> Result<Rows, Failure> {
    const BROWSER_ADVICE: &str =
        "Scripts build this page, and may add links. occam_digest's source_url follows them in a browser.";
    let thin = match attempt.check() {
        Err(failure) if failure.code != Code::ThinExtract => return Err(failure),
        outcome => outcome.err(),
    };
    let links = attempt.links()?;
    if let Some(thin) = thin
        && links.is_empty()
    {
        let thin = thin.decide("use_sitemap", "The page shows no links without scripts. Map its sitemap.");
        return Err(if attempt.needs_browser() { thin.decide("use_browser", BROWSER_ADVICE) } else { thin });
    }
    let mut rows = Link::rows(links, [&attempt.origin.url, &attempt.origin.final_url], budget);
    if attempt.needs_browser() {
        rows.notes.warn("scripts_not_run");
        rows.notes.decide("use_browser", BROWSER_ADVICE);
    }
    Ok(rows)
}

/// A page that is only a menu is too thin to read, but fine to map.
fn of_thin_page(failure: Failure, budget: Option<usize>) -> Result<Rows, Failure> {
    match Link::of_thin_page(&failure.fields) {
        Some((reached, links)) => Ok(Link::rows(links, [&reached, &reached], budget)),
        None => Err(failure),
    }
}
