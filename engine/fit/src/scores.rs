//! How well the text of some pages answers a query. Fitting reads these, and never the query.

use std::{ops::Range, sync::Arc};

use doc::links::searchable;
use rustc_hash::FxHashMap;

use crate::rank::{Bm25, Relevance};
use crate::{Passage, Ranker, Selection};

/// A smaller one is lost in the rounding of a sum.
const MIN_PROBABILITY: f32 = 1e-5;

/// Scores are made for a list of pages, and used with the same pages in the same order.
#[derive(Clone)]
pub struct Scores {
    pages: Vec<Arc<PageScores>>,
    /// How a large block is divided depends on the budget, so words score its parts only when they are known.
    words: Option<Arc<Bm25>>,
    ranker: Ranker,
}

#[derive(Default)]
struct PageScores {
    blocks: Vec<Relevance>,
    /// For a block, its scored passages in order.
    passages: FxHashMap<usize, Vec<ScoredBytes>>,
}

struct ScoredBytes {
    bytes: Range<usize>,
    relevance: Relevance,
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
        let (words, relevance) = Bm25::new(query, &texts);
        let mut relevance = relevance.into_iter();
        let of_page = |selection: &&Selection| {
            let blocks = relevance.by_ref().take(selection.page.blocks.len()).collect();
            Arc::new(PageScores { blocks, ..PageScores::default() })
        };
        Self { pages: pages.iter().map(of_page).collect(), words: Some(Arc::new(words)), ranker: Ranker::Words }
    }

    /// Takes a caller's scores for any of the [`passages`](crate::passages) of these pages; the others score 0.
    /// A block scores as its best passage does. Scores that come with probabilities are by meaning.
    pub fn by_passage<'a>(pages: &[&Selection], scored: impl IntoIterator<Item = (&'a Passage, Relevance)>) -> Self {
        let unscored = |selection: &&Selection| PageScores {
            blocks: vec![Relevance::default(); selection.page.blocks.len()],
            ..PageScores::default()
        };
        let mut pages: Vec<_> = pages.iter().map(unscored).collect();
        let mut ranker = Ranker::Words;
        for (passage, relevance) in scored {
            if relevance.probability.is_some() {
                ranker = Ranker::Meaning;
            }
            // The test also stops NaN.
            if relevance.score > 0.0 {
                pages[passage.source].add(passage, relevance);
            }
        }
        for of_block in pages.iter_mut().flat_map(|page| page.passages.values_mut()) {
            of_block.sort_by_key(|scored| scored.bytes.start);
        }
        Self { pages: pages.into_iter().map(Arc::new).collect(), words: None, ranker }
    }

    /// The scores of some of the pages, in a new order.
    pub fn of_pages(&self, sources: impl IntoIterator<Item = usize>) -> Self {
        let pages = sources.into_iter().map(|source| self.pages[source].clone()).collect();
        Self { pages, words: self.words.clone(), ranker: self.ranker }
    }

    pub fn ranker(&self) -> Ranker {
        self.ranker
    }

    /// By block of the whole page.
    pub fn of_blocks(&self, source: usize) -> &[Relevance] {
        &self.pages[source].blocks
    }

    pub fn of_all_blocks(&self) -> Vec<Relevance> {
        self.pages.iter().flat_map(|page| &page.blocks).copied().collect()
    }

    /// Scores that are comparable among these parts.
    pub(crate) fn of_parts(&self, parts: &[Part]) -> Vec<f32> {
        if let Some(words) = &self.words {
            let texts: Vec<_> = parts.iter().map(|part| searchable(&part.markdown[part.bytes.clone()])).collect();
            return words.parts(&texts).iter().map(|relevance| relevance.score).collect();
        }
        let score = |part: &Part| {
            let passages = self.pages[part.source].overlapping(part.block, part.bytes.clone());
            highest(passages.map(|passage| passage.relevance.score))
        };
        parts.iter().map(score).collect()
    }

    /// The probability that the answer is within these bytes of a block. A passage that is cut counts in proportion.
    pub(crate) fn probability_in(&self, source: usize, block: usize, bytes: &Range<usize>) -> f32 {
        let inside = |passage: &ScoredBytes| {
            let shared = passage.bytes.end.min(bytes.end) - passage.bytes.start.max(bytes.start);
            passage.relevance.probability.unwrap_or(0.0) * shared as f32 / passage.bytes.len().max(1) as f32
        };
        self.pages[source].overlapping(block, bytes.clone()).map(inside).sum()
    }

    /// What turns a page's probabilities into odds, which compare between pages.
    pub(crate) fn odds_factor(&self, source: usize) -> f32 {
        let answers: f32 = self.of_blocks(source).iter().filter_map(|block| block.probability).sum();
        1.0 / (1.0 - answers).max(MIN_PROBABILITY)
    }

    /// Where the first scored passage within these bytes of a block starts.
    pub(crate) fn passage_in(&self, source: usize, block: usize, bytes: &Range<usize>) -> Option<usize> {
        self.pages[source].overlapping(block, bytes.clone()).next().map(|passage| passage.bytes.start)
    }
}

impl PageScores {
    fn add(&mut self, passage: &Passage, relevance: Relevance) {
        let block = &mut self.blocks[passage.block];
        block.score = block.score.max(relevance.score);
        block.coverage = block.coverage.max(relevance.coverage);
        if let Some(probability) = relevance.probability {
            *block.probability.get_or_insert(0.0) += probability;
        }
        self.passages.entry(passage.block).or_default().push(ScoredBytes { bytes: passage.bytes.clone(), relevance });
    }

    fn overlapping(&self, block: usize, bytes: Range<usize>) -> impl Iterator<Item = &ScoredBytes> {
        let passages = self.passages.get(&block).map_or(&[][..], Vec::as_slice);
        let first = passages.partition_point(|passage| passage.bytes.end <= bytes.start);
        passages[first..].iter().take_while(move |passage| passage.bytes.start < bytes.end)
    }
}

/// The highest of some scores, or 0.
pub(crate) fn highest(scores: impl IntoIterator<Item = f32>) -> f32 {
    scores.into_iter().fold(0.0, f32::max)
}
