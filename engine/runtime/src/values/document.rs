//! `Document`: one page's blocks as plain data, without its DOM or body.
//!
//! Its blocks change only through the methods here, each of which records its step. So a receipt always signs every
//! step that made the Markdown less than the page, and an unrecorded cut does not compile.

use std::{collections::HashMap, sync::Arc};

use doc::{Block, Content, Feed, Link, Meta, markdown_of};
use fit::{Scores, Selection};
use flow::{Data, Json, Need, Object, object};
use serde_json::json;
use url::Url;

use super::scored::Scored;
use crate::reply::Notes;

/// Where a page came from, and how.
#[derive(Clone, Debug)]
pub struct Origin {
    /// As the caller wrote it.
    pub requested: String,
    pub url: Url,
    pub final_url: Url,
    pub backend: String,
}

impl Origin {
    /// The `url` field of a reply.
    pub fn urls(&self) -> Json {
        json!({ "url": self.requested, "finalUrl": self.final_url })
    }
}

/// What only the DOM knows. Each is filled in only if some node of the call has declared its [`Need`].
#[derive(Clone, Default)]
pub struct Extras {
    /// Every link of the page, navigation included.
    pub links: Vec<Link>,
    /// A CSS selector for each [`Block::element`].
    pub selectors: HashMap<u32, String>,
    /// All text of the page, whether or not it is content, or shown.
    pub all_text: String,
}

impl Extras {
    pub const LINKS: &str = "links";
    pub const SELECTORS: &str = "selectors";
    pub const ALL_TEXT: &str = "all_text";

    pub const fn always(extra: &'static str) -> Need {
        Need { extra, with: None }
    }

    pub const fn with(extra: &'static str, setting: &'static str) -> Need {
        Need { extra, with: Some(setting) }
    }

    fn bytes(&self) -> usize {
        let links = self.links.iter().map(|link| size_of::<Link>() + link.url.as_str().len() + link.text.len());
        links.sum::<usize>() + self.selectors.values().map(String::len).sum::<usize>() + self.all_text.len()
    }
}

/// One page's blocks, or what is left of them.
#[derive(Clone)]
pub struct Document {
    origin: Origin,
    title: String,
    meta: Meta,
    feed: Option<Feed>,
    pub(super) selection: Selection,
    /// Signed as `options`. Where transcode has an argument for a step, it goes by that name and value, so that it can
    /// be replayed.
    pub(super) steps: Object,
    pub(super) scored: Option<Scored>,
    extras: Arc<Extras>,
    /// When the page was fetched, if that was before this call.
    pub(super) fetched: Option<jiff::Timestamp>,
    pub notes: Notes,
}

impl Document {
    /// `steps` says how the content was chosen, if not in the usual way.
    pub fn new(origin: Origin, content: Content, steps: Object, notes: Notes) -> Self {
        let Content { title, meta, blocks, feed } = content;
        let selection = Selection::new(blocks);
        Self { origin, title, meta, feed, selection, steps, scored: None, extras: Arc::default(), fetched: None, notes }
    }

    pub fn with_extras(self, extras: Extras) -> Self {
        Self { extras: Arc::new(extras), ..self }
    }

    /// For a page that was stored: its receipt then has this time.
    pub fn fetched_at(self, time: jiff::Timestamp) -> Self {
        Self { fetched: Some(time), ..self }
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    pub fn feed(&self) -> Option<&Feed> {
        self.feed.as_ref()
    }

    /// Those that are left.
    pub fn blocks(&self) -> &[Block] {
        &self.selection
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    pub fn steps(&self) -> &Object {
        &self.steps
    }

    pub fn extras(&self) -> &Extras {
        &self.extras
    }

    /// Keeps the blocks that `keep` picks, given their place among those that are left.
    pub fn keep(&mut self, operator: &str, settings: Object, keep: impl FnMut(usize, &Block) -> bool) {
        self.selection.retain(keep);
        self.record(operator, settings);
    }

    /// Keeps the section that a decoded URL fragment leads to. An unknown one keeps everything.
    pub fn keep_fragment(&mut self, fragment: &str) {
        if self.selection.select_fragment(fragment) {
            self.steps.insert("fragment".into(), fragment.into());
        }
    }

    /// Keeps the sections with these heading texts or anchors, and gives the selectors that matched nothing.
    pub fn keep_sections<'a>(&mut self, selectors: &'a [String]) -> Vec<&'a str> {
        self.steps.insert("content_selectors".into(), selectors.into());
        self.selection.select_sections(selectors)
    }

