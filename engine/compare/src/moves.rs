//! Blocks that every version has, but not in the same order. Two prices that swap places are such blocks.

use doc::diff::{Diff, diff};

use crate::{Group, Position};

/// For each of the `shared` groups that has moved, its place in the first version and in each that has it elsewhere.
pub fn moves(keys: &[Vec<String>], sections: &[Vec<Vec<&str>>], shared: &[Group]) -> Vec<Vec<Position>> {
    if shared.is_empty() {
        return Vec::new();
    }
    // With its section, so that text which has gone to another one does not seem to move the heading between them.
    let placed = |version: usize| keys[version].iter().zip(&sections[version]).collect::<Vec<_>>();
    let first = placed(0);
    // By version: what has changed since the first.
    let mut changes = vec![Diff::default()];
    changes.extend((1..keys.len()).map(|version| diff(&first, &placed(version))));
    let mut moves = Vec::new();
    for group in shared {
        let origin = group.first();
        let is_elsewhere = |position: &&Position| {
            let changes = &changes[position.source];
            changes.removed.binary_search(&origin.row).is_ok() && changes.added.binary_search(&position.row).is_ok()
        };
        let mut places = vec![origin];
        places.extend(group.positions().iter().filter(is_elsewhere));
        if places.len() > 1 {
            moves.push(places);
        }
    }
    moves
}
