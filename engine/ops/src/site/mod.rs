//! A question to a whole site: `open_index`, `search_index`, `fit_hits` and, once those are signed, `answers`.
//!
//! `index_entry` and `index_sitemap` end the parts with which an index is filled.

mod answers;
mod entry;
mod fit_hits;
mod open;
mod search;
mod sitemap;

pub fn register(library: &mut flow::Library) {
    library
        .add::<open::OpenIndex>()
        .add::<search::SearchIndex>()
        .add::<fit_hits::FitHits>()
        .add::<answers::ListAnswers>()
        .add::<entry::IndexEntry>()
        .add::<sitemap::IndexSitemap>();
}
