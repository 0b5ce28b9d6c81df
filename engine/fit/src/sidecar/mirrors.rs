//! The sidecars that repeat a reply's own blocks. They grow with the Markdown, so both are fitted together.

use std::cell::RefCell;

use doc::{BLOCK_SEPARATOR, outline::Outline};
use rustc_hash::FxHashMap;

use super::{BlockRecord, Chunk, Sidecars, Wanted, Within, list_tokens, suspicion::addresses_the_model, truncate};
use crate::piece::Piece;

/// A chunk takes blocks until it would pass this many tokens, which suits most embedding models.
const MAX_CHUNK_TOKENS: usize = 512;

pub struct Mirrors<'a> {
    page: &'a Outline,
    wanted: &'a Wanted<'a>,
    salience: Option<&'a [f32]>,
    /// By block. Fitting asks many times.
    selectors: RefCell<FxHashMap<usize, Option<String>>>,
}

impl<'a> Mirrors<'a> {
    pub fn new(page: &'a Outline, wanted: &'a Wanted, salience: Option<&'a [f32]>) -> Self {
        let salience = if wanted.rank_blocks { salience } else { None };
        Self { page, wanted, salience, selectors: RefCell::default() }
    }

    pub fn any(&self) -> bool {
        self.wanted.blocks || self.wanted.leaf_of.is_some() || self.wanted.tables || self.wanted.chunks
    }

    pub fn tokens(&self, pieces: &[Piece]) -> usize {
        tokens_of(&self.of(pieces))
    }

    /// The sidecars of these pieces, cut to fit `room`.
    pub fn within(&self, pieces: &[Piece], room: usize) -> Within {
        let mut sidecars = self.of(pieces);
        let tokens = tokens_of(&sidecars);
        if tokens <= room {
            return Within { sidecars, tokens, was_cut: false };
        }
        let mut left = room - truncate(&mut sidecars.blocks, room);
        left -= truncate(&mut sidecars.tables, left);
        left -= truncate(&mut sidecars.chunks, left);
        left -= truncate(&mut sidecars.leaves, left);
        Within { sidecars, tokens: room - left, was_cut: true }
    }

    fn of(&self, pieces: &[Piece]) -> Sidecars {
        let wanted = self.wanted;
        Sidecars {
            blocks: if wanted.blocks { self.records(pieces) } else { Vec::new() },
            leaves: wanted.leaf_of.iter().flat_map(|hash| pieces.iter().map(|piece| hash(&piece.block.text))).collect(),
            tables: if wanted.tables {
                pieces.iter().flat_map(|piece| self.tables(piece)).collect()
            } else {
                Vec::new()
            },
            chunks: if wanted.chunks { self.chunks(pieces) } else { Vec::new() },
            ..Sidecars::default()
        }
    }

    fn records(&self, pieces: &[Piece]) -> Vec<BlockRecord> {
        let records = pieces.iter().enumerate().map(|(index, piece)| {
            let block = &*piece.block;
            let salience = self.salience.map(|salience| if piece.is_snip() { 0.0 } else { salience[piece.origin] });
            BlockRecord {
                index,
                kind: block.kind,
                text: block.text.clone(),
                source_selector: self.selector_of(piece),
                level: block.level,
                salience: salience.map(|salience| (f64::from(salience) * 100.0).round() / 100.0),
                trust: (self.wanted.tag_trust && addresses_the_model(block)).then_some("suspicious"),
            }
        });
        let mut records: Vec<_> = records.collect();
        records.sort_by(|a, b| b.salience.unwrap_or(0.0).total_cmp(&a.salience.unwrap_or(0.0)));
        records
    }

    fn tables(&self, piece: &Piece) -> Vec<doc::Table> {
        let mut tables = piece.block.tables();
        for table in &mut tables {
            table.heading = self.headers(piece.origin).pop();
        }
        tables
    }

    fn selector_of(&self, piece: &Piece) -> Option<String> {
        if piece.is_snip() {
            return None;
        }
        let find = self.wanted.selector_of?;
        self.selectors.borrow_mut().entry(piece.origin).or_insert_with(|| find(&piece.block)).clone()
    }

    fn chunks(&self, pieces: &[Piece]) -> Vec<Chunk> {
        let mut chunks: Vec<Chunk> = Vec::new();
        // The section and the tokens of the last chunk, while it can take more.
        let mut open: Option<(Option<usize>, usize)> = None;
        for piece in pieces {
            if piece.is_snip() || piece.block.level.is_some() {
                open = None;
                continue;
            }
            let is_entry = self.page.is_entry(piece.origin);
            let section = if is_entry { Some(piece.origin) } else { self.page.ancestors(piece.origin).next() };
            if let Some((open_section, tokens)) = &mut open
                && *open_section == section
                && *tokens + piece.size.followed <= MAX_CHUNK_TOKENS
                && let Some(chunk) = chunks.last_mut()
            {
                chunk.text.extend([BLOCK_SEPARATOR, &piece.block.text]);
                *tokens += piece.size.followed;
            } else {
                chunks.push(Chunk { text: piece.block.text.clone(), headers: self.headers(piece.origin) });
                open = Some((section, piece.size.followed));
            }
        }
        chunks
    }

    fn headers(&self, block: usize) -> Vec<String> {
        let mut headers: Vec<_> = self.page.ancestors(block).map(|at| self.page.title(at)).collect();
        headers.reverse();
        headers
    }
}

fn tokens_of(sidecars: &Sidecars) -> usize {
    let Sidecars { blocks, leaves, tables, chunks, .. } = sidecars;
    list_tokens(blocks) + list_tokens(leaves) + list_tokens(tables) + list_tokens(chunks)
}
