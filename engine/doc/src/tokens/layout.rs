//! What the build script and the counter agree on.
//!
//! `entries` holds each token as a length byte and its bytes, in rank order, so an offset into it serves as a rank.
//! `pairs` gives the offsets of two-byte tokens directly; `slots` is an open-addressed table of all the others.

pub const SLOTS: usize = 1 << 19;
pub const ABSENT: u32 = u32::MAX;
/// A slot's low bits are an offset. The rest are a tag from the hash, which rules out most other tokens unread.
pub const OFFSET_MASK: u32 = (1 << 21) - 1;
pub const MAX_TOKEN_BYTES: usize = 128;

pub const CLASS_PAGE: usize = 256;
pub const OPENS_WORD: u8 = 1;
pub const CLOSES_WORD: u8 = 2;
pub const LEADS_WORD: u8 = 4;
pub const NUMBER: u8 = 8;
pub const SYMBOL: u8 = 16;
pub const SPACE: u8 = 32;

pub fn pair_index(first: u8, second: u8) -> usize {
    usize::from(first) << 8 | usize::from(second)
}

/// Hashes the two ends and the length, the same on every platform. `bytes` is not empty.
#[inline]
pub fn slot_and_tag(bytes: &[u8]) -> (usize, u32) {
    let (head, tail) = if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from_le_bytes(*head), u64::from_le_bytes(*tail))
    } else if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u32::from_le_bytes(*head).into(), u32::from_le_bytes(*tail).into())
    } else {
        (pair_index(bytes[0], bytes[bytes.len() / 2]) as u64, bytes[bytes.len() - 1].into())
    };
    let product = u128::from(head ^ 0x243f_6a88_85a3_08d3)
        * u128::from((tail ^ 0x1319_8a2e_0370_7344).wrapping_add((bytes.len() as u64) << 40));
    let hash = (product >> 64) as u64 ^ product as u64;
    ((hash >> 32) as usize % SLOTS, hash as u32 & !OFFSET_MASK)
}
