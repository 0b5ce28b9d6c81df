//! `share`: one token budget for several documents.

use std::sync::Arc;

use flow::{Call, List, Object, Operator, Reads, Work};
use runtime::{Document, Fitted, ShareSettings, allowance_with, budget_read, usual_budget};

pub struct Share;

impl Operator for Share {
    const NAME: &'static str = "share";
    const ABOUT: &'static str = "Spends one exact token budget on the best blocks of several documents.";
    type Settings = ShareSettings;
    type Input = List<Document>;
    type Output = List<Fitted>;

    fn run(documents: List<Document>, mut settings: ShareSettings, call: Arc<Call>) -> Work<List<Fitted>> {
        let allowance = allowance_with(settings.max_tokens, &call);
        settings.max_tokens = settings.max_tokens.or(usual_budget(&call));
        settings.focus_query.take_if(|query| query.trim().is_empty());
        Work::cpu(move || {
            let scores = settings.focus_query.as_deref().map(|query| Document::scores(documents.values(), query));
            Ok(Fitted::share(documents, Self::NAME, settings, scores.as_ref(), allowance))
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}
