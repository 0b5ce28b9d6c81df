//! A crawl within one call: `start_crawl`, then rounds of `next_links`, a read of each and `extend_crawl`.

mod extend;
mod findings;
mod next;
mod pages;
mod start;
mod state;

pub fn register(library: &mut flow::Library) {
    library
        .add::<start::StartCrawl>()
        .add::<next::NextLinks>()
        .add::<extend::ExtendCrawl>()
        .add::<pages::CrawledPages>()
        .add::<findings::CrawlFindings>();
}
