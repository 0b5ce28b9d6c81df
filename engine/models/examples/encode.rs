//! Runs a model on each line of stdin, a JSON list of one or two texts, and prints a JSON list of numbers for each.
//!
//! `encode embed|rerank|entail [multilingual]`. This is our side of `benches/encoder`.

use std::{env, error::Error, io, time::Duration};

use occamflow_models::{Language, Models, Turn};
use serde_json::json;
use tokio::time::Instant;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let models = Models::new(&env::vars().collect())?;
    let deadline = Instant::now() + Duration::from_secs(86_400);
    let turn = Turn::until(deadline);
    let language = if env::args().nth(2).is_some() { Language::Other } else { Language::English };
    let lines = serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter();
    let inputs: Vec<Vec<String>> = lines.collect::<Result<_, _>>()?;

    let mut outputs: Vec<Option<Vec<f32>>> = Vec::new();
    match env::args().nth(1).as_deref() {
        Some("embed") => {
            let embeddings = models.embedder(language, deadline).await?.embed(inputs.concat(), turn).await;
            outputs.extend(embeddings.into_iter().map(|embedding| Some(embedding?.0.to_vec())));
        }
        Some("rerank") => {
            let reranker = models.reranker(language, deadline).await?;
            for pairs in inputs.chunk_by(|one, other| one[0] == other[0]) {
                let passages = pairs.iter().map(|pair| pair[1].clone()).collect();
                let logits = reranker.rerank(&pairs[0][0], passages, turn).await;
                outputs.extend(logits.into_iter().map(|logit| Some(vec![logit?])));
            }
        }
        Some("entail") => {
            let pairs = inputs.iter().map(|pair| (pair[0].clone(), pair[1].clone())).collect();
            let answers = models.entailer(deadline).await?.entail(pairs, turn).await;
            outputs.extend(answers.into_iter().map(|it| it.map(|it| vec![it.entailed, it.neutral, it.contradicted])));
        }
        _ => return Err("expected embed, rerank or entail".into()),
    }
    for output in outputs {
        println!("{}", json!(output));
    }
    Ok(())
}
