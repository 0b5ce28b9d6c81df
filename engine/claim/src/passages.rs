//! A page as sentences and table rows, each in its context, found by the words that they hold.

use std::{cell::OnceCell, cmp::Reverse, ops::Index};

use rustc_hash::FxHashMap;

use super::{
    context::{Context, quotations, takes_back},
    frames::Frame,
    lexicon::Vocabulary,
    parser::frames,
    reading::Reading,
    record::Record,
    rewrites::with_any_title,
    tokens::{Token, tokens},
};
use doc::{Block, BlockKind};
use fit::rank;

pub enum Body {
    /// Parsed on first need: by itself, and then in its context and with its paraphrases.
    Sentence {
        parsed: OnceCell<Reading>,
        read: OnceCell<Reading>,
    },
    Record(Record),
}

pub struct Passage {
    pub block: usize,
    pub tokens: Vec<Token>,
    pub body: Body,
    /// It is quoted, struck out, listed as a myth, or called false by the next sentence.
    pub disowned: bool,
    pub is_heading: bool,
}

pub struct Passages {
    all: Vec<Passage>,
    vocabulary: Vocabulary,
    /// The passages that hold a word, by its meaning.
    holders: FxHashMap<String, Vec<usize>>,
    pub title: Vec<Token>,
}

impl Index<usize> for Passages {
    type Output = Passage;

    fn index(&self, index: usize) -> &Passage {
        &self.all[index]
    }
}

impl Passages {
    pub fn new(title: &str, blocks: &[Block]) -> Self {
        let mut vocabulary = Vocabulary::new(rank::Language::of(blocks.iter().map(|block| block.text.as_str())));
        let title = tokens(title, &mut vocabulary);
        let mut passages = Self { all: Vec::new(), vocabulary, holders: FxHashMap::default(), title };
        let (mut heading, mut context) = (Vec::new(), Context::default());
        for (index, block) in blocks.iter().enumerate() {
            let first = passages.all.len();
            passages.add_block(index, block, &heading);
            let added = &mut passages.all[first..];
            if block.kind == BlockKind::Heading {
                heading = added.iter().flat_map(|passage| passage.tokens.clone()).collect();
            }
            let disowned = context.disowns(block, added, passages.vocabulary.is_english());
            added.iter_mut().for_each(|passage| passage.disowned |= disowned);
        }
        passages
    }

    fn add_block(&mut self, index: usize, block: &Block, heading: &[Token]) {
        if block.kind == BlockKind::Table {
            for table in block.tables() {
                for record in Record::of_table(&table, heading, &mut self.vocabulary) {
                    let (tokens, body) = (record.tokens(), Body::Record(record));
                    self.add(Passage { block: index, tokens, body, disowned: false, is_heading: false });
                }
            }
            return;
        }
        for line in block.visible_text().lines() {
            let (quotations, mut start) = (quotations(line), 0);
            for sentence in doc::text::sentences(line) {
                let tokens = with_any_title(self.tokens(sentence));
                let is_denial = takes_back(sentence, &tokens, self.vocabulary.is_english() && is_latin(&tokens));
                self.all.last_mut().into_iter().for_each(|last| last.disowned |= is_denial);
                let end = start + sentence.trim_end_matches(|last: char| !last.is_alphanumeric()).len();
                let quotation = quotations.get(quotations.partition_point(|quotation| quotation.end < end));
                let disowned = quotation.is_some_and(|quotation| quotation.start <= start);
                let body = Body::Sentence { parsed: OnceCell::new(), read: OnceCell::new() };
                self.add(Passage {
                    block: index,
                    tokens,
                    body,
                    disowned,
                    is_heading: block.kind == BlockKind::Heading,
                });
                start += sentence.len();
            }
        }
    }

    fn add(&mut self, passage: Passage) {
        let index = self.all.len();
        for token in passage.tokens.iter().filter(|token| token.is_content()) {
            match self.holders.get_mut(&token.meaning) {
                Some(holders) if holders.last() == Some(&index) => {}
                Some(holders) => holders.push(index),
                None => _ = self.holders.insert(token.meaning.clone(), vec![index]),
            }
        }
        self.all.push(passage);
    }

    pub fn tokens(&mut self, sentence: &str) -> Vec<Token> {
        tokens(sentence, &mut self.vocabulary)
    }

    /// The passages that hold most of these words, each with its share of them.
    pub fn sharing_words(&self, tokens: &[Token], limit: usize) -> Vec<(usize, f32)> {
        let mut meanings: Vec<_> =
            tokens.iter().filter(|token| token.is_content()).map(|token| &token.meaning).collect();
        meanings.sort_unstable();
        meanings.dedup();
        let mut shared = vec![0_u32; self.all.len()];
        meanings
            .iter()
            .filter_map(|&meaning| self.holders.get(meaning))
            .flatten()
            .for_each(|&passage| shared[passage] += 1);
        let mut best: Vec<_> = (0..shared.len()).filter(|&passage| shared[passage] > 0).collect();
        let rank = |&passage: &usize| (Reverse(shared[passage]), self.all[passage].tokens.len(), passage);
        if best.len() > limit {
            best.select_nth_unstable_by_key(limit, rank);
            best.truncate(limit);
        }
        best.sort_unstable_by_key(rank);
        best.into_iter().map(|passage| (passage, shared[passage] as f32 / meanings.len() as f32)).collect()
    }

    pub fn holding(&self, word: &Token) -> &[usize] {
        self.holders.get(&word.meaning).map_or(&[], Vec::as_slice)
    }

    pub fn with_next(&self, passage: usize) -> impl Iterator<Item = &Passage> {
        self.all[passage..].iter().take(2)
    }

    /// An English page may quote a sentence that is not.
    pub fn is_english(&self, tokens: &[Token]) -> bool {
        let words = || tokens.iter().filter(|token| !token.is_name()).map(|token| token.form.as_str());
        let (language, english) = (rank::Language::of(words()), rank::Language::default());
        let is_foreign = |word: &&str| language.is_function_word(word) && !english.is_function_word(word);
        self.vocabulary.is_english()
            && is_latin(tokens)
            && (language == english || words().filter(is_foreign).count() < 2)
    }

    pub fn frames_of(&self, tokens: &[Token]) -> Result<Vec<Frame>, Vec<Frame>> {
        if self.is_english(tokens) { frames(tokens) } else { Err(Vec::new()) }
    }

    /// A sentence by itself.
    pub fn parsed(&self, passage: usize) -> Option<&Reading> {
        let Passage { tokens, body: Body::Sentence { parsed, .. }, .. } = &self.all[passage] else { return None };
        Some(parsed.get_or_init(|| Reading::new(self.frames_of(tokens).unwrap_or_else(|settled| settled))))
    }

    /// A sentence with its references followed, and with its paraphrases.
    pub fn reading(&self, passage: usize) -> Option<&Reading> {
        let Body::Sentence { read, .. } = &self.all[passage].body else { return None };
        let parsed = self.parsed(passage)?;
        Some(read.get_or_init(|| {
            let mut reading = self.resolve(passage, parsed);
            reading.add_paraphrases();
            reading
        }))
    }
}

pub fn is_latin(tokens: &[Token]) -> bool {
    2 * tokens.iter().filter(|token| !token.form.starts_with(|first| first < '\u{370}')).count() < tokens.len()
}
