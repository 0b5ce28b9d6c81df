//! Where to go on reading. A cursor holds all that it needs, so it works in any process.

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};

use doc::outline::short_hash;

use crate::Selection;

const VERSION: &str = "c1";

/// A byte of a block's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub block: usize,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// A hash of all the selected blocks.
    page: u32,
    /// The last block delivered: its place among the selected, and a hash of what was delivered of it.
    index: u32,
    block: u32,
    /// A hash of the block before that, which tells repeated blocks apart.
    previous: u32,
    /// How much of the block was delivered; 0 for all.
    offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CursorError {
    #[error("is not the nextCursor of an earlier reply")]
    Malformed,
    #[error("The page has changed, and the last block delivered is no longer on it")]
    Stale,
}

impl Cursor {
    pub(super) fn new(selection: &Selection, next: Position) -> Self {
        let (page, hashes) = hashes(selection);
        let delivered = selection.indexes().take_while(|&block| block < next.block).count();
        let index = if next.offset == 0 { delivered.saturating_sub(1) } else { delivered };
        let block = delivered_hash(selection, next.block, next.offset).unwrap_or(hashes[index + 1]);
        Self { page, index: index as u32, block, previous: hashes[index], offset: next.offset as u32 }
    }

    /// Where reading goes on, and whether the page has changed.
    pub(super) fn locate(self, selection: &Selection) -> Result<(Position, bool), CursorError> {
        let (page, hashes) = hashes(selection);
        let offset = self.offset as usize;
        let hash = |at: usize, block| {
            if offset == 0 { Some(hashes[at + 1]) } else { delivered_hash(selection, block, offset) }
        };
        // Of equal blocks, one that follows the right block is best, and then the nearest to where it was.
        let (_, block) = (selection.indexes().enumerate())
            .filter(|&(at, block)| hash(at, block) == Some(self.block))
            .min_by_key(|&(at, _)| (hashes[at] != self.previous, at.abs_diff(self.index as usize)))
            .ok_or(CursorError::Stale)?;
        let has_rest = (1..selection.page.blocks[block].text.len()).contains(&offset);
        let next = if has_rest { Position { block, offset } } else { Position { block: block + 1, offset: 0 } };
        Ok((next, page != self.page))
    }
}

/// Of a split block only the delivered start counts, so that a table or log may grow while it is read.
fn delivered_hash(selection: &Selection, block: usize, offset: usize) -> Option<u32> {
    let start = selection.page.blocks[block].text.get(..offset).filter(|start| !start.is_empty())?;
    Some(short_hash(start.as_bytes()))
}

/// The hash of all the selected blocks; and that of each, after a zero that stands before the first.
fn hashes(selection: &Selection) -> (u32, Vec<u32>) {
    let hashes: Vec<_> = [0].into_iter().chain(selection.indexes().map(|index| selection.page.hash(index))).collect();
    (short_hash(&hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect::<Vec<_>>()), hashes)
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let words = [self.page, self.block, self.previous, self.index, self.offset].map(u32::to_le_bytes);
        write!(formatter, "{VERSION}{}", BASE64.encode(words.as_flattened()))
    }
}

impl FromStr for Cursor {
    type Err = CursorError;

    fn from_str(text: &str) -> Result<Self, CursorError> {
        let bytes = text.trim().strip_prefix(VERSION).and_then(|rest| BASE64.decode(rest).ok()).unwrap_or_default();
        let (words, []) = bytes.as_chunks() else { return Err(CursorError::Malformed) };
        let words: [[u8; 4]; 5] = words.try_into().map_err(|_| CursorError::Malformed)?;
        let [page, block, previous, index, offset] = words.map(u32::from_le_bytes);
        Ok(Self { page, index, block, previous, offset })
    }
}
