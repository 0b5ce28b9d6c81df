//! The ladder over whole pages. Its first rung reads blocks, so a clear query never pays for splitting them.

use fit::{Scores, Selection, rank};
use models::{Models, Unavailable, blocking};

use crate::ladder::{Readers, by_words};
use crate::reading::language_of;
use crate::{Method, Request, Shortfall};

/// About 70 tokens: one thought, which an embedding can still hold. The ladder is tuned for this size.
const MAX_PASSAGE_BYTES: usize = 320;

pub struct PageRanking {
    pub scores: Scores,
    pub method: Method,
}

/// Scores several pages on one scale. It never fails: without the models, the scores are by words.
pub async fn rank_pages(models: &Models, request: &Request, pages: Vec<Selection>) -> PageRanking {
    let question = request.question.clone();
    let (scores, pages) = blocking(move || (Scores::by_words(&question, &Vec::from_iter(&pages)), pages)).await;
    if request.stops_at_words(|| rank::is_clear(&request.question, &scores.of_all_blocks())) {
        return PageRanking { scores, method: Method::default() };
    }
    match by_meaning(models, request, pages).await {
        Ok(ranking) => ranking,
        Err(shortfall) => PageRanking { scores, method: request.fallen_back(shortfall) },
    }
}

async fn by_meaning(models: &Models, request: &Request, pages: Vec<Selection>) -> Result<PageRanking, Shortfall> {
    if !models.is_on() {
        return Err(Unavailable::Off.into());
    }
    let (passages, pages) = blocking(move || (fit::passages(&Vec::from_iter(&pages), MAX_PASSAGE_BYTES), pages)).await;
    let readers = Readers::new(models, request, language_of(&passages)).await?;
    let question = request.question.clone();
    let (by_words, passages) = blocking(move || (by_words(&question, &passages), passages)).await;
    let ranking = readers.rank(request, &passages, &by_words, None).await?;
    let scores = Scores::by_passage(&Vec::from_iter(&pages), passages.iter().zip(ranking.relevance));
    Ok(PageRanking { scores, method: ranking.method })
}
