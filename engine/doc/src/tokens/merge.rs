//! Byte-pair merging of one piece.

use std::{ops::Range, rc::Rc};

use rustc_hash::FxHashMap;

use super::layout::*;

static ENTRIES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/entries"));
static SLOT_TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/slots"));
static PAIR_TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/pairs"));

/// Merging is quadratic, so a long piece is merged this many bytes at a time.
const WINDOW: usize = 96;
/// A long piece is often one character repeated, so its windows are remembered, up to this many.
const MAX_REMEMBERED_WINDOWS: usize = 1024;

/// Working space, reused from piece to piece.
#[derive(Default)]
pub struct Merger {
    /// Where each part starts, and where the last one ends.
    bounds: Vec<usize>,
    /// The rank of each part joined to the next.
    ranks: Vec<u32>,
}

impl Merger {
    #[inline]
    pub fn count(&mut self, piece: &[u8]) -> usize {
        if piece.len() == 1 || rank(piece) != ABSENT {
            1
        } else if piece.len() <= WINDOW {
            self.merge(piece).len() - 1
        } else {
            self.count_long(piece)
        }
    }

    /// A row of tokens is the encoding of its bytes exactly when each two neighbours, merged alone, stay as they are.
    /// So each window is merged by itself, and merged again from further back until that holds at its seam.
    fn count_long(&mut self, piece: &[u8]) -> usize {
        // Long pieces are mostly one character repeated, which gives the same few windows again and again.
        let mut known = FxHashMap::<&[u8], Rc<[u8]>>::default();
        let mut lengths_in = |range: Range<usize>| {
            if known.len() == MAX_REMEMBERED_WINDOWS {
                known.clear();
            }
            let merge = |bytes: &&[u8]| self.merge(bytes).windows(2).map(|part| (part[1] - part[0]) as u8).collect();
            known.entry(&piece[range]).or_insert_with_key(merge).clone()
        };
        let mut lengths = Vec::<u8>::new();
        let mut done = 0;
        while done < piece.len() {
            let end = piece.len().min(done + WINDOW);
            for reopened in (0..).map(|attempt| 1 << attempt) {
                done -= lengths.drain(lengths.len().saturating_sub(reopened)..).map(usize::from).sum::<usize>();
                let window = lengths_in(done..end);
                let holds = |&last: &u8| {
                    *lengths_in(done - usize::from(last)..done + usize::from(window[0])) == [last, window[0]]
                };
                if lengths.last().is_none_or(holds) {
                    lengths.extend_from_slice(&window);
                    break;
                }
            }
            done = end;
        }
        lengths.len()
    }

    /// Joins the neighbours of lowest rank, leftmost first, until none make a token. Returns the tokens' bounds.
    fn merge(&mut self, bytes: &[u8]) -> &[usize] {
        let Self { bounds, ranks } = self;
        bounds.clear();
        bounds.extend(0..=bytes.len());
        ranks.clear();
        ranks.extend(bytes.windows(2).map(rank));
        while let Some(lowest) = ranks.iter().copied().min().filter(|&lowest| lowest != ABSENT) {
            let at = ranks.iter().take_while(|&&rank| rank != lowest).count();
            ranks.remove(at);
            bounds.remove(at + 1);
            for part in at.saturating_sub(1)..ranks.len().min(at + 1) {
                ranks[part] = rank(&bytes[bounds[part]..bounds[part + 2]]);
            }
        }
        bounds
    }
}

/// Orders tokens as their ranks do; `ABSENT` for bytes that are no token.
#[inline]
fn rank(bytes: &[u8]) -> u32 {
    let word = |table: &[u8], index: usize| u32::from_le_bytes(table.as_chunks().0[index]);
    match *bytes {
        [first, second] => return word(PAIR_TABLE, pair_index(first, second)),
        _ if bytes.len() > MAX_TOKEN_BYTES => return ABSENT,
        _ => {}
    }
    let (mut slot, tag) = slot_and_tag(bytes);
    loop {
        let entry = word(SLOT_TABLE, slot);
        if entry == ABSENT {
            return ABSENT;
        }
        if entry & !OFFSET_MASK == tag {
            let offset = (entry & OFFSET_MASK) as usize;
            if ENTRIES[offset + 1..][..usize::from(ENTRIES[offset])] == *bytes {
                return entry & OFFSET_MASK;
            }
        }
        slot = (slot + 1) % SLOTS;
    }
}
