//! Asking the model, and weighing what it says.

use std::borrow::Cow;

use futures_util::{StreamExt, stream};
use models::{Entailer, Entailment, Models, Turn, Unavailable};
use tokio::time::Instant;

use crate::{
    case::{Case, Premise, Question, Sentence},
    guard::DROPS_LIMIT,
    verdict::{PARTLY_BACKED, Status, Verdict},
};

/// The probability of entailment from which a sentence is supported.
const MIN_ENTAILED: f32 = 0.75;
/// The same where it takes several passages, between which the model is apt to fill in what none of them says.
const MIN_ENTAILED_TOGETHER: f32 = 0.85;
/// The same for each of its clauses. It is lower because a clause alone often lacks its subject.
const MIN_CLAUSE_ENTAILED: f32 = 0.4;
const MIN_CONTRADICTED: f32 = 0.9;
/// A qualifier restricts a claim if, with it, the claim contradicts "in all cases" this surely.
const MIN_RESTRICTED: f32 = 0.7;
/// How much of a claim's words passages hold that are about it. The model calls much that is unrelated a contradiction.
const MIN_COVERAGE: f32 = 0.4;
/// The further passages only added stray words.
const MAX_RELATED_EXCERPTS: usize = 2;
/// How much of an unbacked clause or an omitted qualifier the reason repeats.
const MAX_NAMED_CHARS: usize = 60;
/// Enough to keep the cores busy, and few enough that a deadline finds most claims either done or not begun.
const MAX_CLAIMS_AT_ONCE: usize = 16;

const DOES_NOT_SHOW: &str = "the passages are about this, but do not show it";

pub const NOT_REACHED: &str = "it was not reached by the deadline";

pub struct Judged {
    /// One for each case.
    pub verdicts: Vec<Verdict>,
    /// Set if the model was needed and not to be had.
    pub missing_model: Option<Unavailable>,
}

/// A claim that is not reached by the deadline, or needs a model that is not to be had, is `Unknown`.
pub async fn judge(cases: Vec<Case>, models: &Models, deadline: Instant) -> Judged {
    let mut entailer = None;
    if cases.iter().any(Case::needs_model) {
        entailer = Some(models.entailer(deadline).await);
    }
    let judging: Vec<_> =
        cases.into_iter().map(|case| judge_case(case, entailer.as_ref(), Turn::until(deadline))).collect();
    let verdicts = stream::iter(judging).buffered(MAX_CLAIMS_AT_ONCE).collect().await;
    Judged { verdicts, missing_model: entailer.and_then(Result::err) }
}

async fn judge_case(case: Case, entailer: Option<&Result<Entailer, Unavailable>>, turn: Turn) -> Verdict {
    let mut verdicts = Vec::new();
    for sentence in case.0 {
        verdicts.push(match (sentence, entailer) {
            (Sentence::Settled(verdict), _) => verdict,
            (Sentence::Open(question), Some(Ok(entailer))) => {
                let verdict = Hearing { entailer, turn, question: &question }.verdict().await;
                verdict.unwrap_or_else(|| Verdict::new(Status::Unknown, NOT_REACHED, Vec::new()))
            }
            (Sentence::Open(question), _) => {
                let reason = "the page does not repeat this word for word, and there is no model to judge it";
                Verdict::new(Status::Unknown, reason, question.best.excerpts)
            }
        });
    }
    verdicts.into_iter().reduce(Verdict::and).unwrap_or_else(unsupported)
}

fn unsupported() -> Verdict {
    Verdict::new(Status::Unsupported, "no passage is about this", Vec::new())
}

/// One sentence before the model. Each step gives `None` at the deadline.
struct Hearing<'a> {
    entailer: &'a Entailer,
    turn: Turn,
    question: &'a Question,
}

