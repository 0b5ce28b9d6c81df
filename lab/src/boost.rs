//! Gradient boosting of oblivious trees, on histograms.

use fastrand::Rng;
use html::extract::model::{DEPTH, Forest, Row, SCALE, Tree, sigmoid};

const BINS: usize = 32;
const LEARNING_RATE: f32 = 0.065;
/// L2 regularisation, which shrinks the leaves that few rows reach toward zero.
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

/// The negative gradient and the Hessian of the log loss, summed over some rows.
#[derive(Clone, Copy, Default)]
struct Derivatives {
    gradient: f32,
    hessian: f32,
}

impl Derivatives {
    fn add(&mut self, other: Self) {
        *self = Self { gradient: self.gradient + other.gradient, hessian: self.hessian + other.hessian };
    }

    /// The value of a leaf that holds these rows.
    fn leaf_value(self) -> f32 {
        self.gradient / (self.hessian + RIDGE)
    }

    fn gain(self) -> f32 {
        self.gradient * self.leaf_value()
    }
}

/// A row drawn for one tree, and the leaf that it has reached.
struct Draw {
    row: usize,
    derivatives: Derivatives,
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
        let mut sampling = Vec::new();
        for tree in 0..trees {
            if tree % 4 == 0 {
                sampling = self.sampling_probabilities(weights, &sums);
            }
            let draw = |&(row, probability): &(usize, f32)| Draw {
                row,
                derivatives: self.derivatives(row, sums[row], weights[row] / probability),
                leaf: 0,
            };
            let draws = sampling.iter().filter(|(_, probability)| random.f32() < *probability).map(draw).collect();
            forest.trees.push(self.grow(draws, &mut random, &mut sums));
        }
        (forest, sums.into_iter().map(sigmoid).collect())
    }

    fn derivatives(&self, row: usize, sum: f32, weight: f32) -> Derivatives {
        let prediction = sigmoid(sum);
        Derivatives {
            gradient: weight * (self.labels[row] - prediction),
            hessian: weight * prediction * (1.0 - prediction),
        }
    }

    /// Importance sampling: each row with its probability of being drawn, which grows with its gradient and Hessian.
    fn sampling_probabilities(&self, weights: &[f32], sums: &[f32]) -> Vec<(usize, f32)> {
        let per_row = (0..weights.len())
            .filter(|&row| weights[row] > 0.0)
            .map(|row| (row, self.derivatives(row, sums[row], weights[row])));
        let importances: Vec<_> =
            per_row.map(|(row, derivatives)| (row, derivatives.gradient.abs() + derivatives.hessian)).collect();
        let scale = ROWS / importances.iter().map(|(_, importance)| importance).sum::<f32>();
        importances.into_iter().map(|(row, importance)| (row, (importance * scale).min(1.0))).collect()
    }

    /// Fits a tree to `draws`, and adds its values to every row's sum.
    fn grow(&self, mut draws: Vec<Draw>, random: &mut Rng, sums: &mut [f32]) -> Tree {
        let offered = self.columns.iter().enumerate().filter(|_| random.f32() < FEATURE_SHARE);
        let offered: Vec<(usize, Vec<u8>)> = offered
            .map(|(feature, column)| (feature, draws.iter().map(|draw| column.bins[draw.row]).collect()))
            .collect();
        let splits: [(usize, u8); DEPTH] = std::array::from_fn(|depth| split(&mut draws, &offered, 1 << depth));

        let mut per_leaf = [Derivatives::default(); 1 << DEPTH];
        draws.iter().for_each(|draw| per_leaf[draw.leaf].add(draw.derivatives));
        let values = per_leaf.map(|derivatives| (LEARNING_RATE * derivatives.leaf_value() * SCALE).round() as i16);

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
    let mut best_gain = f32::MIN;
    let mut best = &offered[0];
    let mut best_edge = 0;
    for candidate in offered {
        let mut histograms = vec![[Derivatives::default(); BINS]; leaves];
        for (draw, &bin) in draws.iter().zip(&candidate.1) {
            histograms[draw.leaf][usize::from(bin) % BINS].add(draw.derivatives);
        }
        let mut gains = [0.0; BINS];
        for mut below in histograms {
            for bin in 1..BINS {
                below[bin].add(below[bin - 1]);
            }
            let all = below[BINS - 1];
            for (gain, below) in gains.iter_mut().zip(below) {
                let above =
                    Derivatives { gradient: all.gradient - below.gradient, hessian: all.hessian - below.hessian };
                *gain += below.gain() + above.gain();
            }
        }
        for (edge, gain) in gains.into_iter().enumerate() {
            if gain > best_gain {
                best_gain = gain;
                best = candidate;
                best_edge = edge as u8;
            }
        }
    }
    draws.iter_mut().zip(&best.1).for_each(|(draw, &bin)| draw.leaf = 2 * draw.leaf + usize::from(bin > best_edge));
    (best.0, best_edge)
}
