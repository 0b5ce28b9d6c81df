//! The ladder with the real models, which `scripts/test` fetches.

use std::{env, sync::Arc, time::Duration};

use fit::{Passage, Ranker, rank::best_first};
use models::{Language, Models, Turn};
use occamflow_ranking::{Effort, Known, Request, Shortfall, embedded_text, rank};
use tokio::time::Instant;

const QUESTION: &str = "Are pets permitted?";
const TEXTS: [&str; 3] = [
    "Breakfast is served between seven and half past nine.",
    "The towpath leads to the weir in twenty minutes.",
    "Dogs and cats are welcome on the ground floor.",
];

fn models() -> Models {
    Models::new(&env::vars().collect()).unwrap()
}

fn passages() -> Arc<[Passage]> {
    TEXTS.iter().map(|&text| Passage::alone(0, text.to_owned())).collect()
}

fn request() -> Request {
    Request::new(QUESTION, Instant::now() + Duration::from_secs(600))
}

#[tokio::test]
async fn stored_and_remembered_embeddings_change_nothing() {
    let models = models();
    let fresh = rank(&models, &request(), passages(), None).await;
    assert_eq!(best_first(&fresh.relevance)[0], 2);
    assert_eq!(rank(&models, &request(), passages(), None).await.relevance, fresh.relevance);

    let embedder = models.embedder(Language::English, request().deadline).await.unwrap();
    let embeddings = embedder.embed(passages().iter().map(embedded_text).collect(), Turn::BACKGROUND).await;
    let known = Known { model: embedder.model(), embeddings };
    let embedding_nothing = Request { effort: Effort { max_embedded_bytes: 0, ..Effort::USUAL }, ..request() };
    assert_eq!(rank(&models, &embedding_nothing, passages(), Some(known)).await.relevance, fresh.relevance);
}

#[tokio::test]
async fn past_the_deadline_the_words_ranking_stands() {
    let models = models();
    assert_eq!(rank(&models, &request(), passages(), None).await.method.ranker(), Ranker::Meaning);

    let late = rank(&models, &Request::new("When is the morning meal?", Instant::now()), passages(), None).await;
    assert_eq!(late.method.shortfall, Some(Shortfall::Deadline));
    assert_eq!(late.relevance, fit::rank::texts("When is the morning meal?", &TEXTS));
}
