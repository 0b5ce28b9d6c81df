//! Whether a page backs a claim. A heuristic that fails closed: shared words are not support.
//!
//! A claim is supported by a sentence that says it in the same words, by one whose frames (who did what, where, when)
//! entail the claim's, or by a table cell with its row and column. Frames need English: `parser` makes them, `reading`
//! adds references and paraphrases, and `entail` compares them.

mod chunks;
mod context;
mod entail;
mod frames;
mod lexicon;
mod paraphrases;
mod parser;
mod passages;
mod quantities;
mod quotes;
mod reading;
mod record;
mod references;
mod rewrites;
mod rules;
#[cfg(test)]
mod tests;
mod tokens;
mod words;

use serde::Serialize;

use doc::Block;
use entail::Matcher;
use frames::Frame;
use lexicon::{Class, Trait};
use passages::{Body, Passages};
use tokens::Token;
use words::Difference;

/// How many of the passages that share most words with a claim are read closely.
const CANDIDATES: usize = 8;
/// The share of a claim's words that makes a passage related to it.
const RELATED_SHARE: f32 = 0.5;
/// How many of a claim's common words a passage may lack and still state it in other words.
const MAX_REWORDED: usize = 3;
/// More words than these in brackets are a remark, and no label.
const MAX_LABELS: usize = 3;

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Contradicted,
    Unsupported,
    Related,
    Supported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub status: Status,
    /// The index of the block that decided it; none if the claim is unsupported.
    pub block: Option<usize>,
    pub reason: &'static str,
}

const UNSUPPORTED: Judgement =
    Judgement { status: Status::Unsupported, block: None, reason: "no passage is about this claim" };

/// A page, read once for any number of claims.
pub struct Judge {
    passages: Passages,
}

struct Claim {
    tokens: Vec<Token>,
    /// None, unless they account for all of its words outside brackets.
    frames: Vec<Frame>,
    /// The words in brackets that no frame accounts for, as in `Dune (1984 film)`.
    labels: Vec<Token>,
}

impl Claim {
    fn new(tokens: Vec<Token>, mut frames: Vec<Frame>) -> Self {
        let phrases = frames.iter().flat_map(|frame| &frame.arguments).flat_map(|argument| argument.phrase.all_words());
        let framed: Vec<_> = phrases.chain(frames.iter().map(Frame::verb)).collect();
        let (mut labels, mut is_framed, mut is_open) = (Vec::new(), true, false);
        for token in parser::plain(&tokens) {
            is_open = token.class == Class::Open || is_open && token.class != Class::Close;
            let is_lost = token.is_content() && !token.is(Trait::Locative) && !framed.contains(&&token);
            is_framed &= if is_open { token.class != Class::But } else { !is_lost };
            labels.extend(is_lost.then_some(token));
        }
        if !is_framed || labels.len() > MAX_LABELS || frames.iter().all(|frame| frame.link.is_some()) {
            frames.clear();
        }
        Self { tokens, frames, labels }
    }

    /// Whether a sentence has all the labels. In `Dune (1984 film)` the year will do, if it names no other work.
    fn labels_fit(&self, sentence: &[Token]) -> bool {
        let is_dated = self.tokens.windows(2).any(|pair| (pair[0].class, pair[1].class) == (Class::Open, Class::Date));
        let is_implied =
            |label: &Token| is_dated && label.is_a("work") && !sentence.iter().any(|token| token.is_a("work"));
        self.labels.iter().all(|label| sentence.iter().any(|token| token.is_a(&label.meaning)) || is_implied(label))
    }

    /// Whether a sentence has enough of the claim's common words to be worth parsing.
    fn is_near(&self, sentence: &[Token]) -> bool {
        let is_missing = |word: &&Token| {
            word.is_content() && !word.capital && sentence.iter().all(|token| token.meaning != word.meaning)
        };
        self.tokens.iter().filter(is_missing).nth(MAX_REWORDED).is_none()
    }
}

impl Judge {
    pub fn new(title: &str, blocks: &[Block]) -> Self {
        Self { passages: Passages::new(title, blocks) }
    }

