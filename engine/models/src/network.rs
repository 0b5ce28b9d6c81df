//! A model in memory: from texts to its raw outputs.

use std::{
    fs::File,
    io::{self, Read, Seek},
};

use crate::{
    catalog::{Family, Model},
    encoder::{Encoder, Sequence},
    tokenizer::Tokenizer,
};

/// The most that a pair's start and separators take.
const MARKERS: usize = 4;

pub struct Network {
    pub model: &'static Model,
    tokenizer: Tokenizer,
    encoder: Encoder,
}

/// One text, or two that are read together.
pub struct Input {
    pub first: String,
    pub second: Option<String>,
}

pub struct Output {
    pub values: Vec<f32>,
    /// False if the input was too long, and its end was not read.
    pub is_whole: bool,
}

impl Input {
    pub fn bytes(&self) -> usize {
        self.first.len() + self.second.as_ref().map_or(0, String::len)
    }
}

impl Network {
    /// Takes the files in the order of [`Model::files`].
    pub fn load(model: &'static Model, [mut tokenizer, weights]: [File; 2]) -> io::Result<Self> {
        let mut json = Vec::new();
        tokenizer.rewind()?;
        tokenizer.read_to_end(&mut json)?;
        // These threads end with the load, unlike those of rayon's global pool.
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(io::Error::other)?;
        let (tokenizer, encoder) = pool.join(|| Tokenizer::parse(&json), || Encoder::load(weights, model.family));
        Ok(Self { model, tokenizer: tokenizer?, encoder: encoder? })
    }

    /// Whether its file of weights, which each run reads from, can still be read.
    pub fn is_readable(&self) -> bool {
        self.encoder.is_readable(self.model.weights.bytes)
    }

    pub fn parameters(&self) -> usize {
        self.encoder.parameters()
    }

    pub fn run(&self, inputs: &[Input]) -> io::Result<Vec<Output>> {
        let (sequences, are_whole): (Vec<_>, Vec<_>) = inputs.iter().map(|input| self.sequence(input)).unzip();
        let outputs = self.encoder.run(&sequences)?.into_iter().zip(are_whole);
        Ok(outputs.map(|(values, is_whole)| Output { values, is_whole }).collect())
    }

    /// The tokens that the model reads, and whether they are all of the input.
    fn sequence(&self, input: &Input) -> (Sequence, bool) {
        let Tokenizer { start, separator, .. } = self.tokenizer;
        let Some(second) = &input.second else {
            let (text, is_whole) = self.tokenizer.encode(&input.first, self.model.max_tokens - 2);
            let ids = [&[start], text.as_slice(), &[separator]].concat();
            return (Sequence { first_length: ids.len(), ids }, is_whole);
        };

        // Each text may use what the other leaves, and half at least.
        let room = self.model.max_tokens - MARKERS;
        let (mut first, is_first_whole) = self.tokenizer.encode(&input.first, room);
        let (mut second, is_second_whole) = self.tokenizer.encode(second, room);
        let is_whole = is_first_whole && is_second_whole && first.len() + second.len() <= room;
        first.truncate((room - second.len()).max(room / 2));
        second.truncate(room - first.len());

        let between: &[u32] = if self.model.family == Family::XlmRoberta { &[separator; 2] } else { &[separator] };
        let ids = [&[start], first.as_slice(), between, second.as_slice(), &[separator]].concat();
        (Sequence { ids, first_length: first.len() + 2 }, is_whole)
    }
}