    /// Drops the blocks that `is_duplicate` picks, but for headings that are still needed. Gives how many went.
    pub fn drop_duplicates(&mut self, operator: &str, is_duplicate: impl Fn(usize) -> bool) -> usize {
        let dropped = self.selection.drop_duplicates(is_duplicate);
        if dropped > 0 {
            self.record(operator, object(json!({ "blocks": dropped })));
        }
        dropped
    }

    /// Keeps the blocks that score well, at most `limit` of all documents, and gives each document's best score.
    pub fn keep_relevant(
        documents: Vec<&mut Self>,
        scores: &Scores,
        limit: Option<usize>,
        operator: &str,
        settings: &Object,
    ) -> Vec<f32> {
        let mut selections: Vec<_> = documents.iter().map(|document| document.selection.clone()).collect();
        let best = fit::keep_relevant(&mut selections, scores, limit);
        for (document, selection) in documents.into_iter().zip(selections) {
            document.selection = selection;
            document.record(operator, settings.clone());
            document.record_models(Some(scores));
        }
        best
    }

    /// Replaces each link and image by its text.
    pub fn compact_links(&mut self) {
        self.selection.rewrite(doc::links::without_targets);
        self.scored = None;
        self.steps.insert("compact_links".into(), true.into());
    }

    /// Makes several blocks of each that has more than `max_tokens`.
    pub fn split_blocks(&mut self, max_tokens: usize) {
        if self.selection.split_blocks(max_tokens) {
            self.scored = None;
            self.steps.insert("max_block_tokens".into(), max_tokens.into());
        }
    }

    /// Takes over what was worked out for an earlier selection, if that was of the same blocks.
    pub fn reuse(&mut self, earlier: &Selection) {
        self.selection.reuse(earlier);
    }

    /// Records a step that transcode has no argument for. They are listed in order, as one operator may run twice.
    pub fn record(&mut self, operator: &str, settings: Object) {
        if let Json::Array(steps) = self.steps.entry("steps").or_insert_with(|| json!([])) {
            steps.push(json!({ operator: settings }));
        }
    }

    pub(super) fn reply_with(self, markdown: Option<String>, more: Object) -> Object {
        let mut reply = Object::new();
        reply.insert("url".into(), self.origin.urls());
        reply.insert("title".into(), self.title.into());
        if let Some(markdown) = markdown {
            reply.insert("markdown".into(), markdown.into());
        }
        reply.insert("backend".into(), self.origin.backend.into());
        if self.meta != Meta::default() {
            reply.insert("meta".into(), json!(self.meta));
        }
        reply.extend(more);
        self.notes.add_to(&mut reply);
        reply
    }
}

/// The fields of a read's reply. Each stage has those of the stage before it, and adds its own.
pub(super) const READ_FIELDS: &[&str] = &[
    "url",
    "title",
    "markdown",
    "backend",
    "meta",
    "recovery",
    "more",
    "moreOmitted",
    "llmsTxt",
    "playbookId",
    "duplicateBlocks",
    "sharedWith",
    // Fitted
    "compile",
    "focus",
    "focusMatched",
    "completeness",
    "nextCursor",
    "blocks",
    "tables",
    "feed",
    "chunks",
    "toc",
    // Hashed
    "contentHash",
    "materializationKey",
    // Signed
    "receipt",
    "unchanged",
    "diff",
    "deltaOnly",
    "translatedMarkdown",
];

/// Those of [`READ_FIELDS`] that come before the first of the next stage.
pub(super) const fn fields_before(next: &str) -> &'static [&'static str] {
    let mut count = 0;
    while !READ_FIELDS[count].eq_ignore_ascii_case(next) {
        count += 1;
    }
    READ_FIELDS.split_at(count).0
}

impl Data for Document {
    const NAME: &'static str = "Document";
    const FIELDS: &'static [&'static str] = fields_before("compile");

    fn reply(self) -> Object {
        let markdown = markdown_of(self.blocks());
        self.reply_with(Some(markdown), Object::new())
    }

    fn summary(&self) -> String {
        format!("of {} blocks", self.blocks().len())
    }

    fn bytes(&self) -> usize {
        self.selection.bytes() + self.extras.bytes()
    }
}
