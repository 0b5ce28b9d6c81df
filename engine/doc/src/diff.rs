//! Which blocks changed between two versions of a page.

use std::hash::Hash;

use imara_diff::{Algorithm, InternedInput, Interner};

/// Dropping `removed` (old indexes) and inserting `added` (new indexes), both ascending, turns the old into the new.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    pub added: Vec<usize>,
    pub removed: Vec<usize>,
}

/// Compares anything that identifies a block, such as its hash.
pub fn diff<T: Eq + Hash>(old: &[T], new: &[T]) -> Diff {
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(old.len()) };
    input.update_before(old.iter());
    input.update_after(new.iter());
    let changes = imara_diff::Diff::compute(Algorithm::Histogram, &input);
    Diff {
        added: (0..new.len()).filter(|&index| changes.is_added(index as u32)).collect(),
        removed: (0..old.len()).filter(|&index| changes.is_removed(index as u32)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_delta_rebuilds_the_new_page(old in prop::collection::vec(0..6_u8, 0..40), new in prop::collection::vec(0..6_u8, 0..40)) {
            let Diff { added, removed } = diff(&old, &new);
            let mut page = old;
            removed.iter().rev().for_each(|&index| _ = page.remove(index));
            added.iter().for_each(|&index| page.insert(index, new[index]));
            prop_assert_eq!(page, new);
        }
    }

    #[test]
    fn repeated_blocks_do_not_widen_a_change() {
        let changes = diff(&["a", "reply", "b", "reply", "c", "reply"], &["b", "reply", "c", "reply", "d"]);
        assert_eq!(changes, Diff { added: vec![4], removed: vec![0, 1] });
    }
}
