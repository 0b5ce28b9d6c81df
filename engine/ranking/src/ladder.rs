//! The rungs, and when to stop.

use doc::BlockKind;
use fit::rank::{self, Relevance};
use fit::{Passage, Ranker};
use models::{Condition, Embedder, Language, Models, Reranker, Set, Turn, Unavailable, blocking};

use crate::evidence::{Calibration, ENGLISH, MULTILINGUAL, Signals};
use crate::reading::{embedded_text, language_of};
use crate::{Known, Method, Passages, Policy, Ranking, Request, Shortfall};

/// With a passage this likely after the embeddings, nothing is reread.
const CLEAR_PROBABILITY: f32 = 0.8;
/// In the first cut, a passage gains this share of the coverage of the one beside it, which has its own from further on.
const NEARNESS: f32 = 0.5;

/// Ranks passages of one or several pages. It never fails: without the models, the ranking is by words.
pub async fn rank(models: &Models, request: &Request, passages: Passages, known: Option<Known>) -> Ranking {
    let question = request.question.clone();
    let shared = passages.clone();
    let by_words = blocking(move || by_words(&question, &shared)).await;
    if request.stops_at_words(|| rank::is_clear(&request.question, &by_words)) {
        return Ranking { relevance: by_words, method: Method::default() };
    }
    rank_by_meaning(models, request, passages, by_words, known).await
}

/// The rungs above the words, for a caller that has ranked by those itself.
pub async fn rank_by_meaning(
    models: &Models,
    request: &Request,
    passages: Passages,
    by_words: Vec<Relevance>,
    known: Option<Known>,
) -> Ranking {
    let by_meaning = async {
        let readers = Readers::new(models, request, language_of(&passages)).await?;
        readers.rank(request, &passages, &by_words, known).await
    };
    match by_meaning.await {
        Ok(ranking) => ranking,
        Err(shortfall) => Ranking { relevance: by_words, method: request.fallen_back(shortfall) },
    }
}

pub(crate) fn by_words(question: &str, passages: &[Passage]) -> Vec<Relevance> {
    rank::texts(question, &passages.iter().map(|passage| &passage.text).collect::<Vec<_>>())
}

impl Request {
    pub(crate) fn stops_at_words(&self, is_clear: impl FnOnce() -> bool) -> bool {
        match self.policy {
            Policy::Auto => is_clear(),
            Policy::Only(ranker) => ranker == Ranker::Words,
        }
    }

    pub(crate) fn fallen_back(&self, shortfall: Shortfall) -> Method {
        let is_expected = shortfall.is_users_choice() && self.policy == Policy::Auto;
        Method { models: Vec::new(), shortfall: (!is_expected).then_some(shortfall) }
    }
}

impl Shortfall {
    /// Nothing is amiss if the user turned the models off, or never pulled those for other languages.
    pub fn is_users_choice(&self) -> bool {
        match self {
            Self::Unavailable(Unavailable::Off) => true,
            Self::Unavailable(Unavailable::NotPulled { model, fault }) => {
                model.set == Set::Multilingual && matches!(fault, Condition::Missing(_))
            }
            _ => false,
        }
    }
}

/// The two models that know the language of both the question and the text.
pub(crate) struct Readers {
    embedder: Embedder,
    reranker: Reranker,
    calibration: &'static Calibration,
}

impl Readers {
    pub async fn new(models: &Models, request: &Request, of_text: Language) -> Result<Self, Shortfall> {
        let language = if of_text == Language::English { Language::of(&request.question) } else { of_text };
        let (embedder, reranker) =
            tokio::join!(models.embedder(language, request.deadline), models.reranker(language, request.deadline));
        let calibration = if language == Language::English { &ENGLISH } else { &MULTILINGUAL };
        Ok(Self { embedder: embedder?, reranker: reranker?, calibration })
    }

