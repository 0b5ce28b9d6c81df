//! `crawl_findings`: what a crawl needs to know of a page.

use std::sync::Arc;

use flow::{Call, Need, NoSettings, Operator, Work};
use runtime::{Document, Extras, Link, jobs::Findings};

pub struct CrawlFindings;

impl Operator for CrawlFindings {
    const NAME: &'static str = "crawl_findings";
    const ABOUT: &'static str = "Every link of a page, and what a crawl knows its copies by.";
    const NEEDS: &'static [Need] = &[Extras::always(Extras::LINKS), Extras::always(Link::OF_THIN_PAGE)];
    type Settings = NoSettings;
    type Input = Document;
    type Output = Findings;

    fn run(document: Document, _: NoSettings, _: Arc<Call>) -> Work<Findings> {
        Work::cpu(move || Ok(Findings::of(&document)))
    }
}
