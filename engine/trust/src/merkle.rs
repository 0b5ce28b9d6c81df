//! Merkle tree hashes and inclusion proofs, as RFC 9162 section 2.1 defines them.

use crate::Hash;

/// A tree that grows a leaf at a time, in logarithmic memory.
#[derive(Clone, Debug, Default)]
pub struct Growing {
    /// The roots of the full subtrees, largest first: one for each set bit of `leaves`.
    peaks: Vec<Hash>,
    leaves: u64,
}

impl Growing {
    pub fn push(&mut self, leaf: Hash) {
        let completed = self.peaks.len() - self.leaves.trailing_ones() as usize;
        let peak = self.peaks.drain(completed..).rfold(leaf, |right, left| Hash::node(left, right));
        self.peaks.push(peak);
        self.leaves += 1;
    }

    pub fn leaves(&self) -> u64 {
        self.leaves
    }

    pub fn root(&self) -> Hash {
        self.peaks.iter().copied().rev().reduce(|right, left| Hash::node(left, right)).unwrap_or_else(|| Hash::of(""))
    }
}

pub fn root(leaves: &[Hash]) -> Hash {
    let mut tree = Growing::default();
    for &leaf in leaves {
        tree.push(leaf);
    }
    tree.root()
}

/// A whole tree, kept so that each proof costs only its length.
#[derive(Clone, Debug)]
pub struct Tree {
    /// Leaves first. A node without a sibling moves up unchanged, which gives the RFC's shape.
    levels: Vec<Vec<Hash>>,
}

impl Tree {
    pub fn new(leaves: &[Hash]) -> Self {
        let parent = |pair: &[Hash]| match pair.get(1) {
            Some(&right) => Hash::node(pair[0], right),
            None => pair[0],
        };
        let mut levels = vec![leaves.to_vec()];
        while let Some(top) = levels.last()
            && top.len() > 1
        {
            levels.push(top.chunks(2).map(parent).collect());
        }
        Self { levels }
    }

    /// The inclusion path of a leaf, from the bottom up; `None` if there is no such leaf.
    pub fn proof(&self, index: usize) -> Option<Vec<Hash>> {
        if index >= self.levels[0].len() {
            return None;
        }
        let siblings = self.levels.iter().enumerate().filter_map(|(height, level)| level.get((index >> height) ^ 1));
        Some(siblings.copied().collect())
    }
}

/// Whether `proof` shows `leaf` at `index` among the `count` leaves under `root`.
pub fn includes(root: Hash, count: u64, index: u64, leaf: Hash, proof: &[Hash]) -> bool {
    if index >= count {
        return false;
    }
    let mut node = leaf;
    let mut position = index;
    let mut last = count - 1;
    let mut siblings = proof.iter();
    while last > 0 {
        let has_sibling = (position ^ 1) <= last;
        if has_sibling {
            let Some(&sibling) = siblings.next() else { return false };
            node = if position % 2 == 1 { Hash::node(sibling, node) } else { Hash::node(node, sibling) };
        }
        position /= 2;
        last /= 2;
    }
    siblings.next().is_none() && node == root
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn leaves(count: usize) -> Vec<Hash> {
        (0..count).map(|number| Hash::leaf(number.to_string())).collect()
    }

    /// The RFC's recursive definitions of the tree hash and of a path.
    fn by_definition(leaves: &[Hash], index: usize) -> (Hash, Vec<Hash>) {
        if let [leaf] = leaves {
            return (*leaf, Vec::new());
        }
        let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
        let (left_root, left_path) = by_definition(left, index);
        let (right_root, right_path) = by_definition(right, index.saturating_sub(left.len()));
        let path = if index < left.len() { [left_path, vec![right_root]] } else { [right_path, vec![left_root]] };
        (Hash::node(left_root, right_root), path.concat())
    }

    #[test]
    fn the_empty_tree_is_the_hash_of_nothing_and_proves_nothing() {
        assert_eq!(root(&[]).to_string(), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
        assert_eq!(Tree::new(&[]).proof(0), None);
        assert!(!includes(root(&[]), 0, 0, root(&[]), &[]));
    }

    proptest! {
        #![proptest_config(seeded(48))]

        #[test]
        fn every_leaf_proves_and_no_other_text_or_index_does(count in 1..40usize) {
            let leaves = leaves(count);
            let tree = Tree::new(&leaves);
            let root = root(&leaves);
            let holds = |index: usize, leaf, proof: &[Hash]| includes(root, count as u64, index as u64, leaf, proof);
            prop_assert_eq!(tree.proof(count), None);
            for (index, &leaf) in leaves.iter().enumerate() {
                let proof = tree.proof(index).unwrap();
                prop_assert_eq!(by_definition(&leaves, index), (root, proof.clone()));
                for other in 0..count + 2 {
                    prop_assert_eq!(holds(other, leaf, &proof), other == index);
                    prop_assert_eq!(holds(index, Hash::leaf(other.to_string()), &proof), other == index);
                }
                prop_assert!(!holds(index, leaf, &[proof.as_slice(), &[root]].concat()));
                prop_assert!(proof.is_empty() || !holds(index, leaf, &proof[1..]));
            }
        }
    }
}
