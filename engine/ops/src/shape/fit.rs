//! `fit`: holds a document and its sidecars to an exact token budget.

use std::sync::Arc;

use flow::{Call, Failure, Need, Object, Operator, Reads, Work};
use runtime::{
    CallContext, Document, Extras, FitContext, FitSettings, Fitted, allowance_with, budget_read, usual_budget,
};

pub struct Fit;

impl Operator for Fit {
    const NAME: &'static str = "fit";
    const ABOUT: &'static str = "Holds a document and its sidecars to an exact token budget, and reports what was cut.";
    const NEEDS: &'static [Need] = &[
        Extras::with(Extras::SELECTORS, "json_blocks"),
        Extras::with(Extras::SELECTORS, "rank_blocks"),
        Extras::with(Extras::SELECTORS, "tag_trust"),
    ];
    type Settings = FitSettings;
    type Input = Document;
    type Output = Fitted;

    fn run(document: Document, mut settings: FitSettings, call: Arc<Call>) -> Work<Fitted> {
        settings.focus_query.take_if(|query| query.trim().is_empty());
        settings.cursor.take_if(|cursor| cursor.trim().is_empty());
        Work::cpu(move || fit(document, settings, &call))
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}

fn fit(mut document: Document, mut settings: FitSettings, call: &Call) -> Result<Fitted, Failure> {
    let services = call.services();
    let allowance = allowance_with(settings.max_tokens, call);
    settings.max_tokens = settings.max_tokens.or(usual_budget(call));
    if settings.cursor.is_some()
        && let Some(earlier) = services.memory.paged(&document.origin().final_url)
    {
        document.reuse(&earlier);
    }
    let scores = settings.focus_query.as_deref().map(|query| Document::scores([&document], query));
    let will_be_signed = settings.json_blocks && matches!(services.signer.key(), Ok(Some(_)));
    let fitted = Fitted::new(document, settings, FitContext { scores: scores.as_ref(), will_be_signed, allowance })?;
    if fitted.has_next_page() {
        services.memory.remember_paged(&fitted.document().origin().final_url, fitted.document().selection());
    }
    Ok(fitted)
}
