//! `rank`: orders by relevance to a query, or by a field.

use std::sync::Arc;

use flow::{Call, Either, Failure, List, Operator, Work, object};
use runtime::{
    Document, Rows,
    records::{number_of, words_of},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Rank;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Settings {
    /// What the blocks or rows should be about. It goes by words, unless `score` had the same query before.
    query: Option<String>,
    /// For rows, in place of `query`: a field that holds a number. The greatest comes first.
    by: Option<String>,
    /// Keep only this many, the best of all documents. An instruction counts as one, and headings come free.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    /// Put the rows that have nothing to do with the query last, instead of dropping them.
    keep_unrelated: Option<bool>,
}

impl Operator for Rank {
    const NAME: &'static str = "rank";
    const ABOUT: &'static str =
        "Keeps the blocks or rows that relate to a query. Rows and documents then come best first.";
    type Settings = Settings;
    type Input = Either<Either<Document, List<Document>>, Rows>;
    type Output = Self::Input;

    fn run(mut input: Self::Input, settings: Settings, _: Arc<Call>) -> Work<Self::Output> {
        Work::cpu(move || {
            match &mut input {
                Either::Left(Either::Left(document)) => _ = keep_relevant(vec![document], &settings)?,
                Either::Left(Either::Right(documents)) => rank_documents(documents, &settings)?,
                Either::Right(rows) => rank_rows(rows, &settings)?,
            }
            Ok(input)
        })
    }
}

/// Gives each document's best score.
fn keep_relevant(documents: Vec<&mut Document>, settings: &Settings) -> Result<Vec<f32>, Failure> {
    let (Some(query), None) = (&settings.query, &settings.by) else {
        return Err(Failure::invalid_argument("query", "is what ranks documents; `by` is for rows"));
    };
    let scores = Document::scores(documents.iter().map(|document| &**document), query);
    Ok(Document::keep_relevant(documents, &scores, settings.limit, Rank::NAME, &object(settings)))
}

/// Those that failed come last.
fn rank_documents(documents: &mut List<Document>, settings: &Settings) -> Result<(), Failure> {
    let scores = keep_relevant(documents.values_mut().collect(), settings)?;
    let (read, failed): (Vec<_>, Vec<_>) = documents.0.drain(..).partition(|item| item.outcome.is_ok());
    documents.0 = best_first(read, scores.into_iter().map(f64::from));
    documents.0.extend(failed);
    Ok(())
}

fn rank_rows(rows: &mut Rows, settings: &Settings) -> Result<(), Failure> {
    match (&settings.query, &settings.by) {
        (Some(query), None) => rank_by_query(rows, query, settings.keep_unrelated.unwrap_or(false)),
        (None, Some(path)) => {
            rows.warn_unless_any_has(Some(path));
            let number = |row: &Arc<_>| flow::field(row, path).and_then(number_of).unwrap_or(f64::NEG_INFINITY);
            let numbers: Vec<_> = rows.rows.iter().map(number).collect();
            rows.rows = best_first(std::mem::take(&mut rows.rows), numbers);
        }
        _ => return Err(Failure::invalid_argument("query", "or `by` is required, but not both")),
    }
    if let Some(limit) = settings.limit {
        rows.limit(limit);
    }
    Ok(())
}

fn rank_by_query(rows: &mut Rows, query: &str, keep_unrelated: bool) {
    let scores = scores_of(rows, query);
    let related = scores.iter().filter(|&&score| score > 0.0).count();
    rows.rows = best_first(std::mem::take(&mut rows.rows), scores);
    if related == 0 {
        rows.notes.warn("focus_not_found");
        rows.notes.decide("rephrase", "Nothing in the list matches the query, so it is not ranked. Try other words.");
    }
    if !keep_unrelated {
        rows.rows.truncate(related);
    }
}

/// Those that `score` gave for this query, or else by its words.
fn scores_of(rows: &Rows, query: &str) -> Vec<f64> {
    if rows.scored_for.as_deref() == Some(query)
        && let Some(scores) = rows.rows.iter().map(|row| row.get(Rows::RELEVANCE)?.as_f64()).collect()
    {
        return scores;
    }
    let texts: Vec<_> = rows.rows.iter().map(|row| words_of(row)).collect();
    fit::rank::texts(query, &texts).iter().map(|relevance| f64::from(relevance.score)).collect()
}

/// Equals keep their order.
fn best_first<T>(items: Vec<T>, scores: impl IntoIterator<Item = f64>) -> Vec<T> {
    let mut scored: Vec<_> = scores.into_iter().zip(items).collect();
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    scored.into_iter().map(|(_, item)| item).collect()
}
