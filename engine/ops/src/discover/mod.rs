//! Finding pages: a page's links, a site's sitemap, a search, and what a page is like before it is read.

mod links;
mod probe;
mod rank_by_probe;
mod search;
mod sitemap;

pub fn register(library: &mut flow::Library) {
    library.add::<links::PageLinks>().add::<sitemap::Sitemap>().add::<search::Search>();
    library.add::<probe::Classify>().add::<rank_by_probe::RankByProbe>();
}
