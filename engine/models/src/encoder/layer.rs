//! One layer of a transformer encoder.

use std::{io, ops::Range};

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Sum, SumSquareSub};

use super::{
    attention::attend,
    linear::{Linear, combine},
    tensors::{Matrix, Tensors},
};
use crate::catalog::Family;

pub struct Layer {
    /// Gives queries, keys and values.
    project: Linear,
    /// The relative positions, projected likewise.
    distances: Option<Matrix>,
    merge: Linear,
    attention_norm: Norm,
    expand: Linear,
    contract: Linear,
    output_norm: Norm,
}

impl Layer {
    pub fn load(tensors: &Tensors, name: &str, family: Family, distances: Option<&Matrix>) -> io::Result<Self> {
        let suffix = if family == Family::DebertaV3 { "_proj" } else { "" };
        let parts = ["query", "key", "value"].map(|part| format!("{name}.attention.self.{part}{suffix}"));
        let project = Linear::load(tensors, &parts)?;
        let linear = |part: &str| Linear::load(tensors, &[format!("{name}.{part}.dense")]);
        let norm = |part: &str| Norm::load(tensors, &format!("{name}.{part}.LayerNorm"), family);
        Ok(Self {
            distances: distances.map(|distances| project.apply(distances)),
            project,
            merge: linear("attention.output")?,
            attention_norm: norm("attention.output")?,
            expand: linear("intermediate")?,
            contract: linear("output")?,
            output_norm: norm("output")?,
        })
    }

    pub fn parameters(&self) -> usize {
        [&self.project, &self.merge, &self.expand, &self.contract].map(Linear::parameters).iter().sum()
    }

    /// The step in which tokens see each other.
    pub fn attend(&self, states: &Matrix, sequences: &[Range<usize>]) -> Matrix {
        attend(&self.project.apply(states), sequences, self.distances.as_ref())
    }

    /// The rest of the layer, which takes each token alone.
    pub fn feed_forward(&self, states: &Matrix, context: &Matrix) -> Matrix {
        let attended = self.attention_norm.of_sum(self.merge.apply(context), states);
        let mut expanded = self.expand.apply(&attended);
        Gelu {}.map_mut(&mut expanded.values);
        self.output_norm.of_sum(self.contract.apply(&expanded), &attended)
    }
}

/// Layer normalization.
pub struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub fn load(tensors: &Tensors, name: &str, family: Family) -> io::Result<Self> {
        let epsilon = match family {
            Family::Bert => 1e-12,
            Family::XlmRoberta => 1e-5,
            Family::DebertaV3 => 1e-7,
        };
        let scale = tensors.vector(&format!("{name}.weight"))?;
        Ok(Self { scale, bias: tensors.vector(&format!("{name}.bias"))?, epsilon })
    }

    pub fn apply(&self, mut states: Matrix) -> Matrix {
        for row in states.rows_mut() {
            let mean = Sum::new(row).dispatch() / row.len() as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(row, options).dispatch();
        }
        states
    }

    fn of_sum(&self, mut states: Matrix, residual: &Matrix) -> Matrix {
        combine(&mut states.values, &residual.values, |state, residual| state + residual);
        self.apply(states)
    }
}
