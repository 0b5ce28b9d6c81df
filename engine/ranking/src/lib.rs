//! Ranks passages for a question, on a ladder that stops as soon as the answer is clear:
//!
//! 1. the question's words, which need no model;
//! 2. embeddings, of as many passages as the [`Effort`] allows;
//! 3. a reread of the best few, by a cross-encoder.
//!
//! The result depends on the question, the passages and the models, and never on what is cached or on the clock. If the
//! models do not finish in time, all of their work is set aside and the words' ranking stands.

mod evidence;
mod ladder;
mod pages;
mod reading;

use std::sync::Arc;

use fit::{Passage, Ranker, rank::Relevance};
use models::{Embedding, Model, Models, Set, Unavailable};
use tokio::time::Instant;

pub use self::ladder::{rank, rank_by_meaning};
pub use self::pages::{PageRanking, rank_pages};
pub use self::reading::embedded_text;

pub struct Request {
    pub question: String,
    /// When to stop waiting for the models.
    pub deadline: Instant,
    pub policy: Policy,
    pub effort: Effort,
}

impl Request {
    pub fn new(question: impl Into<String>, deadline: Instant) -> Self {
        Self { question: question.into(), deadline, policy: Policy::Auto, effort: Effort::USUAL }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// By meaning, unless the words make the answer clear.
    Auto,
    /// By this ranker, as when a read is repeated.
    Only(Ranker),
}

/// Bounds the work of the models, whatever the number of passages.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// How much text is embedded, beside what is [`Known`]. Where there is more, the words choose.
    pub max_embedded_bytes: usize,
    /// How much text the cross-encoder reads.
    pub max_reread_bytes: usize,
}

impl Effort {
    pub const USUAL: Self = Self { max_embedded_bytes: 120_000, max_reread_bytes: 10_000 };
}

/// Embeddings that the caller has stored, of each passage's [`embedded_text`].
pub struct Known {
    /// They are ignored if the question or the text needs another model.
    pub model: &'static Model,
    /// By passage.
    pub embeddings: Vec<Option<Embedding>>,
}

pub struct Ranking {
    /// By passage. Hand them to [`fit::Scores::by_passage`], which gives the `focus` and `completeness` of a reply.
    pub relevance: Vec<Relevance>,
    pub method: Method,
}

/// How a ranking was made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Method {
    /// The names of the models that had a say. None did if the ranking is by words.
    pub models: Vec<&'static str>,
    /// Why the ranking is by words although the question needed more.
    pub shortfall: Option<Shortfall>,
}

impl Method {
    pub fn ranker(&self) -> Ranker {
        if self.models.is_empty() { Ranker::Words } else { Ranker::Meaning }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortfall {
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    #[error("the models did not finish before the deadline; raise deadline_ms, or ask again")]
    Deadline,
}

/// The models that a ranking could use now with no fetch, each with its revision: their share of a cache key.
pub fn models_at_hand(models: &Models) -> Vec<String> {
    let rankers = [Set::Focus, Set::Multilingual].into_iter().flat_map(Set::models);
    rankers.filter(|model| models.is_at_hand(model)).map(|model| format!("{}@{}", model.name, model.revision)).collect()
}

type Passages = Arc<[Passage]>;
