//! What is said of a claim.

use std::borrow::Cow;

use serde::Serialize;

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Contradicted,
    Unknown,
    Unsupported,
    Related,
    Supported,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub status: Status,
    pub reason: Cow<'static, str>,
    /// The model's probability, for `Supported` and `Contradicted`. It is 1 for a claim that the page repeats.
    pub confidence: Option<f32>,
    /// The deciding sentences, the most telling first.
    pub evidence: Vec<Excerpt>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// Among all the passages of the page.
    pub(crate) place: usize,
    pub block: usize,
    pub text: String,
}

impl Verdict {
    pub(crate) fn new(status: Status, reason: impl Into<Cow<'static, str>>, evidence: Vec<Excerpt>) -> Self {
        Self { status, reason: reason.into(), confidence: None, evidence }
    }

    /// The evidence in the page's order, with `…` at each gap.
    pub fn text(&self) -> String {
        let mut excerpts: Vec<&Excerpt> = self.evidence.iter().collect();
        excerpts.sort_by_key(|excerpt| excerpt.place);
        excerpts.dedup();
        let runs = excerpts.chunk_by(|one, next| one.place + 1 == next.place && one.block == next.block);
        let joined = |run: &[&Excerpt]| run.iter().map(|excerpt| excerpt.text.as_str()).collect::<Vec<_>>().join(" ");
        runs.map(joined).collect::<Vec<_>>().join(" … ")
    }

    pub(crate) fn with_confidence(self, confidence: f32) -> Self {
        Self { confidence: Some(confidence), ..self }
    }

    /// A claim of several sentences is as good as its worst.
    pub(crate) fn and(mut self, other: Self) -> Self {
        match (self.status, other.status) {
            (Status::Supported, Status::Supported) => {
                self.confidence = self.confidence.zip(other.confidence).map(|(one, other)| one.min(other));
                self.evidence.extend(other.evidence);
                self
            }
            (Status::Supported, Status::Unsupported) => Self::new(Status::Related, PARTLY_BACKED, self.evidence),
            (Status::Unsupported, Status::Supported) => Self::new(Status::Related, PARTLY_BACKED, other.evidence),
            (Status::Related, Status::Unsupported) => self,
            (Status::Unsupported, Status::Related) => other,
            (own, others) if own <= others => self,
            _ => other,
        }
    }
}

pub(crate) const PARTLY_BACKED: &str = "the page backs only a part of this";
