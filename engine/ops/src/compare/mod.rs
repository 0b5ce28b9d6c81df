//! Comparing reads: of one page from several vantages, of one page over time, and of all hosts.

mod aggregate;
mod atlas;
mod crosscheck;
mod vantages;
mod volatile;
mod watch;
mod watch_log;

pub use aggregate::Atlas;
use doc::Block;
use fit::rank;

pub fn register(library: &mut flow::Library) {
    library.add::<vantages::Vantages>().add::<crosscheck::Crosscheck>();
    library.add::<watch::Watch>();
    library.add::<atlas::Tally>().add::<atlas::ReadAtlas>();
}

/// The blocks that match a query, and those under a subheading that does; all of them without a query.
///
/// Unlike a focused read this weighs no block against another, so a change elsewhere never moves one in or out.
fn in_focus<'a>(blocks: &'a [Block], query: Option<&str>) -> Vec<&'a Block> {
    let Some(query) = query.filter(|query| !query.trim().is_empty()) else { return blocks.iter().collect() };
    let mut section = None;
    let kept = blocks.iter().zip(rank::blocks(query, blocks)).filter(|(block, relevance)| {
        let matches = relevance.score > 0.0;
        if let Some(level) = block.level.filter(|&level| section.is_none_or(|open| level <= open)) {
            section = (matches && level > 1).then_some(level);
        }
        matches || section.is_some()
    });
    kept.map(|(block, _)| block).collect()
}
