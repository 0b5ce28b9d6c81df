//! The blocks of a reply, each with its tokens.

use std::borrow::Cow;

use doc::outline::Outline;
use doc::tokens::{Size, count_joined};
use doc::{Block, BlockKind};

/// A block of a reply: one of the page's, a part of one, or a SNIP.
#[derive(Clone)]
pub struct Piece<'a> {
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
