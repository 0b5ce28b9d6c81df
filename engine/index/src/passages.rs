//! Cuts a page into the passages that are searched.

use std::ops::Range;

use doc::{Block, BlockKind, Unit, UnitKind, outline::Outline, text::shortened};
use fit::{owns_blocks, rank::Language};
use sha2::{Digest, Sha256};

use crate::{
    role::Role,
    terms::{Analyser, Field, Term},
};

/// Sentences, rows or lines are joined up to this size: about 90 tokens.
const MAX_JOINED_BYTES: usize = 400;
/// Of the headings above a passage, the first and this many of the nearest say what it is about.
const NEAREST_HEADINGS: usize = 2;
const MAX_HEADING_CHARS: usize = 60;

pub(crate) struct Passage {
    pub block: usize,
    /// Of the block's Markdown.
    pub bytes: Range<usize>,
    pub role: Role,
    /// Whether it gets a vector. Headings, signatures and code are found by their words, or through the prose beside them.
    pub is_prose: bool,
    /// Outermost first, a line each.
    pub headings: String,
    pub text: String,
    pub text_hash: i64,
    pub hash: i64,
    pub terms: Vec<Term>,
    /// What the table `words` holds for it.
    pub tokens: String,
}

pub(crate) fn passages(page: &Outline, role: Role, language: Language) -> Vec<Passage> {
    let mut analyser = Analyser::new(language);
    let title = |index: usize| owns_blocks(page, index).then(|| shortened(&page.title(index), MAX_HEADING_CHARS));
    let titles: Vec<_> = (0..page.blocks.len()).map(title).collect();

    let mut passages = Vec::new();
    for (index, block) in page.blocks.iter().enumerate() {
        let mut above: Vec<_> = page.ancestors(index).filter_map(|owner| titles[owner].as_deref()).collect();
        let heading_terms = analyser.terms(titles[index].as_deref().or(above.first().copied()));
        if above.len() > NEAREST_HEADINGS {
            above.drain(NEAREST_HEADINGS..above.len() - 1);
        }
        above.reverse();
        let headings = above.join("\n");
        let role = role.of_block(block);
        for Unit { bytes, text, .. } in joined_units(block) {
            let terms = analyser.terms([headings.as_str(), &text]);
            let field = if role.is_embedded() { Field::Entry } else { Field::Aside };
            let mut tokens = String::new();
            field.push_tokens(&terms, &mut tokens);
            if role.is_embedded() {
                Field::Heading.push_tokens(&heading_terms, &mut tokens);
            }
            let text_hash = hash(&text);
            passages.push(Passage {
                block: index,
                bytes,
                role,
                is_prose: role.is_embedded() && !owns_blocks(page, index) && block.kind != BlockKind::Code,
                headings: headings.clone(),
                text,
                text_hash,
                hash: text_hash ^ hash(&headings),
                terms,
                tokens,
            });
        }
    }
    passages
}

/// Unlike on a single page, rows and items are joined too: each passage costs a vector.
fn joined_units(block: &Block) -> Vec<Unit> {
    let mut joined: Vec<Unit> = Vec::new();
    for unit in block.units() {
        match joined.last_mut() {
            Some(last) if last.text.len() + unit.text.len() < MAX_JOINED_BYTES => {
                last.text.push(if unit.kind == UnitKind::Sentence { ' ' } else { '\n' });
                last.text.push_str(&unit.text);
                last.bytes.end = unit.bytes.end;
            }
            _ => joined.push(unit),
        }
    }
    joined
}

fn hash(text: &str) -> i64 {
    i64::from_le_bytes(Sha256::digest(text).as_chunks().0[0])
}
