//! `Fitted`: a document within its budget. Its blocks no longer change.
//!
//! The settings that cut a document here are the very ones that its receipt then signs.

use doc::{Block, markdown_of, tokens};
use fit::{
    Compile, Completeness, CursorError, FocusStatus, MAX_BUDGET, MIN_BUDGET, Request, Scores,
    sidecar::{Sidecars, Wanted},
};
use flow::{Code, Data, Failure, Object, object};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use trust::Hash;

use super::{Document, MODELS_OPTION, document::fields_before};
use crate::reply::{
    Notes,
    bound::{Allowance, escaped_tokens_at_most},
};

/// What a read's reply needs beside its Markdown and sidecars, once its lists are at their shortest.
const READ_ENVELOPE_BYTES: usize = 5000;

/// These have the names of transcode's arguments, so that a receipt's `options` can be replayed.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct FitSettings {
    /// The hard cap. Without it, the caller's usual budget holds.
    #[schemars(range(min = MIN_BUDGET, max = MAX_BUDGET))]
    pub max_tokens: Option<usize>,
    /// What to keep when not everything fits.
    pub focus_query: Option<String>,
    /// Drop what is unrelated to the query even if it fits.
    pub fit_markdown: bool,
    /// The `nextCursor` of an earlier reply.
    pub cursor: Option<String>,
    /// Add `toc`, the whole page's headings.
    pub toc: bool,
    /// Add `blocks`, and their hashes to the receipt.
    pub json_blocks: bool,
    /// Add `tables`.
    pub json_tables: bool,
    /// Add `feed`, if the page is one.
    pub json_feed: bool,
    /// Add `chunks`.
    pub semantic_chunking: bool,
    /// Add `blocks`, ordered by their salience to the query.
    pub rank_blocks: bool,
    /// Add `blocks`, marking those that address the reading model.
    pub tag_trust: bool,
}

/// What a fit depends on beside its settings.
#[derive(Clone, Copy, Default)]
pub struct FitContext<'a> {
    /// Of the document, for `focus_query`.
    pub scores: Option<&'a Scores>,
    /// Whether a receipt will follow, whose `blockLeaves` then share the budget.
    pub will_be_signed: bool,
    /// What the reply may cost, if the Markdown is to be sent.
    pub allowance: Option<Allowance>,
}

#[derive(Clone)]
pub struct Fitted {
    pub(super) document: Document,
    blocks: Vec<Block>,
    markdown: String,
    compile: Compile,
    pub(super) sidecars: Sidecars,
    /// What was asked of the fit, whether or not it cut anything.
    pub(super) request: Object,
    /// The caller has the Markdown already, or can rebuild it, so the reply leaves it out.
    pub(super) is_withheld: bool,
    has_next_page: bool,
}

impl Fitted {
    pub fn new(mut document: Document, mut settings: FitSettings, context: FitContext) -> Result<Self, Failure> {
        let fitted = loop {
            let fitted = fit_once(&document, &settings, context)?;
            // The receipt signs the cap that held in the end, with which the read can be repeated.
            match context.allowance.and_then(|allowance| lower_cap(&fitted, allowance)) {
                Some(cap) if Some(cap) != settings.max_tokens => settings.max_tokens = Some(cap),
                _ => break fitted,
            }
        };
        report(&fitted, &mut document.notes);
        let shortfall = document.shortfall().cloned();
        document.notes.explain(shortfall.as_ref());
        let mut request = object(&settings);
        request.retain(|_, value| value != false);
        if let Some(models) = document.models_behind(context.scores) {
            request.insert(MODELS_OPTION.into(), models.into());
        }
        if fitted.compile.omitted.is_some() || settings.cursor.is_some() {
            document.steps.extend(request.clone());
        }
        let has_next_page = fitted.next_cursor.is_some();
        Ok(Self {
            sidecars: fitted.sidecars,
            request,
            has_next_page,
            ..Self::of(document, fitted.blocks, fitted.compile)
        })
    }

    pub(super) fn of(document: Document, blocks: Vec<Block>, compile: Compile) -> Self {
        Self {
            document,
            markdown: markdown_of(&blocks),
            blocks,
            compile,
            sidecars: Sidecars::default(),
            request: Object::new(),
            is_withheld: false,
            has_next_page: false,
        }
    }

    /// As it was before the budget cut it.
    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn markdown(&self) -> &str {
        &self.markdown
    }

    pub fn compile(&self) -> &Compile {
        &self.compile
    }

    /// What the Markdown and sidecars cost in a reply.
    pub fn sent_tokens(&self) -> usize {
        sent_tokens(&self.markdown, self.compile.tokens)
    }

    pub fn sidecar_tokens(&self) -> usize {
        self.compile.tokens.saturating_sub(tokens::count(&self.markdown))
    }

    pub fn has_next_page(&self) -> bool {
        self.has_next_page
    }

    pub fn notes(&mut self) -> &mut Notes {
        &mut self.document.notes
    }
}