    pub async fn rank(
        &self,
        request: &Request,
        passages: &[Passage],
        by_words: &[Relevance],
        known: Option<Known>,
    ) -> Result<Ranking, Shortfall> {
        let mut signals = signals_of_words(passages, by_words);
        self.embed(request, passages, known, &mut signals).await?;
        let mut models = vec![self.embedder.model().name];
        let mut relevance = self.calibration.before_reread.relevance(passages, &signals);

        let best_first = rank::best_first(&relevance);
        let is_one_page = passages.iter().all(|passage| passage.source == passages[0].source);
        let is_clear = is_one_page && relevance.iter().any(|it| it.probability >= Some(CLEAR_PROBABILITY));
        let (reread, texts) = first_within(request.effort.max_reread_bytes, best_first, passages);
        if !is_clear && !reread.is_empty() {
            tracing::debug!("rereading {} passages", reread.len());
            let logits = self.reranker.rerank(&request.question, texts, Turn::until(request.deadline)).await;
            for (index, logit) in reread.into_iter().zip(logits) {
                signals[index].reread = Some(logit.ok_or(Shortfall::Deadline)?);
            }
            models.push(self.reranker.model().name);
            relevance = self.calibration.after_reread.relevance(passages, &signals);
        }
        Ok(Ranking { relevance, method: Method { models, shortfall: None } })
    }

    /// Fills in the similarities.
    async fn embed(
        &self,
        request: &Request,
        passages: &[Passage],
        known: Option<Known>,
        signals: &mut [Signals],
    ) -> Result<(), Shortfall> {
        let known = known.filter(|known| known.model == self.embedder.model());
        let mut embeddings = known.map(|known| known.embeddings).unwrap_or_default();
        embeddings.resize(passages.len(), None);

        let mut wanted = first_cut(passages, signals);
        wanted.retain(|&index| embeddings[index].is_none());
        let (wanted, mut texts) = first_within(request.effort.max_embedded_bytes, wanted, passages);
        tracing::debug!("embedding {} of {} passages", wanted.len(), passages.len());
        texts.push(request.question.clone());
        let made: Option<Vec<_>> =
            self.embedder.embed(texts, Turn::until(request.deadline)).await.into_iter().collect();
        let mut made = made.ok_or(Shortfall::Deadline)?;
        let question = made.pop().expect("the question was embedded last");
        for (index, embedding) in wanted.into_iter().zip(made) {
            embeddings[index] = Some(embedding);
        }
        for (signals, embedding) in signals.iter_mut().zip(embeddings) {
            signals.similarity = embedding.map_or(0.0, |embedding| embedding.similarity(&question));
        }
        Ok(())
    }
}

fn signals_of_words(passages: &[Passage], by_words: &[Relevance]) -> Vec<Signals> {
    let signals = |(passage, relevance): (&Passage, &Relevance)| Signals {
        coverage: relevance.coverage,
        length: if passage.kind == BlockKind::Heading { 0.0 } else { (passage.text.len() as f32).ln_1p() },
        ..Signals::default()
    };
    passages.iter().zip(by_words).map(signals).collect()
}

/// The order in which passages are worth embedding: those that have the question's words, and those near them.
fn first_cut(passages: &[Passage], signals: &[Signals]) -> Vec<usize> {
    let mut promise: Vec<_> = signals.iter().map(|signals| signals.coverage).collect();
    for index in 1..promise.len() {
        promise[index] = promise[index].max(NEARNESS * promise[index - 1]);
    }
    for index in (1..promise.len()).rev() {
        promise[index - 1] = promise[index - 1].max(NEARNESS * promise[index]);
    }
    let mut order: Vec<_> = (0..passages.len()).collect();
    order.sort_by(|&a, &b| {
        passages[b].is_selected.cmp(&passages[a].is_selected).then(promise[b].total_cmp(&promise[a]))
    });
    order
}

/// The first of these passages, as far as their texts stay within `max_bytes`, and those texts.
fn first_within(max_bytes: usize, mut order: Vec<usize>, passages: &[Passage]) -> (Vec<usize>, Vec<String>) {
    let mut texts = Vec::new();
    let mut bytes = 0;
    for &index in &order {
        let text = embedded_text(&passages[index]);
        bytes += text.len();
        if bytes > max_bytes {
            break;
        }
        texts.push(text);
    }
    order.truncate(texts.len());
    (order, texts)
}
