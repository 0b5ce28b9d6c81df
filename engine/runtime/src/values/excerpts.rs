//! Several documents fitted to one budget.

use doc::{Block, markdown_of, tokens};
use fit::{Excerpt, MAX_BUDGET, MIN_BUDGET, Scores};
use flow::{List, object};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Document, Fitted, Origin};
use crate::reply::bound::{Allowance, escaped_tokens_at_most};

/// What an item of a digest takes beside its URL, title and excerpt: its hash, receipt id, counts and focus.
const ITEM_TOKENS: usize = 100;
/// What a digest takes beside its items.
const DIGEST_TOKENS: usize = 150;
/// Hashes and digits have about this many bytes to a token, and words a few more.
const ENVELOPE_BYTES_PER_TOKEN: usize = 4;
/// Of a digest that only counts the pages that give nothing, how many that failed are listed.
pub const MAX_FAILURES_LISTED: usize = 3;
/// An item's title is shortened to this.
pub const MAX_TITLE_CHARS: usize = 120;

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct ShareSettings {
    /// The hard cap on all excerpts together. Without it, the caller's usual budget holds.
    #[schemars(range(min = MIN_BUDGET, max = MAX_BUDGET))]
    pub max_tokens: Option<usize>,
    /// The hard cap on each excerpt.
    #[schemars(range(min = MIN_BUDGET, max = MAX_BUDGET))]
    pub per_url_max_tokens: Option<usize>,
    /// What to spend the budget on. Without it, the documents take turns from the top.
    pub focus_query: Option<String>,
    /// Drop what is unrelated to the query even if it fits.
    pub fit_markdown: bool,
    /// Leave room for the `combined` text of a digest.
    pub include_combined: bool,
    /// Leave a document's excerpt empty if nothing of it is chosen, instead of keeping its title.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_contributing: bool,
    /// What an item of the reply takes beside its URL, title and excerpt, if it is not a digest's.
    #[serde(skip)]
    pub item_tokens: Option<usize>,
}

impl Fitted {
    /// `scores` are those of the documents that were read, in their order.
    pub fn share(
        documents: List<Document>,
        operator: &str,
        mut settings: ShareSettings,
        scores: Option<&Scores>,
        allowance: Option<Allowance>,
    ) -> List<Self> {
        let envelope = Envelope::new(&documents, &settings, allowance);
        let excerpts = loop {
            let excerpts = share_once(&documents, &settings, scores, &envelope);
            match envelope.lower_cap(&excerpts, settings.include_combined) {
                Some(cap) if Some(cap) != settings.max_tokens => settings.max_tokens = Some(cap),
                _ => break excerpts,
            }
        };
        let mut excerpts = excerpts.into_iter();
        documents.map(|mut document| {
            let Excerpt { blocks, compile, focus, has_query_words } =
                excerpts.next().expect("each document has an excerpt");
            document.notes.set("focusMatched", has_query_words);
            document.notes.set("focus", focus);
            if compile.omitted.is_some() {
                document.record(operator, object(&settings));
                document.record_models(scores);
            }
            Self::of(document, blocks, compile)
        })
    }
}

fn share_once(
    documents: &List<Document>,
    settings: &ShareSettings,
    scores: Option<&Scores>,
    envelope: &Envelope,
) -> Vec<Excerpt> {
    let extra = |excerpts: &[Vec<Block>]| {
        let mut combined = String::new();
        if settings.include_combined {
            let origins = documents.values().map(Document::origin);
            combined = combine(origins.zip(excerpts.iter().map(|blocks| markdown_of(blocks))));
        }
        tokens::count(&combined) + envelope.excess(excerpts, &combined)
    };
    let request = fit::Share {
        cap: settings.max_tokens,
        cap_each: settings.per_url_max_tokens,
        focus: scores,
        filter: settings.fit_markdown,
        keep_titles: !settings.only_contributing,
        extra: Some(&extra),
    };
    fit::share(&documents.values().map(Document::selection).collect::<Vec<_>>(), &request)
}

