//! Weighs what the rungs say of each passage into the probability that it holds the answer.
//!
//! This is a multinomial logit. A passage's logit is a weighted sum of its signals, and a softmax over the passages of
//! a page, and a logit of 0 for "the page does not say", gives the probabilities. docs/focus.md says how the weights
//! were found.

use fit::{Passage, rank::Relevance};

pub struct Calibration {
    pub before_reread: Weights,
    pub after_reread: Weights,
}

pub static ENGLISH: Calibration = Calibration {
    before_reread: Weights { bias: -13.0, coverage: 4.2, similarity: 18.0, length: 0.7, reread: 0.0 },
    // Halfway between their own best fit and the weights above, which did as well on unseen questions.
    after_reread: Weights { bias: -11.5, coverage: 3.0, similarity: 16.5, length: 0.65, reread: 0.1 },
};

/// This embedder was trained on paraphrases and not on questions, so the words and the reread count for more.
pub static MULTILINGUAL: Calibration = Calibration {
    before_reread: Weights { bias: -10.5, coverage: 8.0, similarity: 10.0, length: 0.7, reread: 0.0 },
    after_reread: Weights { bias: -6.5, coverage: 5.0, similarity: 7.0, length: 0.5, reread: 0.4 },
};

/// The cross-encoder's logit for a passage that has nothing to do with the question.
const UNRELATED_LOGIT: f32 = -11.0;
/// A page that shares no word with the question, and has no passage as similar as this, is unrelated.
const MIN_SIMILARITY: f32 = 0.25;
/// A score is the passage's odds to this power, which spreads scores about as BM25 spreads them.
const SCORE_EXPONENT: f32 = 0.25;

#[derive(Clone, Copy, Debug, Default)]
pub struct Signals {
    /// How much of the question's words the passage has.
    pub coverage: f32,
    /// The cosine of its embedding and the question's, or 0 if it was not embedded.
    pub similarity: f32,
    /// The logarithm of its length: more text holds more answers. It is 0 for a heading, which only names one.
    pub length: f32,
    /// The cross-encoder's logit.
    pub reread: Option<f32>,
}

pub struct Weights {
    bias: f32,
    coverage: f32,
    similarity: f32,
    length: f32,
    reread: f32,
}

impl Weights {
    pub fn logit(&self, signals: &Signals) -> f32 {
        self.bias
            + self.coverage * signals.coverage
            + self.similarity * signals.similarity
            + self.length * signals.length
            + self.reread * signals.reread.unwrap_or(UNRELATED_LOGIT)
    }

    pub fn relevance(&self, passages: &[Passage], signals: &[Signals]) -> Vec<Relevance> {
        let odds: Vec<_> = signals.iter().map(|signals| self.logit(signals).exp()).collect();
        let page_count = passages.iter().map(|passage| passage.source + 1).max().unwrap_or(0);
        let mut pages = vec![Page::default(); page_count];
        for (index, passage) in passages.iter().enumerate() {
            pages[passage.source].odds += odds[index];
            pages[passage.source].is_related |=
                signals[index].coverage > 0.0 || signals[index].similarity >= MIN_SIMILARITY;
        }
        let relevance = |index: usize| {
            let page = pages[passages[index].source];
            Relevance {
                score: if page.is_related { odds[index].powf(SCORE_EXPONENT) } else { 0.0 },
                coverage: signals[index].coverage,
                probability: Some(odds[index] / (1.0 + page.odds)),
            }
        };
        (0..passages.len()).map(relevance).collect()
    }
}

#[derive(Clone, Copy, Default)]
struct Page {
    odds: f32,
    is_related: bool,
}
