//! The classifier on top of a cross-encoder. It sees one row for each text, so it stays in floats.

use std::io;

use rten_simd::SimdUnaryOp;
use rten_vecmath::{Gelu, Tanh};

use super::tensors::{Matrix, Tensors};
use crate::catalog::Family;

pub struct Head {
    family: Family,
    pooler: Dense,
    classifier: Dense,
}

impl Head {
    pub fn load(tensors: &Tensors, family: Family) -> io::Result<Option<Self>> {
        let [pooler, classifier] = match family {
            Family::Bert => ["bert.pooler.dense", "classifier"],
            Family::XlmRoberta => ["classifier.dense", "classifier.out_proj"],
            Family::DebertaV3 => ["pooler.dense", "classifier"],
        };
        if !tensors.has(&format!("{classifier}.weight")) {
            return Ok(None);
        }
        Ok(Some(Self { family, pooler: Dense::load(tensors, pooler)?, classifier: Dense::load(tensors, classifier)? }))
    }

    pub fn logits(&self, first_token: &[f32]) -> Vec<f32> {
        let mut pooled = self.pooler.apply(first_token);
        match self.family {
            Family::Bert | Family::XlmRoberta => Tanh {}.map_mut(&mut pooled),
            Family::DebertaV3 => Gelu {}.map_mut(&mut pooled),
        }
        self.classifier.apply(&pooled)
    }
}

struct Dense {
    weights: Matrix,
    bias: Vec<f32>,
}

impl Dense {
    fn load(tensors: &Tensors, name: &str) -> io::Result<Self> {
        Ok(Self { weights: tensors.matrix(&format!("{name}.weight"))?, bias: tensors.vector(&format!("{name}.bias"))? })
    }

    fn apply(&self, input: &[f32]) -> Vec<f32> {
        self.weights.rows().zip(&self.bias).map(|(row, bias)| dot(row, input) + bias).collect()
    }
}

pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    // One running sum would fix the order of additions, and so keep the compiler from using vectors.
    const LANES: usize = 8;
    let mut sums = [0.0; LANES];
    for (left, right) in left.chunks(LANES).zip(right.chunks(LANES)) {
        for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
            *sum += left * right;
        }
    }
    sums.iter().sum()
}
