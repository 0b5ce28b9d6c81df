//! The values of the read path: `Document`, then `Fitted`, `Hashed` and `Signed`. Each stage wraps the one before,
//! and only the operator of a stage makes one, so a signature always covers exactly the Markdown of its reply.

use std::{collections::BTreeMap, sync::Arc};

use doc::{Content, Meta};
use fit::{Compile, Selection, sidecar::Sidecars};
use flow::{Data, Decision, Json, Object, object};
use formats::Page;
use serde_json::json;
use trust::{Fingerprint, Hash, Receipt};
use url::Url;

use crate::read::Body;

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

/// What operators add to a reply beside its content. None of it is signed.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub fields: Object,
    pub warnings: Vec<&'static str>,
    pub decisions: Vec<Decision>,
}

impl Notes {
    /// Takes over the warnings and decisions of one of several sources, each once.
    pub fn absorb(&mut self, source: &Self) {
        for warning in &source.warnings {
            self.warnings.extend((!self.warnings.contains(warning)).then_some(warning));
        }
        for decision in &source.decisions {
            self.decisions.extend((!self.decisions.contains(decision)).then(|| decision.clone()));
        }
    }

    pub fn add_to(self, reply: &mut Object) {
        reply.extend(self.fields);
        reply.extend(object(json!({
            "warnings": Some(self.warnings).filter(|warnings| !warnings.is_empty()),
            "agentMeta": (!self.decisions.is_empty()).then(|| json!({ "decisions": self.decisions })),
        })));
    }
}

/// One page's blocks, or what is left of them.
#[derive(Clone)]
pub struct Document {
    pub origin: Origin,
    pub body: Body,
    pub page: Arc<Page>,
    pub content: Content,
    /// Every step that made the blocks less than the page, signed as `options`. Where transcode has an argument for
    /// the step, it goes by that name and value, so that it can be replayed.
    pub steps: Object,
    pub notes: Notes,
    /// The blocks with those that were cut from them, as of the last [`Self::select`].
    selection: Option<Selection>,
}

impl Document {
    pub fn new(origin: Origin, body: Body, page: Arc<Page>, content: Content, notes: Notes) -> Self {
        Self { origin, body, page, content, steps: Object::new(), notes, selection: None }
    }

    /// Moves the blocks out, with the memory of what was cut if no other operator has changed them since.
    pub fn take_selection(&mut self) -> Selection {
        let blocks = std::mem::take(&mut self.content.blocks);
        self.selection.take().filter(|selection| selection[..] == blocks).unwrap_or_else(|| blocks.into())
    }

    /// Puts blocks back, so that `fit` can report what they lack.
    pub fn select(&mut self, selection: Selection) {
        self.content.blocks = selection.to_vec();
        self.selection = Some(selection);
    }

    /// Keeps the blocks that `keep` picks, so that the reply reports the others and the receipt signs the step.
    pub fn keep(&mut self, operator: &str, settings: Object, keep: impl FnMut(usize, &doc::Block) -> bool) {
        let mut selection = self.take_selection();
        selection.retain(keep);
        self.select(selection);
        self.record(operator, settings.into());
    }

    /// Records a step that transcode has no argument for. They are listed in order, as one operator may run twice.
    pub fn record(&mut self, operator: &str, settings: Json) {
        let steps = self.steps.entry("steps").or_insert_with(|| json!([]));
        steps.as_array_mut().expect("only this method sets `steps`").push(json!({ operator: settings }));
    }

    fn reply_with(self, markdown: Option<String>, more: Object) -> Object {
        let Content { title, meta, .. } = self.content;
        let mut reply = object(json!({ "url": self.origin.urls(), "title": title }));
        reply.extend(markdown.map(|markdown| ("markdown".into(), markdown.into())));
        reply.extend(object(
            json!({ "backend": self.origin.backend, "meta": Some(meta).filter(|meta| *meta != Meta::default()) }),
        ));
        reply.extend(more);
        self.notes.add_to(&mut reply);
        reply
    }
}

impl Data for Document {
    const NAME: &'static str = "Document";

    fn reply(self) -> Object {
        let markdown = doc::markdown_of(&self.content.blocks);
        self.reply_with(Some(markdown), Object::new())
    }

    fn summary(&self) -> String {
        format!("of {} blocks", self.content.blocks.len())
    }
}

/// A document within its budget. Its blocks no longer change.
#[derive(Clone)]
pub struct Fitted {
    pub document: Document,
    pub markdown: String,
    pub compile: Compile,
    pub sidecars: Sidecars,
    /// What was asked of the fit, whether or not it cut anything.
    pub request: Object,
    /// The caller has the Markdown already, or can rebuild it, so the reply leaves it out.
    pub withheld: bool,
}

impl Fitted {
    /// `document` holds the blocks that were kept.
    pub fn new(document: Document, compile: Compile) -> Self {
        let markdown = doc::markdown_of(&document.content.blocks);
        Self { document, markdown, compile, sidecars: Sidecars::default(), request: Object::new(), withheld: false }
    }
}

impl Data for Fitted {
    const NAME: &'static str = "Fitted";

    fn reply(self) -> Object {
        let more = object(json!({ "compile": self.compile })).into_iter().chain(object(self.sidecars)).collect();
        self.document.reply_with((!self.withheld).then_some(self.markdown), more)
    }

    fn summary(&self) -> String {
        format!("{} blocks, {} tokens", self.document.content.blocks.len(), self.compile.tokens)
    }
}

#[derive(Clone)]
pub struct Hashed {
    pub fitted: Fitted,
    pub fingerprint: Fingerprint,
}

impl Hashed {
    /// The receipt's `blockLeaves`, as far as they were asked for and the budget has room.
    pub fn block_leaves(&self) -> Option<Vec<Hash>> {
        let count = self.fitted.sidecars.leaves.len();
        (count > 0).then(|| self.fingerprint.leaves[..count].to_vec())
    }
}

impl Data for Hashed {
    const NAME: &'static str = "Hashed";

    fn reply(self) -> Object {
        let Document { origin, steps, .. } = &self.fitted.document;
        let mut asked: BTreeMap<_, _> = steps.iter().collect();
        asked.extend(&self.fitted.request);
        let shape = Hash::of(json!([crate::TOOLCHAIN, origin.url, origin.backend, asked]).to_string());
        let hashes =
            json!({ "contentHash": self.fingerprint.content, "materializationKey": hex::encode(&shape.0[..8]) });
        self.fitted.reply().into_iter().chain(object(hashes)).collect()
    }

    fn summary(&self) -> String {
        self.fingerprint.content.to_string()
    }
}

#[derive(Clone)]
pub struct Signed {
    pub hashed: Hashed,
    /// `None` when receipts are off, or there is no key to be had.
    pub receipt: Option<Receipt>,
}

impl Data for Signed {
    const NAME: &'static str = "Signed";

    fn reply(self) -> Object {
        self.hashed.reply().into_iter().chain(object(json!({ "receipt": self.receipt }))).collect()
    }
}
