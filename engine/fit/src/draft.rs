//! A candidate reply, and its exact cost.

use doc::outline::Outline;

use crate::Reason;
use crate::cursor::Position;
use crate::piece::{Piece, markdown_tokens};
use crate::sidecar::Mirrors;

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
    pub next: Option<Position>,
    /// Whether the budget cut into the answer to a focus query.
    pub answer_truncated: bool,
    /// That it holds the answer to a focus query, if the scores are by meaning.
    pub probability: f32,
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
