//! `crawled_pages`: what a crawl has read.

use std::sync::Arc;

use flow::{Call, List, NoSettings, Operator, Work};
use runtime::Document;

use super::state::Crawl;

pub struct CrawledPages;

impl Operator for CrawledPages {
    const NAME: &'static str = "crawled_pages";
    const ABOUT: &'static str = "A crawl's pages in the order of their visits, those that failed included.";
    type Settings = NoSettings;
    type Input = Crawl;
    type Output = List<Document>;

    fn run(crawl: Crawl, _: NoSettings, _: Arc<Call>) -> Work<List<Document>> {
        Work::cpu(move || Ok(List(crawl.pages.into_values().map(Arc::unwrap_or_clone).collect())))
    }
}