impl Hearing<'_> {
    async fn verdict(&self) -> Option<Verdict> {
        let Question { covering, nearest, best, .. } = self.question;
        if covering.excerpts.is_empty() {
            return Some(unsupported());
        }
        let answer = self.ask(covering).await?;
        if answer.entailed >= MIN_ENTAILED {
            return self.scrutinize(covering, answer).await;
        }
        if covering.coverage < MIN_COVERAGE {
            return Some(unsupported());
        }

        if answer.contradicted >= MIN_CONTRADICTED {
            let alone = if best.text == covering.text { answer } else { self.ask(best).await? };
            if alone.contradicted >= MIN_CONTRADICTED && best.coverage >= MIN_COVERAGE {
                let verdict = Verdict::new(Status::Contradicted, "the passage says otherwise", best.excerpts.clone());
                return Some(verdict.with_confidence(alone.contradicted));
            }
        } else if nearest.text != covering.text && nearest.objection.is_none() {
            let answer = self.ask(nearest).await?;
            if answer.entailed >= MIN_ENTAILED {
                return self.scrutinize(nearest, answer).await;
            }
        }
        Some(related(covering, covering.objection.unwrap_or(DOES_NOT_SHOW)))
    }

    /// The model finds that the premise entails the sentence as a whole.
    async fn scrutinize(&self, premise: &Premise, whole: Entailment) -> Option<Verdict> {
        if let Some(objection) = premise.objection {
            return Some(related(premise, objection));
        }
        let pairs = premise.clauses.iter().map(|clause| (premise.text.clone(), clause.clone())).collect();
        for (answer, clause) in self.entailer.entail(pairs, self.turn).await.into_iter().zip(&premise.clauses) {
            if answer?.entailed < MIN_CLAUSE_ENTAILED {
                let clause = doc::text::shortened(clause, MAX_NAMED_CHARS);
                return Some(related(premise, format!("{PARTLY_BACKED}, and not: {clause}")));
            }
        }
        for qualifier in &self.question.qualifiers {
            if self.is_restricted_by(qualifier).await? {
                let qualifier = doc::text::shortened(qualifier, MAX_NAMED_CHARS);
                return Some(related(premise, format!("{DROPS_LIMIT}: {qualifier}")));
            }
        }
        let deciding = if self.is_best_enough(premise).await { &self.question.best } else { premise };
        if deciding.text != self.question.best.text && whole.entailed < MIN_ENTAILED_TOGETHER {
            return Some(related(premise, DOES_NOT_SHOW));
        }
        let verdict = Verdict::new(Status::Supported, "it follows from the passages", deciding.excerpts.clone());
        Some(verdict.with_confidence(whole.entailed))
    }

    /// The model takes `Shipping is free for members` to entail `Shipping is free`, but knows that it contradicts
    /// `Shipping is free in all cases`. The rest of the passage is left out, since it only blurs that.
    async fn is_restricted_by(&self, qualifier: &str) -> Option<bool> {
        let claim = self.question.text.trim_end_matches(['.', ' ']);
        let answer = self.entail(format!("{claim} {qualifier}."), format!("{claim} in all cases.")).await?;
        Some(answer.contradicted >= MIN_RESTRICTED)
    }

    /// The further passages often only added a stray word, and then are not worth the reader's tokens.
    async fn is_best_enough(&self, premise: &Premise) -> bool {
        let best = &self.question.best;
        if best.text == premise.text || best.objection.is_some() || best.clauses.len() > premise.clauses.len() {
            return false;
        }
        self.ask(best).await.is_some_and(|answer| answer.entailed >= MIN_ENTAILED)
    }

    async fn ask(&self, premise: &Premise) -> Option<Entailment> {
        self.entail(premise.text.clone(), self.question.text.clone()).await
    }

    async fn entail(&self, premise: String, hypothesis: String) -> Option<Entailment> {
        self.entailer.entail(vec![(premise, hypothesis)], self.turn).await.pop()?
    }
}

fn related(premise: &Premise, reason: impl Into<Cow<'static, str>>) -> Verdict {
    Verdict::new(Status::Related, reason, premise.excerpts.iter().take(MAX_RELATED_EXCERPTS).cloned().collect())
}
