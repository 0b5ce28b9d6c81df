//! Gradient boosting of oblivious trees, on histograms.

use fastrand::Rng;
use html::extract::model::{DEPTH, Forest, Row, SCALE, Tree, sigmoid};

const BINS: usize = 32;
/// How much of each tree's correction is taken.
const RATE: f32 = 0.065;
/// Pulls the leaves that few rows reach toward zero.
const RIDGE: f32 = 10.0;
/// The share of the features, and about how many rows, that one tree sees.
const FEATURE_SHARE: f32 = 0.15;
const ROWS: f32 = 20_000.0;

/// Feature values, a column each.
#[derive(Default)]
pub struct Table {
    columns: Vec<Vec<f32>>,
    next: usize,
}

impl Table {
    pub fn add_row(&mut self, describe: impl FnOnce(&mut Self)) {
        self.next = 0;
        describe(self);
    }
}

impl Row for Table {
    fn put(&mut self, _: &'static str, value: f32) {
        if self.next == self.columns.len() {
            self.columns.push(Vec::new());
        }
        self.columns[self.next].push(value);
        self.next += 1;
    }
}

struct Column {
    /// A value's bin is the number of these that it is above.
    edges: Vec<f32>,
    bins: Vec<u8>,
}

pub struct Booster<'a> {
    columns: Vec<Column>,
    labels: &'a [f32],
}

/// The loss's slope and curvature, summed over some rows.
#[derive(Clone, Copy, Default)]
struct Pull {
    slope: f32,
    curvature: f32,
}

impl Pull {
    fn add(&mut self, other: Self) {
        *self = Self { slope: self.slope + other.slope, curvature: self.curvature + other.curvature };
    }

    /// The value of a leaf that holds these rows.
    fn step(self) -> f32 {
        self.slope / (self.curvature + RIDGE)
    }

    fn gain(self) -> f32 {
        self.slope * self.step()
    }
}

/// A row drawn for one tree, and the leaf that it has reached.
struct Draw {
    row: usize,
    pull: Pull,
    leaf: usize,
}

impl Column {
    /// Bins by the quantiles of the `typical` rows. Edges have three digits, to keep the model's file short.
    fn of(values: Vec<f32>, typical: &[usize]) -> Self {
        let mut sorted: Vec<_> = typical.iter().map(|&row| values[row]).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let quantiles = (0..BINS - 1).map(|bin| sorted[bin * sorted.len() / (BINS - 1)]);
        let mut edges: Vec<f32> = quantiles.map(|edge| format!("{edge:.2e}").parse().unwrap_or(edge)).collect();
        edges.dedup();
        let bin = |&value: &f32| edges.iter().filter(|&&edge| value > edge).count() as u8;
        Self { bins: values.iter().map(bin).collect(), edges }
    }
}

impl<'a> Booster<'a> {
    pub fn new(table: Table, labels: &'a [f32], weights: &[f32]) -> Self {
        let mut random = Rng::with_seed(2);
        let typical: Vec<_> = (0..weights.len()).filter(|&row| random.f32() < 0.02 + weights[row]).collect();
        Self { columns: table.columns.into_iter().map(|values| Column::of(values, &typical)).collect(), labels }
    }

    /// Learns from the rows that have weight. Returns the forest, and its probability for every row.
    pub fn fit(&self, weights: &[f32], trees: usize, seed: u64) -> (Forest, Vec<f32>) {
        let mut forest = Forest { features: self.columns.len(), trees: Vec::new() };
        let mut sums = vec![0.0; weights.len()];
        let mut random = Rng::with_seed(seed);
        let mut odds = Vec::new();
        for tree in 0..trees {
            if tree % 4 == 0 {
                odds = self.odds_of_being_drawn(weights, &sums);
            }
            let draw = |&(row, odds): &(usize, f32)| Draw {
                row,
                pull: self.pull(row, sums[row], weights[row] / odds),
                leaf: 0,
            };
            let draws = odds.iter().filter(|(_, odds)| random.f32() < *odds).map(draw).collect();
            forest.trees.push(self.grow(draws, &mut random, &mut sums));
        }
        (forest, sums.into_iter().map(sigmoid).collect())
    }