/// The excerpts that have text, each under its address.
pub fn combine<'a>(excerpts: impl Iterator<Item = (&'a Origin, impl AsRef<str>)>) -> String {
    let filled = excerpts.filter(|(_, excerpt)| !excerpt.as_ref().is_empty());
    let parts = filled.map(|(origin, excerpt)| format!("Source: <{}>\n\n{}", origin.url, excerpt.as_ref()));
    parts.collect::<Vec<_>>().join("\n\n---\n\n")
}

/// What a digest will cost beside its excerpts. What the allowance has no room for comes out of the budget.
struct Envelope {
    allowance: Option<Allowance>,
    /// What is spent whichever pages contribute.
    fixed_tokens: usize,
    /// What each page adds if it contributes.
    item_tokens: Vec<usize>,
}

impl Envelope {
    fn new(documents: &List<Document>, settings: &ShareSettings, allowance: Option<Allowance>) -> Self {
        if allowance.is_none() {
            return Self { allowance, fixed_tokens: 0, item_tokens: Vec::new() };
        }
        let item = |document: &Document| {
            let title = doc::text::shortened(document.title(), MAX_TITLE_CHARS);
            let more = document.notes.get("more").map_or(0, tokens::count_json);
            settings.item_tokens.unwrap_or(ITEM_TOKENS)
                + more
                + tokens::count_json(&[&document.origin().requested, &title])
        };
        let listed_failures = if settings.only_contributing { MAX_FAILURES_LISTED } else { usize::MAX };
        let failures = documents.failures().take(listed_failures);
        let mut fixed_tokens = DIGEST_TOKENS;
        fixed_tokens += failures.map(|it| tokens::count_json(&(it.summary(), it.fields.get("url")))).sum::<usize>();
        let mut item_tokens: Vec<_> = documents.values().map(item).collect();
        if !settings.only_contributing {
            fixed_tokens += item_tokens.drain(..).sum::<usize>();
        }
        Self { allowance, fixed_tokens, item_tokens }
    }

    fn tokens<'a>(&self, excerpts: impl Iterator<Item = &'a Vec<Block>>) -> usize {
        let contributing = self.item_tokens.iter().zip(excerpts).filter(|(_, blocks)| !blocks.is_empty());
        self.fixed_tokens + contributing.map(|(tokens, _)| tokens).sum::<usize>()
    }

    fn excess(&self, excerpts: &[Vec<Block>], combined: &str) -> usize {
        let Some(allowance) = self.allowance else { return 0 };
        let texts = excerpts.iter().flatten().map(|block| block.text.as_str()).chain([combined]);
        let escapes: usize = texts.map(|text| escaped_tokens_at_most(text, 0)).sum();
        // If the items alone are too many, the excerpts keep half of the budget, and the reply's bound cuts the list.
        let fixed_excess = (self.fixed_tokens + allowance.budget).saturating_sub(allowance.tokens());
        let forgiven = fixed_excess.saturating_sub(allowance.budget / 2);
        (self.tokens(excerpts.iter()) + escapes + allowance.budget).saturating_sub(allowance.tokens() + forgiven)
    }

    /// A smaller cap, if the reply would have more bytes than hosts show.
    fn lower_cap(&self, excerpts: &[Excerpt], is_combined: bool) -> Option<usize> {
        let envelope_bytes = self.tokens(excerpts.iter().map(|excerpt| &excerpt.blocks)) * ENVELOPE_BYTES_PER_TOKEN;
        let room = self.allowance?.bytes?.saturating_sub(envelope_bytes);
        let copies = if is_combined { 2 } else { 1 };
        let json_bytes = |excerpt: &Excerpt| serde_json::json!(markdown_of(&excerpt.blocks)).to_string().len();
        let sent = copies * excerpts.iter().map(json_bytes).sum::<usize>();
        let spent = copies * excerpts.iter().map(|excerpt| excerpt.compile.tokens).sum::<usize>();
        (sent > room).then(|| (spent * room / sent * 97 / 100).max(MIN_BUDGET))
    }
}
