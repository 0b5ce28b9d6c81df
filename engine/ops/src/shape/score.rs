//! `score`: how well each passage or row answers a query, by words and by meaning.

use std::sync::Arc;

use fit::{Passage, Ranker};
use flow::{Call, Either, Json, List, Need, Object, Operator, Reads, Work, on_cpu};
use ranking::{Policy, Request};
use runtime::{CallContext, Document, Rows, budget_read, records::words_of, usual_budget};
use schemars::JsonSchema;
use serde::Deserialize;

/// The query may come from a field or an element, which `reads` is not shown. The plan knows whether one can come.
const MODELS: Need = Need { extra: "ranking_models", with: Some("query") };

pub struct Score;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The question or topic. `fit`, `share`, `rank` and `find_passages` use the scores when theirs is the same.
    query: String,
    /// Use this one, whether or not the words make the answer clear.
    ranker: Option<RankerName>,
    /// Ask no model about documents that fit in `max_tokens` whole.
    #[serde(default)]
    only_if_cut: bool,
    /// The cap that `only_if_cut` goes by. Without it, the caller's usual budget holds.
    max_tokens: Option<usize>,
    /// Arguments such as `["$fit_markdown"]`. If one is true, the scores are needed even though everything fits.
    #[serde(default)]
    needed_by: Vec<Json>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RankerName {
    Words,
    Meaning,
}

impl Operator for Score {
    const NAME: &'static str = "score";
    const ABOUT: &'static str =
        "Scores passages or rows against a query: by its words, and by its meaning unless they make the answer clear.";
    const NEEDS: &'static [Need] = &[MODELS];
    type Settings = Settings;
    type Input = Either<Either<Document, List<Document>>, Rows>;
    type Output = Self::Input;

    fn run(mut input: Self::Input, settings: Settings, call: Arc<Call>) -> Work<Self::Output> {
        if settings.query.trim().is_empty() {
            return Work::done(input);
        }
        Work::io(async move {
            let mut request = Request::new(&settings.query, call.deadline());
            request.policy = match settings.ranker {
                Some(RankerName::Words) => Policy::Only(Ranker::Words),
                Some(RankerName::Meaning) => Policy::Only(Ranker::Meaning),
                None => Policy::Auto,
            };
            let documents = match &mut input {
                Either::Left(Either::Left(document)) => vec![document],
                Either::Left(Either::Right(documents)) => documents.values_mut().collect(),
                Either::Right(rows) => {
                    score_rows(rows, &request, &call).await;
                    return Ok(input);
                }
            };
            let pages: Vec<_> = documents.iter().map(|document| document.selection().clone()).collect();
            if settings.only_if_cut && !settings.needed_by.contains(&Json::Bool(true)) {
                let cap = settings.max_tokens.or(usual_budget(&call)).unwrap_or(usize::MAX);
                let pages = pages.clone();
                if on_cpu(move || Ok(pages.iter().map(|page| page.tokens()).sum::<usize>() <= cap)).await? {
                    return Ok(input);
                }
            }
            let ranking = ranking::rank_pages(&call.services().models, &request, pages).await;
            Document::attach_scores(documents, &settings.query, ranking);
            Ok(input)
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        if !call.needs(MODELS.extra) {
            return Reads::Nothing;
        }
        let models = Reads::Value(ranking::models_at_hand(&call.services().models).into());
        models.and(budget_read(settings, call))
    }
}

async fn score_rows(rows: &mut Rows, request: &Request, call: &Call) {
    let passage = |(index, row): (usize, &Arc<Object>)| Passage::alone(index, words_of(row).into_owned());
    let passages = rows.rows.iter().enumerate().map(passage).collect();
    let ranking = ranking::rank(&call.services().models, request, passages, None).await;
    for (row, relevance) in rows.rows.iter_mut().zip(ranking.relevance) {
        Arc::make_mut(row).insert(Rows::RELEVANCE.into(), relevance.score.into());
    }
    rows.scored_for = Some(request.question.clone());
    rows.notes.explain(ranking.method.shortfall.as_ref());
}
