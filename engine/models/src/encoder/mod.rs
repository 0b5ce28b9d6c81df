//! A transformer encoder of the BERT kind, on the kernels of rten. Sequences are packed end to end, with no padding.

mod attention;
mod head;
mod layer;
mod linear;
mod tensors;

use std::{fs::File, io, ops::Range};

use rayon::prelude::*;

pub use self::head::dot;
use self::{
    head::Head,
    layer::{Layer, Norm},
    linear::combine,
    tensors::{Matrix, Tensors},
};
use crate::catalog::Family;

pub struct Sequence {
    pub ids: Vec<u32>,
    /// How many of them belong to the first text of a pair.
    pub first_length: usize,
}

pub struct Encoder {
    tensors: Tensors,
    /// The name of the vocabulary's table, whose rows are read as they are needed.
    words: String,
    absolute: Option<Absolute>,
    norm: Norm,
    layers: Vec<Layer>,
    head: Option<Head>,
}

/// What is added to each token for its place. DeBERTa attends to distances instead.
struct Absolute {
    positions: Matrix,
    first_position: usize,
    /// A row for each text of a pair, or one for both.
    segments: Matrix,
}

impl Encoder {
    pub fn load(file: File, family: Family) -> io::Result<Self> {
        let tensors = Tensors::open(file)?;
        let mut roots = ["bert.", "roberta.", "deberta."].into_iter();
        let root = roots.find(|root| tensors.has(&format!("{root}embeddings.LayerNorm.weight"))).unwrap_or_default();

        let mut absolute = None;
        let mut distances = None;
        if family == Family::DebertaV3 {
            let norm = Norm::load(&tensors, &format!("{root}encoder.LayerNorm"), family)?;
            distances = Some(norm.apply(tensors.matrix(&format!("{root}encoder.rel_embeddings.weight"))?));
        } else {
            absolute = Some(Absolute {
                positions: tensors.matrix(&format!("{root}embeddings.position_embeddings.weight"))?,
                first_position: if family == Family::XlmRoberta { 2 } else { 0 },
                segments: tensors.matrix(&format!("{root}embeddings.token_type_embeddings.weight"))?,
            });
        }

        let names = (0..).map(|index| format!("{root}encoder.layer.{index}"));
        let names: Vec<_> = names.take_while(|name| tensors.has(&format!("{name}.output.dense.weight"))).collect();
        let layers = names.par_iter().map(|name| Layer::load(&tensors, name, family, distances.as_ref()));
        Ok(Self {
            words: format!("{root}embeddings.word_embeddings.weight"),
            absolute,
            norm: Norm::load(&tensors, &format!("{root}embeddings.LayerNorm"), family)?,
            layers: layers.collect::<io::Result<_>>()?,
            head: Head::load(&tensors, family)?,
            tensors,
        })
    }

    /// `bytes` is the size that its file had.
    pub fn is_readable(&self, bytes: u64) -> bool {
        self.tensors.is_readable(bytes)
    }

    /// What one token costs, in multiplications.
    pub fn parameters(&self) -> usize {
        self.layers.iter().map(Layer::parameters).sum()
    }

    /// For each sequence its logits, or from a model with no classifier its embedding.
    pub fn run(&self, sequences: &[Sequence]) -> io::Result<Vec<Vec<f32>>> {
        let mut ranges = Vec::new();
        let mut end = 0;
        for sequence in sequences {
            ranges.push(end..end + sequence.ids.len());
            end += sequence.ids.len();
        }

        let mut states = self.embed(sequences)?;
        for (index, layer) in self.layers.iter().enumerate() {
            let mut context = layer.attend(&states, &ranges);
            // A classifier reads only the first token, so the last layer need not finish the others.
            if self.head.is_some() && index + 1 == self.layers.len() {
                states = states.first_rows(&ranges);
                context = context.first_rows(&ranges);
            }
            states = layer.feed_forward(&states, &context);
        }
        Ok(match &self.head {
            Some(head) => states.rows().map(|first_token| head.logits(first_token)).collect(),
            None => ranges.into_iter().map(|tokens| unit_mean(&states, tokens)).collect(),
        })
    }

    fn embed(&self, sequences: &[Sequence]) -> io::Result<Matrix> {
        let ids = sequences.iter().flat_map(|sequence| &sequence.ids).map(|id| *id as usize);
        let mut states = self.tensors.gather(&self.words, ids)?;
        if let Some(Absolute { positions, first_position, segments }) = &self.absolute {
            let mut rows = states.rows_mut();
            for sequence in sequences {
                for (position, row) in rows.by_ref().take(sequence.ids.len()).enumerate() {
                    let segment = if position < sequence.first_length { 0 } else { segments.height() - 1 };
                    combine(row, positions.row(first_position + position), |word, position| word + position);
                    combine(row, segments.row(segment), |word, segment| word + segment);
                }
            }
        }
        Ok(self.norm.apply(states))
    }
}

/// The mean of some rows, scaled to length 1.
fn unit_mean(states: &Matrix, rows: Range<usize>) -> Vec<f32> {
    let mut sum = vec![0.0; states.width];
    for row in rows {
        combine(&mut sum, states.row(row), |sum, state| sum + state);
    }
    let length = dot(&sum, &sum).sqrt().max(f32::MIN_POSITIVE);
    sum.into_iter().map(|value| value / length).collect()
}
