//! A question to an index: the index finds candidates, and the ladder that ranks a single page ranks those.

use std::sync::Arc;

use doc::BlockKind;
use fit::{
    Passage, Scores,
    rank::{self, Relevance},
};
use flow::Failure;
use index::{Hit, Snapshot};
use indexmap::IndexSet;
use models::{Embedder, Embedding, Turn};
use ranking::{Effort, Known, Method, PageRanking, Ranking, Request};
use rustc_hash::FxHashSet;
use tokio::time::Instant;

use super::{SiteIndex, pass::Pass};
use crate::values::Document;

/// How many passages the words put before the ranker, and how many the vectors add.
const WORD_CANDIDATES: usize = 300;
const MEANING_CANDIDATES: usize = 100;
/// Candidates without a vector get one now, the best first, up to this much text: while the index is being embedded, and
/// after that, when they are only code, signatures and changelogs.
const MAX_EMBEDDED_BYTES: usize = 24_000;
const MAX_EMBEDDED_BYTES_WHEN_SETTLED: usize = 3_000;
/// Pages are loaded for the best passages, until those would fill the budget this many times.
const BUDGETS_TO_FILL: usize = 2;
const BYTES_PER_TOKEN: usize = 4;
const MAX_PAGES: usize = 20;
/// A passage with this coverage has all of the question but for a function word or an ending.
const WHOLE_COVERAGE: f32 = 0.85;

/// The pages that answer a question, the best first.
pub struct Found {
    /// With their scores.
    pub documents: Vec<Document>,
    /// Their ids in the index.
    pub pages: Vec<i64>,
    pub method: Method,
}

/// Passages that may answer, each text once, the best by its words first.
struct Candidates {
    hits: Vec<Hit>,
    by_words: Vec<Relevance>,
}

impl SiteIndex {
    /// `budget` is the tokens that the answer may take.
    pub async fn search(&self, question: &str, budget: usize, deadline: Instant) -> Result<Found, Failure> {
        let mut request = Request::new(question, deadline);
        let (snapshot, mut candidates) = self.by_words(question).await?;
        let mut ranking = Ranking { relevance: candidates.by_words.clone(), method: Method::default() };
        // Meaning may find what shares no word with the question.
        let has_words = !candidates.hits.is_empty();
        if !(rank::is_literal_query(question) || (has_words && rank::is_clear(question, &candidates.by_words))) {
            let mut known = None;
            if let Some((embedder, embedding)) = self.embed_question(&request).await? {
                let snapshot = snapshot.clone();
                let more = self.work(move |_| {
                    candidates.hits.extend(snapshot.by_meaning(&embedding.0, MEANING_CANDIDATES)?);
                    let candidates = Candidates::new(&snapshot, candidates.hits)?;
                    Ok((snapshot.vectors(&candidates.hits)?, candidates))
                });
                let vectors;
                (vectors, candidates) = more.await?;
                let embeddings = vectors.into_iter().map(|vector| Some(Embedding(vector?.into()))).collect();
                known = Some(Known { model: embedder.model(), embeddings });
            }
            let is_settled = known.is_some() && self.status().await?.unembedded == 0;
            let max_embedded_bytes = if is_settled { MAX_EMBEDDED_BYTES_WHEN_SETTLED } else { MAX_EMBEDDED_BYTES };
            request.effort = Effort { max_embedded_bytes, ..Effort::USUAL };
            // The site counts as one page, so that a probability is that of the whole site's answer.
            let passages = candidates.hits.iter().map(|hit| passage(hit, 0)).collect();
            let models = &self.toolbox.services.models;
            ranking = ranking::rank_by_meaning(models, &request, passages, candidates.by_words, known).await;
            if !ranking.method.models.is_empty() {
                for (relevance, hit) in ranking.relevance.iter_mut().zip(&candidates.hits) {
                    relevance.score *= hit.weight;
                }
            }
        }
        self.load(snapshot, candidates.hits, ranking, budget).await
    }

    /// Whether some entry has all words of the question.
    pub async fn has_whole_match(&self, question: &str) -> Result<bool, Failure> {
        let (_, Candidates { hits, by_words }) = self.by_words(question).await?;
        Ok(hits.iter().zip(by_words).any(|(hit, words)| hit.weight >= 1.0 && words.coverage >= WHOLE_COVERAGE))
    }

