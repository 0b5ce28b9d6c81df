//! What the real models say. `benches/encoder/compare.py --record` wrote PyTorch's outputs to reference.json.

use occamflow_models::{Embedding, Language, Set, Turn};
use serde::Deserialize;
use tokio::time::Instant;

use crate::{far_off, installed};

#[derive(Deserialize)]
struct Case {
    model: String,
    input: Vec<String>,
    output: Vec<f32>,
}

fn cases(model: &str) -> Vec<Case> {
    let mut cases: Vec<Case> = serde_json::from_str(include_str!("reference.json")).unwrap();
    cases.retain(|case| case.model == model);
    assert!(!cases.is_empty());
    cases
}

fn turn() -> Turn {
    Turn::until(far_off())
}

async fn check_embeddings(language: Language, cases: Vec<Case>) {
    let embedder = installed().embedder(language, far_off()).await.unwrap();
    let embeddings = embedder.embed(cases.iter().map(|case| case.input[0].clone()).collect(), turn()).await;
    for (case, embedding) in cases.into_iter().zip(embeddings) {
        let cosine = embedding.unwrap().similarity(&Embedding(case.output.into()));
        assert!((0.995..1.001).contains(&cosine), "{cosine} for {:?}", case.input);
    }
}

async fn check_reranking(language: Language, cases: Vec<Case>) {
    let reranker = installed().reranker(language, far_off()).await.unwrap();
    for Case { input, output, .. } in cases {
        let logit = reranker.rerank(&input[0], vec![input[1].clone()], turn()).await[0].unwrap();
        assert!((logit - output[0]).abs() < 0.3, "{logit}, not {output:?}, for {input:?}");
    }
}

#[tokio::test]
async fn focus_agrees_with_pytorch() {
    check_embeddings(Language::English, cases("embed")).await;
    check_reranking(Language::English, cases("rerank")).await;
}

#[tokio::test]
async fn other_languages_agree_with_pytorch() {
    for model in Set::Multilingual.models() {
        installed().pull(model, |_| {}).await.unwrap();
    }
    check_embeddings(Language::Other, cases("embed multilingual")).await;
    check_reranking(Language::Other, cases("rerank multilingual")).await;
}

#[tokio::test]
async fn entailment_agrees_with_pytorch() {
    let entailer = installed().entailer(far_off()).await.unwrap();
    for Case { input, output, .. } in cases("entail") {
        let answer = entailer.entail(vec![(input[0].clone(), input[1].clone())], turn()).await[0].unwrap();
        let mut pairs = [answer.entailed, answer.neutral, answer.contradicted].into_iter().zip(&output);
        assert!(pairs.all(|(ours, theirs)| (ours - theirs).abs() < 0.05), "{answer:?}, not {output:?}, for {input:?}");
    }

    let half_read = format!("The ferry runs. {}That was never true.", "It is blue. ".repeat(200));
    assert_eq!(entailer.entail(vec![(half_read, "The ferry runs.".into())], turn()).await[0].unwrap().neutral, 1.0);
}

#[tokio::test]
async fn an_embedding_depends_on_its_text_alone_and_is_remembered() {
    let embedder = installed().embedder(Language::English, far_off()).await.unwrap();
    let texts = ["", "Tides turn twice a day.", "[SEP]", &"x".repeat(1 << 20)].map(str::to_owned).to_vec();
    let past = Turn::until(Instant::now());

    let alone = embedder.embed(texts[1..2].to_vec(), Turn::BACKGROUND).await;
    assert_eq!(embedder.embed(texts.clone(), past).await, [None, None, None, None]);
    let together = embedder.embed(texts.clone(), turn()).await;
    assert!(together.iter().all(|it| it.as_ref().is_some_and(|it| (it.similarity(it) - 1.0).abs() < 1e-4)));
    assert_eq!(alone[0], together[1]);
    assert_eq!(embedder.embed(texts, past).await, together);
}

#[test]
fn english_is_told_from_other_languages() {
    for text in [
        "",
        "1884",
        "lru_cache maxsize",
        "Simón Bolívar is El Libertador.",
        "How do I stop the ferry from leaving without me?",
    ] {
        assert_eq!(Language::of(text), Language::English, "{text}");
    }
    for text in [
        "渡轮几点开船？",
        "Паром уходит в семь.",
        "Die Fähre legt werktags um sieben Uhr ab, und am Wochenende fährt sie nur bei gutem Wetter.",
        "El barco sale a las siete de la mañana, y los fines de semana solo navega cuando hace buen tiempo.",
    ] {
        assert_eq!(Language::of(text), Language::Other, "{text}");
    }
}
