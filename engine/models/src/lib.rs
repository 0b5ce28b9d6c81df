//! Small open models that run on the CPU, inside this process. They embed, rerank and entail.
//!
//! This crate deals in strings and numbers. It knows nothing of pages or specs.
//!
//! ```no_run
//! # async fn example(models: &occamflow_models::Models) -> Result<(), occamflow_models::Unavailable> {
//! use occamflow_models::{Language, Turn};
//!
//! let deadline = tokio::time::Instant::now() + std::time::Duration::from_secs(50);
//! let reranker = models.reranker(Language::English, deadline).await?;
//! let passages = vec!["The ferry leaves at noon.".to_owned(), "Dogs ride free.".to_owned()];
//! let scores = reranker.rerank("When does the boat go?", passages, Turn::until(deadline)).await;
//! # Ok(())
//! # }
//! ```

mod catalog;
mod encoder;
mod language;
mod network;
mod queue;
mod supply;
mod tasks;
mod threads;
mod tokenizer;

pub use catalog::{MODELS, Model, Set};
pub use language::Language;
pub use queue::Turn;
pub use supply::{Condition, Unavailable};
pub use tasks::{Embedder, Embedding, Entailer, Entailment, Models, Reranker};
pub use threads::blocking;