    /// A claim of several sentences is as good as its worst, and one block has to back them all.
    pub fn judge(&mut self, claim: &str) -> Judgement {
        let sentences = doc::text::sentences(claim.trim());
        let judgements: Vec<_> = sentences.iter().map(|sentence| self.judge_sentence(sentence)).collect();
        match judgements.iter().min_by_key(|judgement| judgement.status) {
            Some(&worst)
                if worst.status == Status::Supported && judgements.iter().any(|other| other.block != worst.block) =>
            {
                Judgement {
                    status: Status::Related,
                    reason: "its sentences are backed by different passages; attest them one by one",
                    ..worst
                }
            }
            worst => worst.copied().unwrap_or(UNSUPPORTED),
        }
    }

    fn judge_sentence(&mut self, sentence: &str) -> Judgement {
        let mut tokens = self.passages.tokens(sentence);
        let candidates = self.passages.sharing_words(&tokens, CANDIDATES);
        candidates.iter().for_each(|&(passage, _)| rewrites::adopt_title(&mut tokens, &self.passages[passage].tokens));
        let frames = self.passages.frames_of(&tokens).unwrap_or_default();
        let claim = Claim::new(tokens, frames);
        let find = |allowed| {
            candidates.iter().map(|&(passage, _)| passage).find(|&passage| self.says(passage, &claim, allowed))
        };
        let judged = |status, passage, reason| Judgement { status, block: Some(self.passages[passage].block), reason };

        if let Some(passage) = find(Difference::None) {
            let denies = |&(other, _): &(usize, f32)| {
                self.says(other, &claim, Difference::Negation) && !self.says(other, &claim, Difference::None)
            };
            return if candidates.iter().any(denies) {
                judged(Status::Related, passage, "the page both states and denies this")
            } else {
                judged(Status::Supported, passage, "the passage states this")
            };
        }
        for (difference, reason) in [
            (Difference::Negation, "the passage and the claim differ by a negation"),
            (Difference::Opposite, "the passage says the opposite"),
            (Difference::Number, "the passage gives another number or date"),
        ] {
            if let Some(passage) = find(difference) {
                return judged(Status::Contradicted, passage, reason);
            }
        }
        match candidates.first() {
            Some(&(passage, share)) if share >= RELATED_SHARE && self.is_doubted(passage, &claim) => judged(
                Status::Related,
                passage,
                "the passage hedges, reports or sets a condition that the claim leaves out",
            ),
            Some(&(passage, share)) if share >= RELATED_SHARE => judged(
                Status::Related,
                passage,
                "the passage shares words with the claim, but could not be shown to state it",
            ),
            _ => UNSUPPORTED,
        }
    }

    fn is_doubted(&self, passage: usize, claim: &Claim) -> bool {
        let passage = &self.passages[passage];
        let count =
            |tokens: &[Token], doubt: &Token| tokens.iter().filter(|token| token.meaning == doubt.meaning).count();
        passage.disowned
            || context::doubts(&passage.tokens).any(|doubt| count(&claim.tokens, doubt) < count(&passage.tokens, doubt))
    }

    fn says(&self, passage: usize, claim: &Claim, allowed: Difference) -> bool {
        let (page, tokens) = (&self.passages, &self.passages[passage].tokens);
        let is_entailed = || {
            !claim.frames.is_empty()
                && claim.labels_fit(tokens)
                && page
                    .reading(passage)
                    .is_some_and(|reading| Matcher { allowed, reading, page }.entails(&claim.frames))
        };
        let is_said = match &page[passage].body {
            Body::Record(record) => record.says(&claim.tokens, allowed),
            Body::Sentence { .. } => {
                quotes::is_whole(tokens, &claim.tokens, allowed)
                    || claim.is_near(tokens)
                        && (quotes::is_shortened(tokens, &claim.tokens, allowed) && page.is_english(tokens)
                            || is_entailed())
            }
        };
        is_said && !self.is_doubted(passage, claim)
    }
}

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
