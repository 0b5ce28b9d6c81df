//! Finding pages: a page's links, a site's sitemap, a search, and what a page is like before it is read.

mod filter_links;
mod limit_links;
mod links;
mod page_links;
mod probe;
mod rank_by_probe;
mod rank_links;
mod search;
mod sitemap;
mod sitemap_file;
mod split_links;

pub use filter_links::FilterLinks;
pub use links::{Link, Links};
pub use rank_links::relevance_of;

pub fn register(library: &mut flow::Library) {
    library
        .add::<page_links::PageLinks>()
        .add::<sitemap::Sitemap>()
        .add::<search::Search>()
        .add::<filter_links::FilterLinks>()
        .add::<rank_links::RankLinks>()
        .add::<limit_links::LimitLinks>()
        .add::<split_links::SplitLinks>()
        .add::<probe::Classify>()
        .add::<rank_by_probe::RankByProbe>();
}
