//! A linear layer in 8-bit integers, which CPUs multiply three to four times as fast as floats.
//!
//! Each row of weights and each row of input has a scale of its own. So a text's result never depends on what else is
//! in its batch.

use std::io;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix, QuantParams};
use rten_simd::{Isa, SimdOp};
use rten_tensor::NdTensorView;
use rten_vecmath::{ExtendInit, MinMax, Quantize};

use super::tensors::{Matrix, Tensors};

thread_local! {
    /// Picks the kernel for this CPU at run time.
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub struct Linear {
    weights: PackedBMatrix<i8>,
    /// Each input is multiplied by what its column of weights was divided by.
    input_scales: Vec<f32>,
    output_scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    /// The layers of these names as one, with their outputs side by side.
    pub fn load(tensors: &Tensors, names: &[String]) -> io::Result<Self> {
        let mut weights = Matrix { values: Vec::new(), width: 0 };
        let mut bias = Vec::new();
        for name in names {
            let mut part = tensors.matrix(&format!("{name}.weight"))?;
            part.values.splice(0..0, weights.values);
            weights = part;
            bias.append(&mut tensors.vector(&format!("{name}.bias"))?);
        }
        Ok(Self::quantize(weights, bias))
    }

    fn quantize(mut weights: Matrix, bias: Vec<f32>) -> Self {
        // Without VNNI, x86 adds pairs of products in 16 bits, which only 7-bit weights cannot overflow.
        let levels = if GEMM.with(GemmExecutor::may_saturate) { 63.0 } else { 127.0 };
        let input_scales = column_scales(&weights);
        let inverses: Vec<f32> = input_scales.iter().map(|scale| scale.recip()).collect();

        let mut output_scales = Vec::new();
        let mut shifted = Vec::with_capacity(weights.values.len());
        for row in weights.rows_mut() {
            combine(row, &inverses, |weight, inverse| weight * inverse);
            let (min, max) = MinMax::new(row).dispatch();
            let scale = (max.max(-min) / levels).max(f32::MIN_POSITIVE);
            shifted.extend_init(|spare| Quantize::new(row, &mut spare[..row.len()], scale.recip(), 128).dispatch());
            output_scales.push(scale);
        }
        let signed: Vec<i8> = shifted.into_iter().map(|level: u8| level.wrapping_sub(128).cast_signed()).collect();
        let view = NdTensorView::from_data([weights.height(), weights.width], signed.as_slice());
        Self { weights: GEMM.with(|gemm| gemm.prepack_b(view.transposed())), input_scales, output_scales, bias }
    }

    pub fn parameters(&self) -> usize {
        self.input_scales.len() * self.output_scales.len()
    }

    pub fn apply(&self, input: &Matrix) -> Matrix {
        let mut levels = Vec::with_capacity(input.values.len());
        let mut zero_points = Vec::new();
        let mut row_scales = Vec::new();
        let mut scaled = vec![0.0; input.width];
        for row in input.rows() {
            scaled.copy_from_slice(row);
            combine(&mut scaled, &self.input_scales, |value, scale| value * scale);
            let (min, max) = MinMax::new(&scaled).dispatch();
            let scale = ((max.max(0.0) - min.min(0.0)) / 255.0).max(f32::MIN_POSITIVE);
            let zero = (-min / scale).round() as u8;
            levels.extend_init(|spare| Quantize::new(&scaled, &mut spare[..row.len()], scale.recip(), zero).dispatch());
            zero_points.push(zero);
            row_scales.push(scale);
        }

        let mut output = Matrix::zeros(input.height(), self.bias.len());
        let mut buffer = Box::new_uninit_slice(output.values.len());
        let left = GemmInputA::Unpacked(NdTensorView::from_data([input.height(), input.width], levels.as_slice()));
        let options =
            GemmUninitOptions { a_quant: Some(QuantParams { zero_point: &zero_points }), ..Default::default() };
        let sums = GEMM.with(|gemm| gemm.gemm_uninit(&mut buffer, left, GemmInputB::Packed(&self.weights), options));
        let sums = sums.expect("the shapes agree").chunks_exact(output.width);

        for ((row, sums), row_scale) in output.rows_mut().zip(sums).zip(row_scales) {
            vectorized(
                #[inline(always)]
                || {
                    for (((value, sum), scale), bias) in
                        row.iter_mut().zip(sums).zip(&self.output_scales).zip(&self.bias)
                    {
                        *value = *sum as f32 * (row_scale * scale) + bias;
                    }
                },
            );
        }
        output
    }
}

/// DeBERTa has single weights a thousand times the usual size, which would leave the rest of their row with no levels.
/// Dividing each column by the root of its largest weight shares that range between weights and inputs.
fn column_scales(weights: &Matrix) -> Vec<f32> {
    let mut largest = vec![f32::MIN_POSITIVE; weights.width];
    for row in weights.rows() {
        combine(&mut largest, row, |largest, weight| largest.max(weight.abs()));
    }
    largest.into_iter().map(f32::sqrt).collect()
}

/// Replaces each value by `operation` of it and its counterpart.
pub fn combine(values: &mut [f32], others: &[f32], operation: impl Fn(f32, f32) -> f32) {
    vectorized(
        #[inline(always)]
        || {
            for (value, other) in values.iter_mut().zip(others) {
                *value = operation(*value, *other);
            }
        },
    );
}

/// Runs a plain loop, compiled for the widest vectors that this CPU turns out to have.
fn vectorized(work: impl FnOnce()) {
    struct Loop<F>(F);

    impl<F: FnOnce()> SimdOp for Loop<F> {
        type Output = ();

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) {
            (self.0)()
        }
    }

    Loop(work).dispatch();
}