fn fit_once(document: &Document, settings: &FitSettings, context: FitContext) -> Result<fit::Fitted, Failure> {
    let refuse = |error| match error {
        CursorError::Malformed => Failure::invalid_argument("cursor", error),
        CursorError::Stale => Failure::new(Code::StaleCursor, error).field("url", document.origin().urls()),
    };
    let selector_of = |block: &Block| document.extras().selectors.get(&block.element?).cloned();
    let leaf_of = |text: &str| Hash::leaf(text).to_string();
    let request = Request {
        cap: settings.max_tokens,
        cursor: settings.cursor.as_deref().map(str::parse).transpose().map_err(refuse)?,
        focus: context.scores,
        filter: settings.fit_markdown,
        sidecars: Wanted {
            blocks: settings.json_blocks || settings.rank_blocks || settings.tag_trust,
            rank_blocks: settings.rank_blocks,
            tag_trust: settings.tag_trust,
            selector_of: Some(&selector_of),
            leaf_of: if settings.json_blocks && context.will_be_signed { Some(&leaf_of) } else { None },
            tables: settings.json_tables,
            chunks: settings.semantic_chunking,
            toc: settings.toc,
            feed: if settings.json_feed { document.feed() } else { None },
        },
    };
    fit::fit(document.selection(), &request).map_err(refuse)
}

/// A smaller cap, if the result would not be within the allowance once it is written as JSON. That is rare: it takes
/// very many line breaks and quotes, or a large budget that the caller did not choose.
fn lower_cap(fitted: &fit::Fitted, allowance: Allowance) -> Option<usize> {
    let spent = fitted.compile.tokens;
    let room = allowance.room_in_a_read();
    let markdown_bytes = fitted.blocks.iter().map(|block| block.text.len() + 2).sum::<usize>();
    if allowance.bytes.is_none() && spent + 5 * markdown_bytes <= room {
        return None;
    }
    let markdown = markdown_of(&fitted.blocks);
    // What fits, as a share of what there is.
    let mut share = 1.0_f64;
    if escaped_tokens_at_most(&markdown, spent) > room {
        share = share.min(room as f64 / sent_tokens(&markdown, spent) as f64);
    }
    if let Some(bytes) = allowance.bytes {
        // The reply holds the sidecars as JSON values, in which an `f32` has more digits.
        let parts = (&markdown, json!(fitted.sidecars), &fitted.sidecars.leaves);
        let sent = serde_json::to_string(&parts).expect("JSON values serialize").len();
        share = share.min((bytes - READ_ENVELOPE_BYTES) as f64 / sent as f64);
    }
    // A little less than that, so that one more try is nearly always enough.
    (share < 1.0).then(|| ((spent as f64 * share * 0.97) as usize).max(MIN_BUDGET))
}

/// What Markdown and its sidecars cost inside JSON, given what they cost as they are.
fn sent_tokens(markdown: &str, spent: usize) -> usize {
    (spent + tokens::count_json(&markdown)).saturating_sub(tokens::count(markdown))
}

fn report(fitted: &fit::Fitted, notes: &mut Notes) {
    notes.set("focus", &fitted.focus);
    let mut completeness = fitted.completeness;
    // That nothing was cut shows nothing where the page itself holds some back.
    if completeness == Some(Completeness::COMPLETE) && fitted.compile.omitted.is_none() && holds_back(notes) {
        completeness = Some(Completeness { status: "unknown", ..Completeness::COMPLETE });
    }
    notes.set("completeness", completeness);
    notes.set("nextCursor", fitted.next_cursor.map(|cursor| cursor.to_string()));
    if fitted.page_changed {
        notes.warn("page_changed");
    }
    if fitted.sidecar_truncated {
        notes.warn("sidecar_truncated");
    }
    if let Some((action, reason)) = next_step(fitted) {
        notes.decide(action, reason);
    }
    if notes.get("more").is_some() {
        notes.decide("open_more", "For the rest, read a url in more, or pass its action to occam_browse.");
    }
}

fn holds_back(notes: &Notes) -> bool {
    notes.get("more").is_some() || notes.warns("scripts_not_run") || notes.warns("still_loading")
}

fn next_step(fitted: &fit::Fitted) -> Option<(&'static str, String)> {
    if fitted.next_cursor.is_some() {
        return Some(("continue", "There is more: repeat the call with nextCursor as cursor.".into()));
    }
    if let Some(Completeness { suggested_min_tokens: Some(tokens), .. }) = fitted.completeness {
        return Some(("raise_budget", format!("The answer was cut: repeat the call with max_tokens {tokens}.")));
    }
    // With the whole page at hand, there is nothing more to look for.
    let is_whole_answer = fitted.completeness == Some(Completeness::COMPLETE);
    let (action, reason) = if fitted.completeness == Some(Completeness::FILTERED) {
        ("widen_selection", "The answer lies outside the selected sections: read the whole page.")
    } else if fitted.focus.as_ref().is_some_and(|focus| focus.status == FocusStatus::Miss) && !is_whole_answer {
        ("list_sections", "Nothing matched. Try other words; toc lists the sections.")
    } else if fitted.completeness == Some(Completeness::UNKNOWN) {
        ("read_sections", "If the answer is not here, give the first omitted.sections as content_selectors.")
    } else if fitted.sidecar_truncated {
        ("raise_budget", "A sidecar was cut: raise max_tokens.")
    } else if fitted.compile.truncated {
        ("raise_budget", "Less relevant text was cut: raise max_tokens if you need it.")
    } else {
        return None;
    };
    Some((action, reason.into()))
}

impl Data for Fitted {
    const NAME: &'static str = "Fitted";
    const FIELDS: &'static [&'static str] = fields_before("contentHash");

    fn reply(self) -> Object {
        let mut more = Object::from_iter([("compile".to_owned(), json!(self.compile))]);
        more.extend(object(self.sidecars));
        let markdown = if self.is_withheld { None } else { Some(self.markdown) };
        self.document.reply_with(markdown, more)
    }

    fn summary(&self) -> String {
        format!("{} blocks, {} tokens", self.blocks.len(), self.compile.tokens)
    }

    fn bytes(&self) -> usize {
        self.document.bytes() + 2 * self.markdown.len()
    }
}
