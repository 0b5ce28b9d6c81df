//! Choosing what of a document a reply holds, within a budget.

mod compact_links;
mod declare_context;
mod dedupe;
mod digest;
mod drop_shared;
mod fit;
mod score;
mod sections;
mod share;
mod split_blocks;
mod translate;

pub fn register(library: &mut flow::Library) {
    library.add::<compact_links::CompactLinks>().add::<sections::Sections>().add::<dedupe::Dedupe>();
    library.add::<split_blocks::SplitBlocks>().add::<score::Score>();
    library.add::<fit::Fit>().add::<translate::Translate>();
    library.add::<drop_shared::DropShared>().add::<share::Share>().add::<digest::MakeDigest>();
    library.add::<declare_context::DeclareContext>();
}
