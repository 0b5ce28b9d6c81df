//! Comparing reads: with an earlier one, from several vantages, over time, and of all hosts.

mod atlas;
mod crosscheck;
mod delta;
mod tally;
mod vantages;
mod watch;

use compare::Difference;
use doc::Block;
use fit::rank;
use flow::{Object, object};
use serde_json::json;
pub use watch::watch_cursor;

pub fn register(library: &mut flow::Library) {
    library.add::<delta::Compare>();
    library.add::<vantages::Vantages>().add::<crosscheck::Crosscheck>();
    library.add::<watch::Watch>();
    library.add::<tally::Tally>().add::<atlas::ReadAtlas>();
}

/// The blocks that match a query, and those under a subheading that does; all of them without a query.
///
/// Unlike a focused read this weighs no block against another, so a change elsewhere never moves one in or out.
fn in_focus<'a>(blocks: &'a [Block], query: Option<&str>) -> Vec<&'a Block> {
    let Some(query) = query.filter(|query| !query.trim().is_empty()) else { return blocks.iter().collect() };
    let mut kept = Vec::new();
    // The level of the matching subheading that the block is under.
    let mut section = None;
    for (block, relevance) in blocks.iter().zip(rank::blocks(query, blocks)) {
        let matches = relevance.score > 0.0;
        if let Some(level) = block.level
            && section.is_none_or(|open| level <= open)
        {
            section = if matches && level > 1 { Some(level) } else { None };
        }
        if matches || section.is_some() {
            kept.push(block);
        }
    }
    kept
}

/// A difference's text, and what says where it stands.
fn described(difference: &Difference) -> Object {
    object(json!({
        "text": difference.text,
        "section": difference.section,
        "partial": difference.is_partial.then_some(true),
        "header": difference.header,
        "moved": difference.is_moved.then_some(true),
        "after": difference.after,
    }))
}

/// The first of each list, then the second of each, and so on. A budget that cuts this cuts every list alike.
fn in_turns<T>(lists: Vec<Vec<T>>) -> Vec<T> {
    let numbered = lists.into_iter().flat_map(|list| list.into_iter().enumerate());
    let mut numbered: Vec<_> = numbered.collect();
    numbered.sort_by_key(|(turn, _)| *turn);
    numbered.into_iter().map(|(_, item)| item).collect()
}
