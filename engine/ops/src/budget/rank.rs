//! `rank`: keeps the blocks that relate to a query.

use std::sync::Arc;

use flow::{Call, Either, List, Operator, Work, object};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::Document;

pub struct Rank;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Settings {
    /// What the blocks should be about.
    query: String,
    /// Keep only this many, the best of all documents. An instruction counts as one, and headings come free.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

impl Operator for Rank {
    const NAME: &'static str = "rank";
    const ABOUT: &'static str = "Keeps the blocks that relate to a query, and orders documents by their best.";
    type Settings = Settings;
    type Input = Either<Document, List<Document>>;
    type Output = Either<Document, List<Document>>;

    fn run(input: Self::Input, settings: Settings, _: Arc<Call>) -> Work<Self::Output> {
        Work::cpu(move || match input {
            Either::Left(mut document) => {
                rank(vec![&mut document], &settings);
                Ok(Either::Left(document))
            }
            Either::Right(List(mut items)) => {
                let documents = items.iter_mut().filter_map(|item| item.outcome.as_mut().ok());
                let mut scores = rank(documents.collect(), &settings).into_iter();
                let scored =
                    items.into_iter().map(|item| (item.outcome.as_ref().ok().and_then(|_| scores.next()), item));
                let mut scored: Vec<_> = scored.collect();
                scored.sort_by(|a, b| b.0.unwrap_or(-1.0).total_cmp(&a.0.unwrap_or(-1.0)));
                Ok(Either::Right(List(scored.into_iter().map(|(_, item)| item).collect())))
            }
        })
    }
}

fn rank(mut documents: Vec<&mut Document>, settings: &Settings) -> Vec<f32> {
    let mut selections: Vec<_> = documents.iter_mut().map(|document| document.take_selection()).collect();
    let by_words = fit::Scores::by_words(&settings.query, &selections.iter().collect::<Vec<_>>());
    let scores = fit::keep_relevant(&mut selections, &by_words, settings.limit);
    for (document, selection) in documents.into_iter().zip(selections) {
        document.select(selection);
        document.record(Rank::NAME, object(settings).into());
    }
    scores
}
