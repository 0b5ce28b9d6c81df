//! The one join: for the keyed rows of several sources, which sources hold each key.
//!
//! Sources are gathered first and joined in a dataflow that lives for this call alone. In a shared dataflow a slow
//! fetch would hold back the timestamp of every later call.

use std::{cell::RefCell, rc::Rc};

use differential_dataflow::input::Input;
use doc::Block;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Where a row stands: which source, and which of its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub source: usize,
    pub row: usize,
}

/// All the rows that have one key, in source order and then row order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Group(Vec<Position>);

impl Group {
    pub fn positions(&self) -> &[Position] {
        &self.0
    }

    pub fn first(&self) -> Position {
        self.0[0]
    }

    /// The sources that hold the key, each once, in order.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        self.0.chunk_by(|a, b| a.source == b.source).map(|rows| rows[0].source)
    }
}

/// A group for each distinct key, in order of first appearance.
pub fn join<K: AsRef<[u8]>>(sources: impl IntoIterator<Item = impl IntoIterator<Item = K>>) -> Vec<Group> {
    let rows = sources.into_iter().enumerate().flat_map(|(source, keys)| {
        keys.into_iter().enumerate().map(move |(row, key)| (Sha256::digest(key).into(), Position { source, row }))
    });
    group(rows.collect())
}

/// The key on which blocks of different pages meet: their visible text, so that mirrors agree although their links differ.
pub fn block_key(block: &Block) -> String {
    let text = block.visible_text();
    // Most text has only single spaces already, and splitting it is slow.
    let is_plain = text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    if is_plain && !text.starts_with(' ') && !text.contains("  ") {
        text
    } else {
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

fn group(rows: Vec<([u8; 32], Position)>) -> Vec<Group> {
    timely::execute_directly(move |worker| {
        let groups = Rc::new(RefCell::new(Vec::new()));
        let sink = Rc::clone(&groups);
        worker.dataflow::<u8, _, _>(|scope| {
            let (_closed_at_once, rows) = scope.new_collection_from(rows);
            rows.reduce(|_key, positions, output| {
                output.push((Group(positions.iter().map(|(position, _)| **position).collect()), 1))
            })
            .inspect(move |((_key, group), _time, _count): &((_, Group), _, isize)| {
                sink.borrow_mut().push(group.clone())
            });
        });
        while worker.step() {}
        let mut groups = groups.take();
        groups.sort_unstable();
        groups
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rows_of(sources: &[Vec<u8>]) -> Vec<([u8; 32], Position)> {
        let rows = sources.iter().enumerate().flat_map(|(source, keys)| {
            keys.iter().enumerate().map(move |(row, &key)| ([key; 32], Position { source, row }))
        });
        rows.collect()
    }

    fn naive(sources: &[Vec<u8>]) -> Vec<Group> {
        let mut groups: Vec<([u8; 32], Group)> = Vec::new();
        for (key, position) in rows_of(sources) {
            match groups.iter_mut().find(|(known, _)| *known == key) {
                Some((_, group)) => group.0.push(position),
                None => groups.push((key, Group(vec![position]))),
            }
        }
        groups.into_iter().map(|(_, group)| group).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn the_join_equals_a_naive_one_in_any_order_of_arrival(
            (sources, arrivals) in prop::collection::vec(prop::collection::vec(0..24u8, 0..30), 0..8)
                .prop_flat_map(|sources| (Just(sources.clone()), Just(rows_of(&sources)).prop_shuffle())),
        ) {
            let groups = join(sources.iter().map(|keys| keys.iter().map(|&key| [key])));
            prop_assert_eq!(&groups, &naive(&sources));
            prop_assert_eq!(&groups, &group(arrivals));
            for group in groups {
                let key = sources[group.first().source][group.first().row];
                prop_assert!(group.sources().eq((0..sources.len()).filter(|&source| sources[source].contains(&key))));
            }
        }
    }
}
