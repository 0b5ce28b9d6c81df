//! `fit`: holds a document and its sidecars to an exact token budget.

use std::sync::Arc;

use doc::Block;
use fit::{Completeness, CursorError, FocusStatus, MAX_BUDGET, MIN_BUDGET, Request, sidecar::Wanted};
use flow::{Call, Decision, Failure, Object, Operator, Reads, Work, object};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use trust::Hash;

use super::ambient::{budget_read, usual_budget};
use crate::{
    context::CallContext,
    document::{Document, Fitted},
};

pub const REMEMBERED_BYTES: usize = 8 << 20;

pub struct Fit;

/// These have the names of transcode's arguments, so that a receipt's `options` can be replayed.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The hard cap. Without it, the caller's usual budget holds.
    #[schemars(range(min = MIN_BUDGET, max = MAX_BUDGET))]
    max_tokens: Option<usize>,
    /// What to keep when not everything fits.
    focus_query: Option<String>,
    /// Drop what is unrelated to the query even if it fits.
    fit_markdown: bool,
    /// The `nextCursor` of an earlier reply.
    cursor: Option<String>,
    /// Add `toc`, the whole page's headings.
    toc: bool,
    /// Add `blocks`, and their hashes to the receipt.
    json_blocks: bool,
    /// Add `tables`.
    json_tables: bool,
    /// Add `feed`, if the page is one.
    json_feed: bool,
    /// Add `chunks`.
    semantic_chunking: bool,
    /// Add `blocks`, ordered by their salience to the query.
    rank_blocks: bool,
    /// Add `blocks`, marking those that address the reading model.
    tag_trust: bool,
}

impl Operator for Fit {
    const NAME: &'static str = "fit";
    const ABOUT: &'static str = "Holds a document and its sidecars to an exact token budget, and reports what was cut.";
    type Settings = Settings;
    type Input = Document;
    type Output = Fitted;

    fn run(document: Document, mut settings: Settings, call: Arc<Call>) -> Work<Fitted> {
        settings.max_tokens = settings.max_tokens.or(usual_budget(&call));
        settings.focus_query.take_if(|query| query.trim().is_empty());
        settings.cursor.take_if(|cursor| cursor.trim().is_empty());
        Work::cpu(move || fit(document, &settings, &call))
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}

fn fit(mut document: Document, settings: &Settings, call: &Call) -> Result<Fitted, Failure> {
    let (mut selection, paged) = (document.take_selection(), &call.services().budgets.paged);
    let url = &document.origin.final_url;
    if settings.cursor.is_some() {
        paged.get(url).into_iter().for_each(|earlier| selection.reuse(&earlier));
    }
    let refuse = |error| match error {
        CursorError::Malformed => Failure::invalid_argument("cursor", error),
        CursorError::Stale => Failure::new("stale_cursor", error).field("url", document.origin.urls()),
    };
    let has_leaves = settings.json_blocks && matches!(call.services().signer.key(), Ok(Some(_)));
    let (selector_of, leaf_of) =
        (|block: &Block| document.page.selector_of(block.element?), |text: &str| Hash::leaf(text).to_string());
    let scores = settings.focus_query.as_deref().map(|query| fit::Scores::by_words(query, &[&selection]));
    let request = Request {
        cap: settings.max_tokens,
        cursor: settings.cursor.as_deref().map(str::parse).transpose().map_err(refuse)?,
        focus: scores.as_ref(),
        filter: settings.fit_markdown,
        sidecars: Wanted {
            blocks: settings.json_blocks || settings.rank_blocks || settings.tag_trust,
            rank_blocks: settings.rank_blocks,
            tag_trust: settings.tag_trust,
            selector_of: Some(&selector_of),
            leaf_of: has_leaves.then_some(&leaf_of),
            tables: settings.json_tables,
            chunks: settings.semantic_chunking,
            toc: settings.toc,
            feed: document.content.feed.as_ref().filter(|_| settings.json_feed),
        },
    };
    let fitted = fit::fit(&selection, &request).map_err(refuse)?;
    if fitted.next_cursor.is_some() {
        let bytes = selection.bytes();
        document.body.keep(url, &document.page, bytes);
        paged.insert(url.clone(), selection, bytes);
    }

    let notes = &mut document.notes;
    notes.decisions.extend(next_step(&fitted));
    notes.warnings.extend(fitted.page_changed.then_some("page_changed"));
    notes.warnings.extend(fitted.sidecar_truncated.then_some("sidecar_truncated"));
    notes.fields.extend(object(json!({
        "focus": fitted.focus,
        "completeness": fitted.completeness,
        "nextCursor": fitted.next_cursor.map(|cursor| cursor.to_string()),
    })));
    let mut request = object(settings);
    request.retain(|_, value| value != false);
    if fitted.compile.omitted.is_some() || settings.cursor.is_some() {
        document.steps.extend(request.clone());
    }
    document.content.blocks = fitted.blocks;
    Ok(Fitted { sidecars: fitted.sidecars, request, ..Fitted::new(document, fitted.compile) })
}

fn next_step(fitted: &fit::Fitted) -> Option<Decision> {
    let missed = fitted.focus.as_ref().is_some_and(|focus| focus.status == FocusStatus::Miss);
    Some(match fitted.completeness {
        _ if fitted.next_cursor.is_some() => {
            Decision::new("continue", "There is more: repeat the call with nextCursor as cursor.")
        }
        Some(Completeness { suggested_min_tokens: Some(tokens), .. }) => {
            Decision::new("raise_budget", format!("The answer was cut: repeat the call with max_tokens {tokens}."))
        }
        Some(Completeness::FILTERED) => {
            Decision::new("widen_selection", "The answer lies outside the selected sections: read the whole page.")
        }
        _ if missed => Decision::new("list_sections", "Nothing matched. Try other words; toc lists the sections."),
        _ if fitted.sidecar_truncated => Decision::new("raise_budget", "A sidecar was cut: raise max_tokens."),
        _ if fitted.compile.truncated => {
            Decision::new("raise_budget", "Less relevant text was cut: raise max_tokens if you need it.")
        }
        _ => return None,
    })
}
