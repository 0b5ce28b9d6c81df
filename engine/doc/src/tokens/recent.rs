//! The counts of pieces that were met lately.
//!
//! The vocabulary's tables are too large for a core's cache, and merging a word that is not in them takes a dozen
//! look-ups. Most pieces of a page are repeats, so a small table answers for them in one.

use std::cell::RefCell;

use super::merge::Merger;

/// 512 KiB of entries.
const SLOT_BITS: u32 = 15;
/// An entry is a piece's bytes, then its length, and in the highest byte its count.
const MAX_PIECE_BYTES: usize = 14;
const COUNT_SHIFT: u32 = 120;
/// 2^64 over the golden ratio, as in Fibonacci hashing.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

pub struct Counter {
    merger: Merger,
    entries: Vec<u128>,
}

impl Counter {
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local! {
            static COUNTER: RefCell<Counter> =
                RefCell::new(Counter { merger: Merger::default(), entries: vec![0; 1 << SLOT_BITS] });
        }
        COUNTER.with_borrow_mut(work)
    }

    /// The tokens of the piece that is the first `length` bytes of `rest`.
    #[inline]
    pub fn count(&mut self, rest: &[u8], length: usize) -> usize {
        if length == 1 {
            return 1;
        }
        // One wide read and a mask are quicker than a copy of some length.
        let (Some(&start), ..=MAX_PIECE_BYTES) = (rest.first_chunk(), length) else {
            return self.merger.count(&rest[..length]);
        };
        let bytes = u128::from_le_bytes(start) & ((1 << (8 * length)) - 1);
        let key = bytes | (length as u128) << (8 * MAX_PIECE_BYTES);
        let hash = (key as u64 ^ (key >> 64) as u64).wrapping_mul(MULTIPLIER);
        let entry = &mut self.entries[(hash >> (64 - SLOT_BITS)) as usize];
        if *entry & ((1 << COUNT_SHIFT) - 1) != key {
            *entry = key | (self.merger.count(&rest[..length]) as u128) << COUNT_SHIFT;
        }
        (*entry >> COUNT_SHIFT) as usize
    }
}
