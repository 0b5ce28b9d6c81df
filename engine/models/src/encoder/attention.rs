//! Self-attention within each of the sequences that a batch packs end to end.

use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::Softmax;

use super::tensors::Matrix;

/// Every model in the catalog has as many.
const HEADS: usize = 12;
/// DeBERTa tells this many distances apart in each direction: half of them exactly, and the rest on a log scale.
const BUCKETS: usize = 256;
const MAX_DISTANCE: usize = 511;

thread_local! {
    static GEMM: GemmExecutor = GemmExecutor::new();
}

/// The thirds of a projected row.
#[derive(Clone, Copy)]
enum Part {
    Query,
    Key,
    Value,
}

/// `projected` has each token's query, key and value side by side. `distances` has the same for each bucket of
/// relative positions, in a model that attends to those.
pub fn attend(projected: &Matrix, sequences: &[Range<usize>], distances: Option<&Matrix>) -> Matrix {
    let mut context = Matrix::zeros(projected.height(), projected.width / 3);
    let head_width = context.width / HEADS;
    let terms = if distances.is_some() { 3 } else { 1 };
    let scale = ((head_width * terms) as f32).sqrt().recip();

    for tokens in sequences {
        let relative = distances.map(|distances| (distances, Buckets::new(tokens.len())));
        for head in 0..HEADS {
            let queries = view(projected, tokens, Part::Query, head);
            let keys = view(projected, tokens, Part::Key, head);
            let mut scores = multiply(queries, keys.transposed(), scale);
            if let Some((distances, buckets)) = &relative {
                let by_query = multiply(queries, view(distances, &buckets.used, Part::Key, head).transposed(), scale);
                let by_key = multiply(keys, view(distances, &buckets.used, Part::Query, head).transposed(), scale);
                buckets.add_to(&mut scores, &by_query, &by_key);
            }
            for row in scores.rows_mut() {
                Softmax::new_mut(row).dispatch();
            }
            let weights = NdTensorView::from_data([tokens.len(); 2], scores.values.as_slice());
            let mixed = multiply(weights, view(projected, tokens, Part::Value, head), 1.0);
            for (token, row) in tokens.clone().zip(mixed.rows()) {
                context.values[token * context.width + head * head_width..][..head_width].copy_from_slice(row);
            }
        }
    }
    context
}

/// One head's columns of some rows.
fn view<'a>(projected: &'a Matrix, rows: &Range<usize>, part: Part, head: usize) -> NdTensorView<'a, f32, 2> {
    let head_width = projected.width / 3 / HEADS;
    let values = &projected.slice(rows.clone())[(part as usize * HEADS + head) * head_width..];
    NdTensorView::from_slice_with_strides([rows.len(), head_width], values, [projected.width, 1])
        .expect("the columns are within the rows")
}

fn multiply(left: NdTensorView<f32, 2>, right: NdTensorView<f32, 2>, alpha: f32) -> Matrix {
    let left = GemmInputA::Unpacked(left);
    let right = GemmInputB::Unpacked(right);
    let mut product = Matrix::zeros(left.rows(), right.cols());
    GEMM.with(|gemm| gemm.gemm(&mut product.values, left, right, GemmOptions { alpha, ..Default::default() }))
        .expect("the shapes agree");
    product
}

/// The relative positions that occur in a sequence of some length.
struct Buckets {
    used: Range<usize>,
    /// For each distance from a key to a query, from the largest down, its bucket's place in `used`.
    places: Vec<usize>,
}

impl Buckets {
    fn new(length: usize) -> Self {
        let reach = bucket(length - 1);
        let behind = (1..length).rev().map(|distance| reach + bucket(distance));
        let ahead = (0..length).map(|distance| reach - bucket(distance));
        Self { used: BUCKETS - reach..BUCKETS + reach + 1, places: behind.chain(ahead).collect() }
    }

    /// Adds what each query and each key makes of the distance between them.
    fn add_to(&self, scores: &mut Matrix, by_query: &Matrix, by_key: &Matrix) {
        let last = scores.width - 1;
        for (query, (row, of_query)) in scores.rows_mut().zip(by_query.rows()).enumerate() {
            for ((score, &place), of_key) in row.iter_mut().zip(&self.places[last - query..]).zip(by_key.rows()) {
                *score += of_query[place] + of_key[place];
            }
        }
    }
}

fn bucket(distance: usize) -> usize {
    let exact = BUCKETS / 2;
    if distance <= exact {
        return distance;
    }
    let share = (distance as f32 / exact as f32).ln() / (MAX_DISTANCE as f32 / exact as f32).ln();
    exact + (share * (exact - 1) as f32).ceil() as usize
}
