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
    const NEEDS: &'static [Need] = &[Extras::with(Extras::LINKS, "whole_page")];
    type Settings = Settings;
    type Input = Either<Attempt, Document>;
    type Output = Rows;

    fn run(input: Either<Attempt, Document>, settings: Settings, call: Arc<Call>) -> Work<Rows> {
        Work::cpu(move || {
            let (origin, links) = match &input {
                Either::Left(attempt) => (&attempt.origin, of_attempt(attempt)?),
                Either::Right(document) if settings.whole_page => (document.origin(), document.all_links()),
                Either::Right(document) => {
                    (document.origin(), Link::of_page(document.origin(), None, document.blocks(), &[]))
                }
            };
            Ok(Link::rows(links, [&origin.url, &origin.final_url], usual_budget(&call)))
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}

/// A page that is only a menu is too thin to read, but fine to map.
fn of_attempt(attempt: &Attempt) -> Result<Vec<Link>, Failure> {
    let thin = match attempt.check() {
        Err(failure) if failure.code != Code::ThinExtract => return Err(failure),
        outcome => outcome.err(),
    };
    let page = attempt.page()?;
    let content = page.content();
    let links = Link::of_page(&attempt.origin, content.feed.as_ref(), &content.blocks, &page.links());
    match thin {
        Some(thin) if links.is_empty() => {
            Err(thin.decide("use_sitemap", "The page shows no links without scripts. Map its sitemap."))
        }
        _ => Ok(links),
    }
}
