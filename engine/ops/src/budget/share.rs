//! `share`: one token budget for several documents.

use std::sync::Arc;

use doc::{Block, markdown_of, tokens};
use fit::{FocusStatus, MAX_BUDGET, MIN_BUDGET};
use flow::{Call, List, Object, Operator, Reads, Work, object};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    ambient::{budget_read, usual_budget},
    digest::combine,
};
use crate::document::{Document, Fitted};

pub struct Share;

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The hard cap on all excerpts together. Without it, the caller's usual budget holds.
    #[schemars(range(min = MIN_BUDGET, max = MAX_BUDGET))]
    max_tokens: Option<usize>,
    /// The hard cap on each excerpt.
    #[schemars(range(min = MIN_BUDGET, max = MAX_BUDGET))]
    per_url_max_tokens: Option<usize>,
    /// What to spend the budget on. Without it, the documents take turns from the top.
    focus_query: Option<String>,
    /// Drop what is unrelated to the query even if it fits.
    fit_markdown: bool,
    /// Leave room for the `combined` text of a digest.
    include_combined: bool,
}

impl Operator for Share {
    const NAME: &'static str = "share";
    const ABOUT: &'static str = "Spends one exact token budget on the best blocks of several documents.";
    type Settings = Settings;
    type Input = List<Document>;
    type Output = List<Fitted>;

    fn run(documents: List<Document>, mut settings: Settings, call: Arc<Call>) -> Work<List<Fitted>> {
        settings.max_tokens = settings.max_tokens.or(usual_budget(&call));
        settings.focus_query.take_if(|query| query.trim().is_empty());
        Work::cpu(move || Ok(share(documents, &settings)))
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}

fn share(documents: List<Document>, settings: &Settings) -> List<Fitted> {
    let documents = documents.map(|mut document| (document.take_selection(), document));
    let combined = |excerpts: &[Vec<Block>]| {
        let origins = documents.values().map(|(_, document)| &document.origin);
        tokens::count(&combine(origins.zip(excerpts.iter().map(|blocks| markdown_of(blocks)))))
    };
    let selections: Vec<_> = documents.values().map(|(selection, _)| selection).collect();
    let scores = settings.focus_query.as_deref().map(|query| fit::Scores::by_words(query, &selections));
    let request = fit::Share {
        cap: settings.max_tokens,
        cap_each: settings.per_url_max_tokens,
        focus: scores.as_ref(),
        filter: settings.fit_markdown,
        extra: settings.include_combined.then_some(&combined),
    };
    let mut excerpts = fit::share(&selections, &request).into_iter();
    documents.map(|(_, mut document)| {
        let excerpt = excerpts.next().expect("each document has an excerpt");
        let matched = excerpt.focus.as_ref().map(|focus| focus.status != FocusStatus::Miss);
        document.notes.fields.extend(object(json!({ "focusMatched": matched, "focus": excerpt.focus })));
        if excerpt.compile.omitted.is_some() {
            document.record(Share::NAME, object(settings).into());
        }
        document.content.blocks = excerpt.blocks;
        Fitted::new(document, excerpt.compile)
    })
}
