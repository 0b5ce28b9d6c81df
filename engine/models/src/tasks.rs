//! What callers ask of the models.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use hashlink::LruCache;
use net::{SettingError, Settings};
use rten_simd::SimdOp;
use rten_vecmath::Softmax;
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use crate::{
    Condition, Language, Model, Turn, Unavailable, catalog,
    encoder::dot,
    network::{Input, Network, Output},
    queue::{Batch, Queue},
    supply::Supply,
};

/// About 25 MB.
const MAX_CACHED_EMBEDDINGS: usize = 16_384;
/// About 200 tokens: enough to keep the CPU's multipliers busy, and soon over when something more urgent comes.
const MAX_BATCH_BYTES: usize = 1_000;
/// Stands for the tokens that even an empty input has.
const INPUT_OVERHEAD_BYTES: usize = 10;

type EmbeddingCache = Mutex<LruCache<[u8; 32], Embedding>>;

/// The handle to all models. Making it does no I/O: files, memory and threads are taken on first need.
///
/// A model that has to be fetched is awaited for half of the time until `deadline`, and the fetch goes on behind. Ask
/// for several models at once, with `tokio::join!`, so that they share that wait.
pub struct Models {
    supply: Arc<Supply>,
    queue: Arc<Queue>,
    embeddings: Arc<EmbeddingCache>,
}

impl Models {
    pub fn new(settings: &Settings) -> Result<Self, SettingError> {
        Ok(Self {
            supply: Arc::new(Supply::new(settings)?),
            queue: Arc::default(),
            embeddings: Arc::new(Mutex::new(LruCache::new(MAX_CACHED_EMBEDDINGS))),
        })
    }

    pub async fn embedder(&self, language: Language, deadline: Instant) -> Result<Embedder, Unavailable> {
        let model = match language {
            Language::English => &catalog::EMBEDDER,
            Language::Other => &catalog::MULTILINGUAL_EMBEDDER,
        };
        Ok(Embedder { runner: self.runner(model, deadline).await?, cache: self.embeddings.clone() })
    }

    pub async fn reranker(&self, language: Language, deadline: Instant) -> Result<Reranker, Unavailable> {
        let model = match language {
            Language::English => &catalog::RERANKER,
            Language::Other => &catalog::MULTILINGUAL_RERANKER,
        };
        self.runner(model, deadline).await.map(Reranker)
    }

    /// It knows only English.
    pub async fn entailer(&self, deadline: Instant) -> Result<Entailer, Unavailable> {
        self.runner(&catalog::ENTAILER, deadline).await.map(Entailer)
    }

    async fn runner(&self, model: &'static Model, deadline: Instant) -> Result<Runner, Unavailable> {
        let patience = deadline.saturating_duration_since(Instant::now()) / 2;
        Ok(Runner { network: self.supply.network(model, patience).await?, queue: self.queue.clone() })
    }

    /// False under `OCCAM_MODELS=off`.
    pub fn is_on(&self) -> bool {
        self.supply.folder().is_ok()
    }

    /// Whether the model can be used with no fetch, as far as the sizes of its files tell. Cheap enough for a cache key.
    pub fn is_at_hand(&self, model: &Model) -> bool {
        self.supply.folder().is_ok_and(|folder| folder.seems_to_hold(model))
    }

    /// Where the model's files are or would be, and what hashing them shows.
    pub fn inspect(&self, model: &Model) -> Result<(PathBuf, Condition), Unavailable> {
        let folder = self.supply.folder()?;
        Ok((folder.of(model), folder.condition(model)))
    }

    /// Hashes the model's files, and fetches those that are missing or broken. `progress` is told the bytes so far.
    pub async fn pull(&self, model: &'static Model, progress: impl Fn(u64) + Sync) -> Result<(), Unavailable> {
        self.supply.pull(model, &progress).await
    }
}

#[derive(Clone)]
struct Runner {
    network: Arc<Network>,
    queue: Arc<Queue>,
}

impl Runner {
    async fn run(&self, inputs: impl Iterator<Item = Input>, turn: Turn) -> Vec<Option<Output>> {
        let groups = group(inputs);
        let lengths: Vec<usize> = groups.iter().map(|(inputs, _)| inputs.len()).collect();
        let batches = groups.into_iter().map(|(inputs, bytes)| {
            let network = self.network.clone();
            Batch { cost: bytes as u64 * network.parameters() as u64, work: Box::new(move || network.run(&inputs)) }
        });
        let name = self.network.model.name;
        let results = self.queue.run(name, batches.collect(), turn).await;

        let mut outputs = Vec::new();
        for (result, length) in results.into_iter().zip(lengths) {
            let end = outputs.len() + length;
            match result {
                Some(Ok(batch)) => outputs.extend(batch.into_iter().map(Some)),
                Some(Err(error)) => tracing::warn!("the file of {name} can no longer be read: {error}"),
                None => {}
            }
            outputs.resize_with(end, || None);
        }
        outputs
    }
}

