//! The learned part of extraction: word weights, and two forests that score units. `lab train` writes it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::words::Word;

/// Units are scored this many at a time, a feature to a column, so that each comparison runs on a vector.
const BATCH: usize = 64;

/// Weights and leaves are whole thousandths of a log-odds.
pub const SCALE: f32 = 1000.0;

/// The splits of each tree.
pub const DEPTH: usize = 6;

const STALE: &str = "the features have changed, so the model must be trained again";

static BUILT_IN: LazyLock<Model> =
    LazyLock::new(|| serde_json::from_str(include_str!("model/model.json")).expect("the built-in model is valid"));

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Model {
    pub lexicons: Lexicons,
    /// Judges a unit by itself and its place.
    pub first: Forest,
    /// Judges it again, knowing how the first forest judged the rest.
    pub second: Forest,
}

impl Model {
    pub fn built_in() -> &'static Self {
        &BUILT_IN
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Lexicons {
    /// How much a word in a tag, class or id speaks for the text inside.
    pub markup: Lexicon,
    /// How much a word speaks for its own unit.
    pub text: Lexicon,
    /// How much a markup word anywhere speaks for each [`PageClass`](super::PageClass).
    pub classes: Vec<Lexicon>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Lexicon(pub FxHashMap<Word, i16>);

impl Lexicon {
    pub fn sum(&self, words: impl IntoIterator<Item = Word>) -> f32 {
        words.into_iter().filter_map(|word| self.0.get(&word)).map(|&weight| i32::from(weight)).sum::<i32>() as f32
            / SCALE
    }
}

/// Takes a unit's features, always in the same order. The names are for whoever reads the code.
pub trait Row {
    fn put(&mut self, name: &'static str, value: f32);

    fn flag(&mut self, name: &'static str, value: bool) {
        self.put(name, f32::from(value));
    }
}

/// Gradient-boosted oblivious trees.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Forest {
    pub features: usize,
    pub trees: Vec<Tree>,
}

/// An oblivious tree: every unit meets the same splits. Their outcomes are the bits of a leaf's index, the first highest.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tree {
    /// A feature, and the threshold that it must be above.
    pub splits: [(u16, f32); DEPTH],
    pub leaves: Vec<i16>,
}

/// One unit's place in a batch.
pub struct Lane<'a> {
    columns: std::slice::IterMut<'a, [i16; BATCH]>,
    lane: usize,
}

impl Row for Lane<'_> {
    fn put(&mut self, _: &'static str, value: f32) {
        self.columns.next().expect(STALE)[self.lane % BATCH] = rank(value);
    }
}

impl Forest {
    /// Sets the probability that each of `units` is main content.
    pub fn judge(&self, units: &[usize], describe: impl Fn(usize, &mut Lane), probabilities: &mut [f32]) {
        let mut columns = vec![[0; BATCH]; self.features];
        for batch in units.chunks(BATCH) {
            for (lane, &unit) in batch.iter().enumerate() {
                let mut row = Lane { columns: columns.iter_mut(), lane };
                describe(unit, &mut row);
                assert!(row.columns.next().is_none(), "{STALE}");
            }
            for (&unit, sum) in batch.iter().zip(self.sums(&columns, batch.len())) {
                probabilities[unit] = sigmoid(sum as f32 / SCALE);
            }
        }
    }

    /// The sums of the first `count` lanes.
    fn sums(&self, columns: &[[i16; BATCH]], count: usize) -> [i32; BATCH] {
        let mut sums = [0; BATCH];
        for tree in &self.trees {
            let mut leaves = [0u16; BATCH];
            for &(feature, threshold) in &tree.splits {
                let threshold = rank(threshold);
                for (leaf, &value) in leaves.iter_mut().zip(&columns[usize::from(feature)]) {
                    *leaf = 2 * *leaf + u16::from(value > threshold);
                }
            }
            let values = &tree.leaves[..1 << DEPTH];
            for (sums, leaves) in sums.chunks_exact_mut(8).zip(leaves.chunks_exact(8)).take(count.div_ceil(8)) {
                for (sum, &leaf) in sums.iter_mut().zip(leaves) {
                    *sum += i32::from(values[usize::from(leaf) % (1 << DEPTH)]);
                }
            }
        }
        sums
    }
}

/// A number's first 16 bits, as an integer of the same order. That is about as exact as a threshold's three digits,
/// and a vector holds twice as many.
fn rank(value: f32) -> i16 {
    let bits = (value.to_bits() >> 16) as i16;
    if bits < 0 { i16::MIN.wrapping_sub(bits) } else { bits }
}

pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
