//! `fit_hits`: one token budget for the best passages of a site.

use std::sync::Arc;

use flow::{Call, List, NoSettings, Operator, Work};
use runtime::{Document, Fitted, ShareSettings, allowance_with, usual_budget};

use super::search::Hits;

/// What an answer takes beside its URL, title and excerpt: its anchor and its receipt's id.
const ANSWER_TOKENS: usize = 40;

pub struct FitHits;

impl Operator for FitHits {
    const NAME: &'static str = "fit_hits";
    const ABOUT: &'static str = "Spends the budget of a search on its best passages, and drops the unrelated.";
    type Settings = NoSettings;
    type Input = Hits;
    type Output = List<Fitted>;

    fn run(Hits { found, question, budget, .. }: Hits, _: NoSettings, call: Arc<Call>) -> Work<List<Fitted>> {
        let allowance = allowance_with(budget, &call);
        let settings = ShareSettings {
            max_tokens: budget.or(usual_budget(&call)),
            focus_query: Some(question.clone()),
            fit_markdown: true,
            only_contributing: true,
            item_tokens: Some(ANSWER_TOKENS),
            ..ShareSettings::default()
        };
        Work::cpu(move || {
            let scores = Document::scores(&found.documents, &question);
            let documents = found.documents.iter().cloned().collect();
            let mut fitted = Fitted::share(documents, Self::NAME, settings, Some(&scores), allowance);
            fitted.0.retain(|item| item.outcome.as_ref().is_ok_and(|fitted| !fitted.blocks().is_empty()));
            Ok(fitted)
        })
    }
}
