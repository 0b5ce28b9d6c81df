//! A candidate reply, and its exact cost.

use std::borrow::Cow;

use super::{Reason, cursor::Place};
use crate::sidecar::Mirrors;
use doc::{
    Block, BlockKind,
    outline::Outline,
    tokens::{Size, count_joined},
};

/// A block of a reply: one of the page's, a part of one, or a SNIP.
#[derive(Clone)]
pub(crate) struct Piece<'a> {
    pub block: Cow<'a, Block>,
    pub size: Size,
    /// The page's block that it shows, or stands in for.
    pub origin: usize,
}

impl<'a> Piece<'a> {
    pub fn whole(page: &'a Outline, origin: usize) -> Self {
        Self { block: Cow::Borrowed(&page.blocks[origin]), size: page.size(origin), origin }
    }

    pub fn part(block: Block, origin: usize) -> Self {
        Self { size: Size::of(&block.text), block: Cow::Owned(block), origin }
    }

    /// `why` is never page text, which could close the comment.
    pub fn snip(why: &str, origin: usize) -> Self {
        Self::part(Block::new(BlockKind::Snip, format!("<!-- SNIP {why} -->")), origin)
    }

    pub fn is_snip(&self) -> bool {
        self.block.kind == BlockKind::Snip
    }
}

pub fn markdown_tokens(pieces: &[Piece]) -> usize {
    count_joined(pieces.iter().map(|piece| (piece.block.text.as_str(), piece.size)))
}

pub fn blocks_of(pieces: Vec<Piece>) -> Vec<Block> {
    pieces.into_iter().map(|piece| piece.block.into_owned()).collect()
}

/// All or part of a block that the reply lacks.
pub struct Loss {
    pub block: usize,
    pub reason: Reason,
    pub tokens: usize,
}

impl Loss {
    pub fn whole(page: &Outline, block: usize, reason: Reason) -> Self {
        Self { block, reason, tokens: page.size(block).followed }
    }
}

#[derive(Default)]
pub struct Draft<'a> {
    pub pieces: Vec<Piece<'a>>,
    pub losses: Vec<Loss>,
    /// Where the next page starts.
    pub next: Option<Place>,
    /// Whether the budget cut into the answer to a focus query.
    pub answer_truncated: bool,
}

impl Draft<'_> {
    /// Whether the budget left no room for any of the page.
    pub fn is_starved(&self) -> bool {
        self.pieces.iter().all(Piece::is_snip) && self.losses.iter().any(|loss| loss.reason == Reason::Budget)
    }
}

/// Weighs pieces, with the sidecars that repeat them, against a cap.
pub struct Meter<'a> {
    pub mirrors: Option<&'a Mirrors<'a>>,
    pub cap: usize,
}

impl Meter<'_> {
    pub fn cost(&self, pieces: &[Piece]) -> usize {
        markdown_tokens(pieces) + self.mirrors.map_or(0, |mirrors| mirrors.tokens(pieces))
    }

    pub fn fits(&self, pieces: &[Piece]) -> bool {
        markdown_tokens(pieces) <= self.cap && (self.mirrors.is_none() || self.cost(pieces) <= self.cap)
    }

    /// How many SNIPs are worth their room even if text must make way: a twentieth of the cap, or one up to a tenth.
    pub fn affordable_snips(&self) -> usize {
        let snips = self.cap / self.cost(&[Piece::snip(Reason::Budget.as_str(), 0)]);
        (snips / 20).max(usize::from(snips >= 10))
    }
}