/// Runs of inputs that make a batch each, with their size.
fn group(inputs: impl Iterator<Item = Input>) -> Vec<(Vec<Input>, usize)> {
    let mut groups: Vec<(Vec<Input>, usize)> = Vec::new();
    for input in inputs {
        let bytes = input.bytes() + INPUT_OVERHEAD_BYTES;
        match groups.last_mut() {
            Some((inputs, total)) if *total + bytes <= MAX_BATCH_BYTES => {
                inputs.push(input);
                *total += bytes;
            }
            _ => groups.push((vec![input], bytes)),
        }
    }
    groups
}

/// A text's meaning, as a vector of length 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Embedding(pub Arc<[f32]>);

impl Embedding {
    /// The cosine, from -1 to 1. Both have to come from the same model.
    pub fn similarity(&self, other: &Self) -> f32 {
        dot(&self.0, &other.0)
    }
}

#[derive(Clone)]
pub struct Embedder {
    runner: Runner,
    cache: Arc<EmbeddingCache>,
}

impl Embedder {
    pub fn model(&self) -> &'static Model {
        self.runner.network.model
    }

    /// Embeds the start of each text (256 tokens; 128 in other languages), the first texts first. One that the
    /// deadline cuts off gives `None`. Recent embeddings are remembered, but for those made in the background.
    pub async fn embed(&self, texts: Vec<String>, turn: Turn) -> Vec<Option<Embedding>> {
        let mut embeddings: Vec<_> = texts.iter().map(|text| self.cached(text)).collect();
        let missing: Vec<usize> = (0..texts.len()).filter(|index| embeddings[*index].is_none()).collect();
        let inputs = missing.iter().map(|index| Input { first: texts[*index].clone(), second: None });
        let outputs = self.runner.run(inputs, turn).await;

        for (index, output) in missing.into_iter().zip(outputs) {
            let Some(output) = output else { continue };
            let embedding = Embedding(output.values.into());
            if !turn.is_background() {
                self.cache.lock().expect("no panic while locked").insert(self.key(&texts[index]), embedding.clone());
            }
            embeddings[index] = Some(embedding);
        }
        embeddings
    }

    /// The embedding of `text`, if it is remembered.
    fn cached(&self, text: &str) -> Option<Embedding> {
        let key = self.key(text);
        self.cache.lock().expect("no panic while locked").get(&key).cloned()
    }

    fn key(&self, text: &str) -> [u8; 32] {
        Sha256::new().chain_update(self.model().revision).chain_update(text).finalize().into()
    }
}

#[derive(Clone)]
pub struct Reranker(Runner);

impl Reranker {
    pub fn model(&self) -> &'static Model {
        self.0.network.model
    }

    /// The logit that each passage answers the question, from about -11 to 11, the first passages first. Question and
    /// passage are cut to 512 tokens together. A passage that the deadline cuts off gives `None`.
    pub async fn rerank(&self, question: &str, passages: Vec<String>, turn: Turn) -> Vec<Option<f32>> {
        let inputs = passages.into_iter().map(|passage| Input { first: question.to_owned(), second: Some(passage) });
        self.0.run(inputs, turn).await.into_iter().map(|output| Some(output?.values[0])).collect()
    }
}

/// Probabilities that add up to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entailment {
    pub entailed: f32,
    pub neutral: f32,
    pub contradicted: f32,
}

#[derive(Clone)]
pub struct Entailer(Runner);

impl Entailer {
    /// What each premise says of its hypothesis, the first pairs first. A pair of more than 512 tokens is neutral,
    /// since the part that is not read could deny the rest. One that the deadline cuts off gives `None`.
    pub async fn entail(&self, pairs: Vec<(String, String)>, turn: Turn) -> Vec<Option<Entailment>> {
        let inputs = pairs.into_iter().map(|(premise, hypothesis)| Input { first: premise, second: Some(hypothesis) });
        self.0.run(inputs, turn).await.into_iter().map(|output| output.map(entailment)).collect()
    }
}

fn entailment(Output { mut values, is_whole }: Output) -> Entailment {
    if !is_whole {
        return Entailment { entailed: 0.0, neutral: 1.0, contradicted: 0.0 };
    }
    Softmax::new_mut(&mut values).dispatch();
    Entailment { entailed: values[0], neutral: values[1], contradicted: values[2] }
}
