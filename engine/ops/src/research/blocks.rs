//! What comes of several documents. No page ever said exactly this, so there is no way from here to `sign`.

use fit::{MAX_BUDGET, MIN_BUDGET};
use flow::{Call, Data, Decision, Json, List, Object, object};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    budget::{cut_to, usual_budget},
    document::{Document, Notes},
};

#[derive(Deserialize, JsonSchema)]
pub struct Cap {
    /// Where the list stops. Without it, the caller's usual budget holds.
    #[schemars(range(min = MIN_BUDGET, max = MAX_BUDGET))]
    max_tokens: Option<usize>,
}

/// Rows about some sources, as many as a budget allows.
#[derive(Clone)]
pub struct Rows {
    sources: Vec<Json>,
    rows: Vec<Json>,
    omitted: Option<usize>,
}

impl Rows {
    pub fn new(sources: &List<Document>, mut rows: Vec<Json>, cap: &Cap, call: &Call) -> Self {
        let source = |item: &flow::Item<Document>| match &item.outcome {
            Ok(document) => json!({ "url": document.origin.requested, "ok": true }),
            Err(failure) => json!({ "url": item.arguments.get("url"), "ok": false, "failure": failure.summary() }),
        };
        let omitted = cap.max_tokens.or(usual_budget(call)).and_then(|room| cut_to(&mut rows, room));
        Self { sources: sources.0.iter().map(source).collect(), omitted, rows }
    }

    fn reply_as(self, name: &str) -> Object {
        let mut reply = object(json!({ name: self.rows, "omitted": self.omitted, "sources": self.sources }));
        let decisions = self
            .omitted
            .map(|_| Decision::new("raise_budget", "The list stopped at its budget; `omitted` counts the rest."));
        Notes { decisions: decisions.into_iter().collect(), ..Notes::default() }.add_to(&mut reply);
        reply
    }
}

#[derive(Clone)]
pub struct Blocks(pub Rows);

impl Data for Blocks {
    const NAME: &'static str = "Blocks";

    fn reply(self) -> Object {
        self.0.reply_as("blocks")
    }

    fn summary(&self) -> String {
        self.0.rows.len().to_string()
    }
}

#[derive(Clone)]
pub struct Counts(pub Rows);

impl Data for Counts {
    const NAME: &'static str = "Counts";

    fn reply(self) -> Object {
        self.0.reply_as("counts")
    }
}

/// Each source's document, in its place; a failed source has no blocks.
pub fn blocks_of(sources: &List<Document>) -> impl Iterator<Item = &[doc::Block]> {
    sources.0.iter().map(|item| item.outcome.as_ref().map_or(&[][..], |document| &document.content.blocks))
}

/// Fails with the first failure, unless at least `least` sources were read.
pub fn require(sources: &List<Document>, least: usize) -> Result<(), flow::Failure> {
    let failure = sources.0.iter().find_map(|item| item.outcome.as_ref().err());
    failure.filter(|_| sources.values().count() < least).cloned().map_or(Ok(()), Err)
}
