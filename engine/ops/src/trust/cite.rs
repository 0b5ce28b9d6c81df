//! A signed page's blocks as citations, which verify without the page.

use doc::{Block, tokens};
use fit::rank;
use flow::{Object, object};
use runtime::{DEFAULT_BUDGET, Signed};
use serde_json::json;
use trust::merkle::Tree;

/// The length of what stands for a block that is too long to quote.
const MAX_EXCERPT_CHARS: usize = 300;

pub struct Source<'a> {
    pub blocks: &'a [Block],
    tree: Tree,
}

impl<'a> Source<'a> {
    pub fn new(signed: &'a Signed) -> Self {
        Self { blocks: signed.fitted().blocks(), tree: Tree::new(&signed.fingerprint().leaves) }
    }

    pub fn citation(&self, index: usize) -> Object {
        object(json!({ "blockIndex": index, "text": self.blocks[index].text, "proof": self.tree.proof(index) }))
    }
}

/// Quotes whole blocks, as a proof needs them, for as long as one reply has room.
#[derive(Default)]
pub struct Quoter<'a> {
    /// Quoted so far. Their tokens are counted only once their bytes could pass the budget.
    uncounted: Vec<&'a str>,
    /// Tokens, and the bytes of the uncounted.
    spent: usize,
    pub has_shortened: bool,
}

impl<'a> Quoter<'a> {
    /// `{blockIndex, text, proof}`; without room, `excerpt` in place of `text`: the sentence nearest to the claim.
    pub fn cite(&mut self, source: &Source<'a>, index: usize, claim: &str) -> Object {
        let block = &source.blocks[index];
        let (name, text) = if self.makes_room_for(&block.text) {
            ("text", block.text.clone())
        } else {
            self.has_shortened = true;
            ("excerpt", excerpt(block, claim))
        };
        object(json!({ "blockIndex": index, name: text, "proof": source.tree.proof(index) }))
    }

    fn makes_room_for(&mut self, text: &'a str) -> bool {
        if self.spent + text.len() <= DEFAULT_BUDGET {
            self.spent += text.len();
            self.uncounted.push(text);
            return true;
        }
        // A text has no more tokens than bytes, so counting them gives room back.
        for quoted in self.uncounted.drain(..) {
            self.spent -= quoted.len().saturating_sub(tokens::count(quoted));
        }
        let total = self.spent + tokens::count(text);
        if total > DEFAULT_BUDGET {
            return false;
        }
        self.spent = total;
        true
    }
}

fn excerpt(block: &Block, claim: &str) -> String {
    let visible = block.visible_text();
    let sentences: Vec<_> = visible.lines().flat_map(doc::text::sentences).collect();
    let best =
        rank::best_first(&rank::texts(claim, &sentences)).first().map_or(visible.as_str(), |&best| sentences[best]);
    best.trim().chars().take(MAX_EXCERPT_CHARS).collect()
}
