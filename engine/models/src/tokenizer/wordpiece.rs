//! Uncased BERT's tokens: each word is cut greedily into the longest pieces that the vocabulary has.

use rustc_hash::FxHashMap;
use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization;

/// BERT takes a longer word as unknown.
const MAX_WORD_CHARS: usize = 100;
/// Marks a piece that continues a word.
const CONTINUATION: &str = "##";

pub struct WordPiece {
    pub ids: FxHashMap<Box<str>, u32>,
    pub unknown: u32,
}

impl WordPiece {
    pub fn encode(&self, text: &str) -> Vec<u32> {
        let mut ids = Vec::new();
        for word in normalize(text).split_whitespace() {
            let before = ids.len();
            if self.push_pieces(word, &mut ids).is_none() {
                ids.truncate(before);
                ids.push(self.unknown);
            }
        }
        ids
    }

    /// `None` if the vocabulary cannot spell the word.
    fn push_pieces(&self, word: &str, ids: &mut Vec<u32>) -> Option<()> {
        if word.chars().count() > MAX_WORD_CHARS {
            return None;
        }
        let mut rest = word;
        let mut prefix = "";
        while !rest.is_empty() {
            let mut piece = [prefix, rest].concat();
            while !self.ids.contains_key(piece.as_str()) {
                piece.pop();
                if piece.len() == prefix.len() {
                    return None;
                }
            }
            ids.push(self.ids[piece.as_str()]);
            rest = &rest[piece.len() - prefix.len()..];
            prefix = CONTINUATION;
        }
        Some(())
    }
}

/// Lower case without accents, and with each punctuation mark and Han character as a word of its own.
fn normalize(text: &str) -> String {
    use GeneralCategory::*;

    let mut normal = String::with_capacity(text.len() * 2);
    for letter in text.nfd() {
        match get_general_category(letter) {
            Control if matches!(letter, '\t' | '\n' | '\r') => normal.push(' '),
            Control | Format | PrivateUse | NonspacingMark => {}
            _ if letter == char::REPLACEMENT_CHARACTER => {}
            ConnectorPunctuation | DashPunctuation | OpenPunctuation | ClosePunctuation | InitialPunctuation
            | FinalPunctuation | OtherPunctuation => normal.extend([' ', letter, ' ']),
            _ if letter.is_ascii_punctuation() || is_han(letter) => normal.extend([' ', letter, ' ']),
            _ => normal.extend(letter.to_lowercase()),
        }
    }
    normal
}

fn is_han(letter: char) -> bool {
    matches!(u32::from(letter), 0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2FA1F)
}