    async fn by_words(&self, question: &str) -> Result<(Arc<Snapshot>, Candidates), Failure> {
        let question = question.to_owned();
        let found = self.work(move |index| {
            let snapshot = index.ask(&question)?;
            let candidates = Candidates::new(&snapshot, snapshot.by_words(WORD_CANDIDATES)?)?;
            Ok((index.fact::<Pass>(Pass::FACT)?, snapshot, candidates))
        });
        let (pass, snapshot, candidates) = found.await?;
        if let Some(pass) = pass {
            self.check_access(&pass)?;
        }
        Ok((Arc::new(snapshot), candidates))
    }

    /// By the model that made the index's vectors, if it has any and that model is at hand.
    async fn embed_question(&self, request: &Request) -> Result<Option<(Embedder, Embedding)>, Failure> {
        let Some(model) = self.work(|index| index.model()).await? else { return Ok(None) };
        let embedder = self.toolbox.services.models.embedder(self.language().await?, request.deadline).await;
        let Some(embedder) = embedder.ok().filter(|embedder| embedder.model().name == model) else { return Ok(None) };
        let embedding = embedder.embed(vec![request.question.clone()], Turn::until(request.deadline)).await.remove(0);
        Ok(embedding.map(|embedding| (embedder, embedding)))
    }

    async fn load(
        &self,
        snapshot: Arc<Snapshot>,
        hits: Vec<Hit>,
        Ranking { relevance, method }: Ranking,
        budget: usize,
    ) -> Result<Found, Failure> {
        let mut pages = IndexSet::new();
        let mut scored = Vec::new();
        let mut room = budget.saturating_mul(BUDGETS_TO_FILL * BYTES_PER_TOKEN);
        let mut has_entry = false;
        for index in rank::best_first(&relevance) {
            let hit = &hits[index];
            // A link to an entry adds nothing to the entry, and a site's index can be its longest page by far.
            let is_needless = hit.is_listing && has_entry;
            has_entry |= !hit.is_listing;
            if room > 0 && pages.len() < MAX_PAGES && !is_needless {
                pages.insert(hit.page);
            }
            if let Some(source) = pages.get_index_of(&hit.page) {
                room = room.saturating_sub(hit.bytes.len());
                scored.push((passage(hit, source), relevance[index]));
            }
        }
        let pages = Vec::from_iter(pages);
        let ids = pages.clone();
        let question = snapshot.question().to_owned();
        let stored = self.work(move |_| ids.iter().map(|&page| snapshot.page(page)).collect::<index::Result<Vec<_>>>());
        let documents = stored.await?.into_iter().map(|(record, content)| Document::from_index(record, content));
        let mut documents = documents.collect::<Result<Vec<_>, _>>()?;
        let selections: Vec<_> = documents.iter().map(Document::selection).collect();
        let scores = Scores::by_passage(&selections, scored.iter().map(|(passage, relevance)| (passage, *relevance)));
        let ranking = PageRanking { scores, method: method.clone() };
        Document::attach_scores(documents.iter_mut().collect(), &question, ranking);
        Ok(Found { documents, pages, method })
    }
}

impl Candidates {
    /// Words weigh by how rare they are on the whole site. Those in a passage's headings count for half of its own.
    fn new(snapshot: &Snapshot, hits: Vec<Hit>) -> index::Result<Self> {
        let rank = |texts: Vec<String>| rank::texts_among(snapshot.question(), &texts, |word| snapshot.idf(word));
        let alone = rank(hits.iter().map(|hit| hit.text.clone()).collect())?;
        let mut by_words = rank(hits.iter().map(|hit| passage(hit, 0).with_context()).collect())?;
        for ((relevance, alone), hit) in by_words.iter_mut().zip(alone).zip(&hits) {
            relevance.score = hit.weight * relevance.score.midpoint(alone.score);
        }
        let mut scored: Vec<_> = hits.into_iter().zip(by_words).collect();
        scored.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score));
        let mut seen = FxHashSet::default();
        let (hits, by_words) = scored.into_iter().filter(|(hit, _)| seen.insert(hit.text_hash)).unzip();
        Ok(Self { hits, by_words })
    }
}

fn passage(hit: &Hit, source: usize) -> Passage {
    Passage {
        block: hit.block,
        kind: if hit.is_prose { BlockKind::Paragraph } else { BlockKind::Code },
        bytes: hit.bytes.clone(),
        headings: hit.headings.iter().map(|heading| heading.as_str().into()).collect(),
        ..Passage::alone(source, hit.text.clone())
    }
}
