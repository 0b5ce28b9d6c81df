//! The scores that documents carry from `score` to the operators that choose among their blocks.

use std::sync::Arc;

use fit::{Ranker, Scores};
use ranking::{Method, PageRanking, Shortfall};

use super::Document;
use crate::reply::Notes;

/// The warning of a reply that was ranked by words for want of a model, or of time.
pub const MODEL_UNAVAILABLE: &str = "model_unavailable";
/// Names, among a receipt's `options`, the models that chose the text. Without it, words did.
pub const MODELS_OPTION: &str = "models";

/// One document's part in a ranking.
#[derive(Clone)]
pub(super) struct Scored {
    query: Arc<str>,
    ranking: Arc<PageRanking>,
    source: usize,
}

impl Document {
    /// `ranking` is of these documents, in this order.
    pub fn attach_scores(documents: Vec<&mut Self>, query: &str, ranking: PageRanking) {
        let query = Arc::<str>::from(query);
        let ranking = Arc::new(ranking);
        for (source, document) in documents.into_iter().enumerate() {
            if ranking.method.shortfall.is_some() {
                document.notes.warn(MODEL_UNAVAILABLE);
            }
            document.scored = Some(Scored { query: query.clone(), ranking: ranking.clone(), source });
        }
    }

    /// The scores that these documents were given together for this query, or else their scores by its words.
    pub fn scores<'a>(documents: impl IntoIterator<Item = &'a Self>, query: &str) -> Scores {
        let documents: Vec<_> = documents.into_iter().collect();
        let scored = documents.iter().map(|document| document.scored.as_ref().filter(|it| &*it.query == query));
        if let Some(scored) = scored.collect::<Option<Vec<_>>>()
            && let Some(first) = scored.first()
            && scored.iter().all(|other| Arc::ptr_eq(&other.ranking, &first.ranking))
        {
            return first.ranking.scores.of_pages(scored.iter().map(|scored| scored.source));
        }
        Scores::by_words(query, &documents.iter().map(|document| document.selection()).collect::<Vec<_>>())
    }

    /// Why it was scored by words although its query needed more.
    pub fn shortfall(&self) -> Option<&Shortfall> {
        self.method()?.shortfall.as_ref()
    }

    /// The names of the models, if they made these scores of it.
    pub(super) fn models_behind(&self, scores: Option<&Scores>) -> Option<Vec<&'static str>> {
        let method = self.method()?;
        (scores?.ranker() == Ranker::Meaning).then(|| method.models.clone())
    }

    /// To go with a step that chose blocks by these scores.
    pub(super) fn record_models(&mut self, scores: Option<&Scores>) {
        if let Some(models) = self.models_behind(scores) {
            self.steps.insert(MODELS_OPTION.into(), models.into());
        }
    }

    fn method(&self) -> Option<&Method> {
        Some(&self.scored.as_ref()?.ranking.method)
    }
}

impl Notes {
    /// Says why the ranking is by words, if that was not by choice.
    pub fn explain(&mut self, shortfall: Option<&Shortfall>) {
        if let Some(shortfall) = shortfall {
            self.warn(MODEL_UNAVAILABLE);
            self.decide("use_page_words", format!("Only the query's own words were matched: {shortfall}."));
        }
    }
}