    fn pull(&self, row: usize, sum: f32, weight: f32) -> Pull {
        let guess = sigmoid(sum);
        Pull { slope: weight * (self.labels[row] - guess), curvature: weight * guess * (1.0 - guess) }
    }

    /// A row is the more likely to be drawn, the more it has to teach.
    fn odds_of_being_drawn(&self, weights: &[f32], sums: &[f32]) -> Vec<(usize, f32)> {
        let pulls = (0..weights.len())
            .filter(|&row| weights[row] > 0.0)
            .map(|row| (row, self.pull(row, sums[row], weights[row])));
        let lessons: Vec<_> = pulls.map(|(row, pull)| (row, pull.slope.abs() + pull.curvature)).collect();
        let scale = ROWS / lessons.iter().map(|(_, lesson)| lesson).sum::<f32>();
        lessons.into_iter().map(|(row, lesson)| (row, (lesson * scale).min(1.0))).collect()
    }

    /// Fits a tree to `draws`, and adds its values to every row's sum.
    fn grow(&self, mut draws: Vec<Draw>, random: &mut Rng, sums: &mut [f32]) -> Tree {
        let offered = self.columns.iter().enumerate().filter(|_| random.f32() < FEATURE_SHARE);
        let offered: Vec<(usize, Vec<u8>)> = offered
            .map(|(feature, column)| (feature, draws.iter().map(|draw| column.bins[draw.row]).collect()))
            .collect();
        let splits: [(usize, u8); DEPTH] = std::array::from_fn(|depth| split(&mut draws, &offered, 1 << depth));

        let mut pulls = [Pull::default(); 1 << DEPTH];
        draws.iter().for_each(|draw| pulls[draw.leaf].add(draw.pull));
        let values = pulls.map(|pull| (RATE * pull.step() * SCALE).round() as i16);

        let mut leaves = vec![0u8; sums.len()];
        for (feature, edge) in splits {
            for (leaf, &bin) in leaves.iter_mut().zip(&self.columns[feature].bins) {
                *leaf = 2 * *leaf + u8::from(bin > edge);
            }
        }
        let steps = values.map(|value| f32::from(value) / SCALE);
        sums.iter_mut().zip(leaves).for_each(|(sum, leaf)| *sum += steps[usize::from(leaf)]);

        let with_threshold = |(feature, edge): (usize, u8)| {
            (feature as u16, self.columns[feature].edges.get(usize::from(edge)).copied().unwrap_or(f32::MAX))
        };
        Tree { splits: splits.map(with_threshold), leaves: values.to_vec() }
    }
}

/// Finds the feature and edge that best split all `leaves` at once, and moves the draws down by them.
fn split(draws: &mut [Draw], offered: &[(usize, Vec<u8>)], leaves: usize) -> (usize, u8) {
    let (mut best_gain, mut best, mut best_edge) = (f32::MIN, &offered[0], 0);
    for candidate in offered {
        let mut histograms = vec![[Pull::default(); BINS]; leaves];
        for (draw, &bin) in draws.iter().zip(&candidate.1) {
            histograms[draw.leaf][usize::from(bin) % BINS].add(draw.pull);
        }
        let mut gains = [0.0; BINS];
        for mut below in histograms {
            for bin in 1..BINS {
                below[bin].add(below[bin - 1]);
            }
            let all = below[BINS - 1];
            for (gain, below) in gains.iter_mut().zip(below) {
                let above = Pull { slope: all.slope - below.slope, curvature: all.curvature - below.curvature };
                *gain += below.gain() + above.gain();
            }
        }
        for (edge, gain) in gains.into_iter().enumerate() {
            if gain > best_gain {
                (best_gain, best, best_edge) = (gain, candidate, edge as u8);
            }
        }
    }
    draws.iter_mut().zip(&best.1).for_each(|(draw, &bin)| draw.leaf = 2 * draw.leaf + usize::from(bin > best_edge));
    (best.0, best_edge)
}
