//! The sidecars that repeat a reply's own blocks. They grow with the Markdown, so both are fitted together.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{BlockRecord, Chunk, Sidecars, Table, Wanted, list_tokens, suspicion::addresses_the_model, truncate};
use crate::Piece;
use doc::{BLOCK_SEPARATOR, outline::Outline};

/// A chunk takes blocks until it would pass this many tokens, which suits most embedding models.
const CHUNK_TOKENS: usize = 512;

pub struct Mirrors<'a> {
    page: &'a Outline,
    wanted: &'a Wanted<'a>,
    salience: Option<&'a [f32]>,
    /// By block. Fitting asks many times.
    selectors: RefCell<FxHashMap<usize, Option<String>>>,
}

impl<'a> Mirrors<'a> {
    pub fn new(page: &'a Outline, wanted: &'a Wanted, salience: Option<&'a [f32]>) -> Self {
        Self { page, wanted, salience: salience.filter(|_| wanted.rank_blocks), selectors: RefCell::default() }
    }

    pub fn any(&self) -> bool {
        self.wanted.blocks || self.wanted.leaf_of.is_some() || self.wanted.tables || self.wanted.chunks
    }

    pub fn tokens(&self, pieces: &[Piece]) -> usize {
        tokens_of(&self.of(pieces))
    }

    /// The sidecars of these pieces, their tokens, and whether they had to be cut to fit `room`.
    pub fn within(&self, pieces: &[Piece], room: usize) -> (Sidecars, usize, bool) {
        let mut sidecars = self.of(pieces);
        let tokens = tokens_of(&sidecars);
        if tokens <= room {
            return (sidecars, tokens, false);
        }
        let mut left = room - truncate(&mut sidecars.blocks, room);
        left -= truncate(&mut sidecars.tables, left);
        left -= truncate(&mut sidecars.chunks, left);
        left -= truncate(&mut sidecars.leaves, left);
        (sidecars, room - left, true)
    }

    fn of(&self, pieces: &[Piece]) -> Sidecars {
        let wanted = self.wanted;
        let tables = pieces.iter().filter(|piece| wanted.tables && piece.block.text.contains('|'));
        Sidecars {
            blocks: if wanted.blocks { self.records(pieces) } else { Vec::new() },
            leaves: wanted.leaf_of.iter().flat_map(|hash| pieces.iter().map(|piece| hash(&piece.block.text))).collect(),
            tables: tables.flat_map(|piece| Table::all_in(&piece.block)).collect(),
            chunks: if wanted.chunks { self.chunks(pieces) } else { Vec::new() },
            ..Sidecars::default()
        }
    }

    fn records(&self, pieces: &[Piece]) -> Vec<BlockRecord> {
        let records = pieces.iter().enumerate().map(|(index, piece)| {
            let block = &*piece.block;
            let selector = self.wanted.selector_of.filter(|_| !piece.is_snip()).and_then(|selector_of| {
                self.selectors.borrow_mut().entry(piece.origin).or_insert_with(|| selector_of(block)).clone()
            });
            let salience = self.salience.map(|salience| if piece.is_snip() { 0.0 } else { salience[piece.origin] });
            BlockRecord {
                index,
                kind: block.kind,
                text: block.text.clone(),
                source_selector: selector,
                level: block.level,
                salience: salience.map(|salience| (f64::from(salience) * 100.0).round() / 100.0),
                trust: (self.wanted.tag_trust && addresses_the_model(block)).then_some("suspicious"),
            }
        });
        let mut records: Vec<_> = records.collect();
        records.sort_by(|a, b| b.salience.unwrap_or(0.0).total_cmp(&a.salience.unwrap_or(0.0)));
        records
    }

    fn chunks(&self, pieces: &[Piece]) -> Vec<Chunk> {
        let mut chunks: Vec<Chunk> = Vec::new();
        let (mut open_tokens, mut section) = (None, None);
        for piece in pieces {
            let heading = if piece.is_snip() { None } else { self.page.heading_of(piece.origin) };
            let same_section = std::mem::replace(&mut section, heading) == heading;
            let tokens = open_tokens.map(|open| open + piece.size.followed).filter(|&tokens| tokens <= CHUNK_TOKENS);
            open_tokens = match (chunks.last_mut(), tokens) {
                _ if piece.is_snip() || piece.block.level.is_some() => None,
                (Some(chunk), Some(tokens)) if same_section => {
                    chunk.text.extend([BLOCK_SEPARATOR, &piece.block.text]);
                    Some(tokens)
                }
                _ => {
                    chunks.push(Chunk { text: piece.block.text.clone(), headers: self.headers(piece.origin) });
                    Some(piece.size.followed)
                }
            };
        }
        chunks
    }

    fn headers(&self, block: usize) -> Vec<String> {
        let mut headers: Vec<_> = self.page.ancestors(block).map(|at| self.page.blocks[at].visible_text()).collect();
        headers.reverse();
        headers
    }
}

fn tokens_of(sidecars: &Sidecars) -> usize {
    let Sidecars { blocks, leaves, tables, chunks, .. } = sidecars;
    list_tokens(blocks) + list_tokens(leaves) + list_tokens(tables) + list_tokens(chunks)
}
