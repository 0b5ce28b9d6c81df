//! Text to token ids, by the vocabulary in a model's `tokenizer.json`.
//!
//! Text is always text: a page that says `[SEP]` does not get the separator's token.

mod unigram;
mod wordpiece;

use std::{borrow::Cow, io};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use self::{unigram::Unigram, wordpiece::WordPiece};

/// No more of a text is read for each token that is wanted, which bounds the work on a huge one.
const MAX_BYTES_PER_TOKEN: usize = 32;

pub struct Tokenizer {
    pieces: Pieces,
    /// Opens a sequence.
    pub start: u32,
    /// Ends each of its parts.
    pub separator: u32,
}

enum Pieces {
    WordPiece(WordPiece),
    Unigram(Unigram),
}

#[derive(Deserialize)]
struct File<'a> {
    added_tokens: Vec<Special>,
    #[serde(borrow)]
    model: Section<'a>,
}

#[derive(Deserialize)]
struct Special {
    id: u32,
    content: String,
}

#[derive(Deserialize)]
struct Section<'a> {
    #[serde(borrow)]
    vocab: Vocabulary<'a>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Vocabulary<'a> {
    /// Each piece with its log probability, in the order of their ids.
    Unigram(#[serde(borrow)] Vec<(Cow<'a, str>, f32)>),
    WordPiece(FxHashMap<Box<str>, u32>),
}

impl Tokenizer {
    pub fn parse(json: &[u8]) -> io::Result<Self> {
        let file: File = serde_json::from_slice(json)?;
        let special = |spellings: [&str; 2]| {
            let found = file.added_tokens.iter().find(|token| spellings.contains(&token.content.as_str()));
            found.map(|token| token.id).ok_or_else(|| io::Error::other(format!("it has no {} token", spellings[0])))
        };
        let unknown = special(["[UNK]", "<unk>"])?;
        let pieces = match file.model.vocab {
            Vocabulary::WordPiece(ids) => Pieces::WordPiece(WordPiece { ids, unknown }),
            Vocabulary::Unigram(pieces) => {
                let specials = file.added_tokens.iter().map(|token| token.content.as_str());
                Pieces::Unigram(Unigram::new(pieces, specials, unknown))
            }
        };
        Ok(Self { pieces, start: special(["[CLS]", "<s>"])?, separator: special(["[SEP]", "</s>"])? })
    }

    /// The first `max_tokens` ids of `text`, and whether they are all of it.
    pub fn encode(&self, text: &str, max_tokens: usize) -> (Vec<u32>, bool) {
        let read = &text[..text.floor_char_boundary(max_tokens * MAX_BYTES_PER_TOKEN)];
        let mut ids = match &self.pieces {
            Pieces::WordPiece(pieces) => pieces.encode(read),
            Pieces::Unigram(pieces) => pieces.encode(read),
        };
        let is_whole = read.len() == text.len() && ids.len() <= max_tokens;
        ids.truncate(max_tokens);
        (ids, is_whole)
    }
}
