//! MinHash (Broder, 1997): a few hundred bytes from which the overlap of two texts can be estimated.

use std::hash::BuildHasher;

use doc::{Block, BlockKind};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

/// Fewer would make texts on one subject look alike. With more, each changed word spoils more shingles.
const SHINGLE_WORDS: usize = 3;
/// The estimate's standard error is then 0.04 at most.
const HASHES: usize = 128;
/// Texts that are 0.6 alike share one of the 32 bands 99 times in 100, and those 0.2 alike 5 times.
const HASHES_PER_BAND: usize = 4;

/// For each hash function, some bits of the least hash of any shingle.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sketch(Vec<u16>);

impl Sketch {
    /// Letter case, markup and the targets of links do not count. `None` for Markdown without a word.
    pub fn of(markdown: &str) -> Option<Self> {
        let text = Block::new(BlockKind::Paragraph, markdown).visible_text().to_lowercase();
        let words: Vec<u64> = text.unicode_words().map(|word| FxBuildHasher.hash_one(word)).collect();
        if words.is_empty() {
            return None;
        }
        let multipliers: [u64; HASHES] = std::array::from_fn(|function| mix(function as u64 + 1) | 1);
        let mut least = [u64::MAX; HASHES];
        for shingle in words.windows(SHINGLE_WORDS.min(words.len())) {
            let hash = shingle.iter().fold(0, |hash, &word| mix(hash ^ word));
            for (least, multiplier) in least.iter_mut().zip(multipliers) {
                *least = hash.wrapping_mul(multiplier).min(*least);
            }
        }
        Some(Self(least.iter().map(|&hash| mix(hash) as u16).collect()))
    }

    /// Estimates the Jaccard similarity: the share of all their shingles that both texts have.
    pub fn similarity(&self, other: &Self) -> f64 {
        self.0.iter().zip(&other.0).filter(|(own, other)| own == other).count() as f64 / HASHES as f64
    }

    /// Keys of which similar texts are likely to share one (locality-sensitive hashing).
    pub(crate) fn bands(&self) -> Vec<u64> {
        let bands = self.0.chunks(HASHES_PER_BAND).zip(1..);
        bands.map(|(band, number)| band.iter().fold(mix(number), |key, &hash| mix(key ^ u64::from(hash)))).collect()
    }
}

/// SplitMix64's finalizer: each bit of the input changes about half of the output.
fn mix(mut value: u64) -> u64 {
    value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn sketch(words: std::ops::Range<usize>) -> Sketch {
        Sketch::of(&words.map(|word| format!("w{word} ")).collect::<String>()).unwrap()
    }

    #[test]
    fn case_markup_and_link_targets_do_not_count() {
        let plain = Sketch::of("Tides\n\nthe tide turns at noon");
        assert_eq!(Sketch::of("# Tides\n\nThe [tide](https://a.example/x) **turns** at noon."), plain);
        assert_eq!(Sketch::of("---"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn the_estimate_is_near_the_true_overlap(start in 0..1000_usize, shift in 0..200_usize) {
            let shingles = 200;
            let text = |start| sketch(start..start + shingles + SHINGLE_WORDS - 1);
            let jaccard = (shingles - shift) as f64 / (shingles + shift) as f64;
            prop_assert!((text(start).similarity(&text(start + shift)) - jaccard).abs() < 0.15);
        }
    }
}
