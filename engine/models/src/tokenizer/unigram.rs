//! SentencePiece's tokens: each word is cut into its most probable sequence of pieces.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

/// Stands for the space before a word.
const WORD_START: char = '▁';
/// How much less likely than the rarest piece an unknown character is, in log probability.
const UNKNOWN_PENALTY: f32 = 10.0;

pub struct Unigram {
    pieces: FxHashMap<Box<str>, Piece>,
    unknown: Piece,
    max_piece_chars: usize,
}

#[derive(Clone, Copy)]
struct Piece {
    id: u32,
    log_probability: f32,
}

/// The best way to spell a word up to some character.
#[derive(Clone, Copy)]
struct Path {
    log_probability: f64,
    last_id: u32,
    last_start: usize,
}

impl Unigram {
    pub fn new<'a>(vocabulary: Vec<(Cow<str>, f32)>, specials: impl Iterator<Item = &'a str>, unknown: u32) -> Self {
        let rarest = vocabulary.iter().map(|(_, log_probability)| *log_probability).fold(0.0, f32::min);
        let max_piece_chars = vocabulary.iter().map(|(text, _)| text.chars().count()).fold(1, usize::max);
        let numbered = vocabulary.into_iter().zip(0..);
        let mut pieces: FxHashMap<Box<str>, _> =
            numbered.map(|((text, log_probability), id)| (text.into(), Piece { id, log_probability })).collect();
        for special in specials {
            pieces.remove(special);
        }
        Self { pieces, max_piece_chars, unknown: Piece { id: unknown, log_probability: rarest - UNKNOWN_PENALTY } }
    }

    pub fn encode(&self, text: &str) -> Vec<u32> {
        let normal: String = text.nfkc().filter(|letter| !letter.is_control() || letter.is_whitespace()).collect();
        let words = normal.split(is_space).filter(|word| !word.is_empty());
        words.flat_map(|word| self.cut(&format!("{WORD_START}{word}"))).collect()
    }

    /// The Viterbi algorithm.
    fn cut(&self, word: &str) -> Vec<u32> {
        let bounds: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
        let mut best = vec![Path { log_probability: f64::NEG_INFINITY, last_id: 0, last_start: 0 }; bounds.len()];
        best[0].log_probability = 0.0;
        for start in 0..bounds.len() {
            for end in (start + 1..bounds.len()).take(self.max_piece_chars) {
                let piece = match self.pieces.get(&word[bounds[start]..bounds[end]]) {
                    Some(piece) => piece,
                    None if end == start + 1 => &self.unknown,
                    None => continue,
                };
                let log_probability = best[start].log_probability + f64::from(piece.log_probability);
                if log_probability > best[end].log_probability {
                    best[end] = Path { log_probability, last_id: piece.id, last_start: start };
                }
            }
        }

        let mut ids = Vec::new();
        let mut end = bounds.len() - 1;
        while end > 0 {
            ids.push(best[end].last_id);
            end = best[end].last_start;
        }
        ids.reverse();
        ids.dedup_by(|one, other| one == other && *one == self.unknown.id);
        ids
    }
}

fn is_space(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{200B}'..='\u{200F}' | '\u{FEFF}' | '\u{FFFD}' | WORD_START)
}
