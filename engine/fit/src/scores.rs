//! How well the text of some pages answers a query. Fitting reads these, and never the query.

use std::ops::Range;

use doc::links::searchable;
use rustc_hash::FxHashMap;

use crate::rank::{Ranker, Relevance};
use crate::{Passage, Selection};

/// Scores are made for a list of pages, and used with the same pages in the same order.
pub struct Scores {
    /// By page, then by block.
    blocks: Vec<Vec<Relevance>>,
    parts: PartScores,
}

/// How a large block is divided depends on the budget, so its parts are scored only when they are known.
enum PartScores {
    ByWords(Ranker),
    /// For a page and a block, its scored passages in order.
    ByPassage(FxHashMap<(usize, usize), Vec<ScoredBytes>>),
}

struct ScoredBytes {
    bytes: Range<usize>,
    score: f32,
}

/// Some bytes of a block, such as a row or a sentence.
pub(crate) struct Part<'a> {
    pub source: usize,
    pub block: usize,
    pub bytes: Range<usize>,
    /// The text of the whole block.
    pub markdown: &'a str,
}

impl Scores {
    /// Scores by the query's words, with BM25, on one scale for all pages.
    pub fn by_words(query: &str, pages: &[&Selection]) -> Self {
        let blocks = pages.iter().flat_map(|selection| &selection.page.blocks);
        let texts: Vec<_> = blocks.map(|block| searchable(&block.text)).collect();
        let (ranker, relevance) = Ranker::new(query, &texts);
        let mut relevance = relevance.into_iter();
        let of_page = |selection: &&Selection| relevance.by_ref().take(selection.page.blocks.len()).collect();
        Self { blocks: pages.iter().map(of_page).collect(), parts: PartScores::ByWords(ranker) }
    }

    /// Takes a caller's scores for any of the [`passages`](crate::passages) of these pages; the others score 0.
    /// A block is as relevant as its best passage.
    pub fn by_passage<'a>(pages: &[&Selection], scored: impl IntoIterator<Item = (&'a Passage, Relevance)>) -> Self {
        let mut blocks: Vec<_> =
            pages.iter().map(|selection| vec![Relevance::default(); selection.page.blocks.len()]).collect();
        let mut passages = FxHashMap::<_, Vec<_>>::default();
        // The filter also stops NaN.
        for (passage, relevance) in scored.into_iter().filter(|(_, relevance)| relevance.score > 0.0) {
            let block = &mut blocks[passage.source][passage.block];
            block.score = block.score.max(relevance.score);
            block.coverage = block.coverage.max(relevance.coverage);
            let scored = ScoredBytes { bytes: passage.bytes.clone(), score: relevance.score };
            passages.entry((passage.source, passage.block)).or_default().push(scored);
        }
        for of_block in passages.values_mut() {
            of_block.sort_by_key(|scored| scored.bytes.start);
        }
        Self { blocks, parts: PartScores::ByPassage(passages) }
    }

    pub(crate) fn of_blocks(&self, source: usize) -> &[Relevance] {
        &self.blocks[source]
    }

    /// Scores that are comparable among these parts.
    pub(crate) fn of_parts(&self, parts: &[Part]) -> Vec<f32> {
        match &self.parts {
            PartScores::ByWords(ranker) => {
                let texts: Vec<_> = parts.iter().map(|part| searchable(&part.markdown[part.bytes.clone()])).collect();
                ranker.parts(&texts).iter().map(|relevance| relevance.score).collect()
            }
            PartScores::ByPassage(passages) => {
                let score = |part: &Part| match passages.get(&(part.source, part.block)) {
                    Some(of_block) => best_overlapping(of_block, &part.bytes),
                    None => 0.0,
                };
                parts.iter().map(score).collect()
            }
        }
    }
}

fn best_overlapping(passages: &[ScoredBytes], bytes: &Range<usize>) -> f32 {
    let first = passages.partition_point(|passage| passage.bytes.end <= bytes.start);
    let overlapping = passages[first..].iter().take_while(|passage| passage.bytes.start < bytes.end);
    highest(overlapping.map(|passage| passage.score))
}

/// The highest of some scores, or 0.
pub(crate) fn highest(scores: impl IntoIterator<Item = f32>) -> f32 {
    scores.into_iter().fold(0.0, f32::max)
}
