//! Weighs a page's blocks by their scores, and filters out the unrelated.

use std::ops::Range;

use doc::{Divided, Grain, outline::Outline};
use rustc_hash::FxHashMap;

use crate::answer::{Answer, SECTION_COVERAGE, SURE_PROBABILITY, listed_owner, named_by, owns_blocks};
use crate::draft::Draft;
use crate::rank::Relevance;
use crate::scores::{Part, Scores, highest};
use crate::{Completeness, Focus, FocusStatus, Ranker, Reason, Selection, instruction};

/// A block's salience gains this share of its best heading's score, so that a matching section is kept together.
const HEADING_WEIGHT: f32 = 0.3;
/// It gains this share of its better neighbour's score, since an answer often runs on into the next block.
const NEIGHBOUR_WEIGHT: f32 = 0.08;
/// The filter drops what scores less than this share of the best, unless it is a match.
const MIN_RELATED_SHARE: f32 = 0.3;

/// One page, with what the scores say of it.
pub struct Weighed<'a> {
    pub selection: &'a Selection,
    pub scores: &'a Scores,
    /// Which of the scored pages this is.
    pub source: usize,
    /// By block: whether it is still wanted.
    pub wanted: Vec<bool>,
    /// For a list of links, the bytes of the items that the filter left.
    pub wanted_parts: FxHashMap<usize, Vec<Range<usize>>>,
    /// The blocks that the filter dropped, in order.
    pub filtered: Vec<usize>,
    /// The wanted blocks, in runs that stay together.
    pub groups: Vec<Range<usize>>,
    /// By block: its own relevance, or none if it was cut or delivered before.
    relevance: Vec<Relevance>,
    /// By block: its score with what it gains from headings and neighbours, from 0 to 1.
    pub salience: Vec<f32>,
    /// None when nothing matches.
    pub answer: Option<Answer>,
    /// A fragment or selectors left out a match, and kept none.
    pub answer_was_cut: bool,
}

impl<'a> Weighed<'a> {
    /// Weighs several pages on one scale, each from the block `start` on.
    pub fn all(selections: &[&'a Selection], scores: &'a Scores, start: usize, filter: bool) -> Vec<Self> {
        let weigh = |(source, &selection)| Self::new(selection, scores, source, start);
        let mut pages: Vec<_> = selections.iter().enumerate().map(weigh).collect();
        let best_score = highest(pages.iter().flat_map(|page| &page.relevance).map(|relevance| relevance.score));
        if best_score == 0.0 {
            return pages;
        }
        let best_salience = highest(pages.iter().flat_map(|page| &page.salience).copied());
        for page in &mut pages {
            for salience in &mut page.salience {
                *salience /= best_salience;
            }
            if filter {
                page.drop_unrelated_blocks(best_score);
                page.drop_unrelated_links();
            }
        }
        pages
    }

    fn new(selection: &'a Selection, scores: &'a Scores, source: usize, start: usize) -> Self {
        let page = &*selection.page;
        let mut relevance = scores.of_blocks(source).to_vec();
        assert_eq!(relevance.len(), page.blocks.len(), "the scores are those of another page");
        let mut wanted = vec![true; page.blocks.len()];
        let mut match_was_cut = false;
        for (index, cut) in selection.cuts.iter().enumerate() {
            match_was_cut |= cut.is_some() && relevance[index].is_match();
            if cut.is_some() || index < start {
                wanted[index] = false;
                relevance[index] = Relevance::default();
            }
        }
        let groups = instruction::groups(page, &wanted);
        let salience: Vec<_> = (0..page.blocks.len()).map(|index| salience(page, &relevance, index)).collect();
        let answer = Answer::find(page, &relevance, &salience, &groups);
        let has_match = relevance.iter().any(Relevance::is_match)
            || answer.as_ref().is_some_and(|answer| answer.status == FocusStatus::Hit);
        Self {
            selection,
            scores,
            source,
            wanted,
            wanted_parts: FxHashMap::default(),
            filtered: Vec::new(),
            groups,
            relevance,
            salience,
            answer,
            answer_was_cut: match_was_cut && !has_match,
        }
    }

    pub fn page(&self) -> &'a Outline {
        &self.selection.page
    }

    pub fn wanted_bytes(&self, index: usize) -> Vec<Range<usize>> {
        let whole = 0..self.page().blocks[index].text.len();
        self.wanted_parts.get(&index).cloned().unwrap_or_else(|| vec![whole])
    }

    pub fn part(&self, block: usize, bytes: Range<usize>) -> Part<'a> {
        Part { source: self.source, block, bytes, markdown: &self.page().blocks[block].text }
    }

    /// `best_score` is the best on any page.
    fn drop_unrelated_blocks(&mut self, best_score: f32) {
        let related = self.related_blocks(best_score);
        for (index, wanted) in self.wanted.iter_mut().enumerate() {
            if *wanted && !related[index] {
                *wanted = false;
                self.filtered.push(index);
            }
        }
        self.groups.retain(|group| related[group.start]);
    }

    /// By block: whether it scores well, is in a section that the query names, or belongs with one that is related.
    fn related_blocks(&self, best_score: f32) -> Vec<bool> {
        let page = self.page();
        let scores_well =
            |relevance: &Relevance| relevance.score >= MIN_RELATED_SHARE * best_score || relevance.is_match();
        let mut related: Vec<_> = self.relevance.iter().map(scores_well).collect();
        for owner in (0..page.blocks.len()).filter(|&index| owns_blocks(page, index)) {
            if self.relevance[owner].coverage >= SECTION_COVERAGE {
                related[named_by(page, owner)].fill(true);
            }
        }
        // Of several pages, only one with something related has an answer worth keeping.
        if let Some(answer) = &self.answer
            && related.contains(&true)
        {
            related[answer.blocks.clone()].fill(true);
        }
        for group in &self.groups {
            if related[group.clone()].contains(&true) {
                related[group.clone()].fill(true);
                for heading in page.ancestors(group.start) {
                    related[heading] = true;
                }
            }
        }
        related
    }

    /// In a list of links, each item is judged alone.
    fn drop_unrelated_links(&mut self) {
        for (index, block) in self.page().blocks.iter().enumerate() {
            if !self.wanted[index] || !block.is_navigation() {
                continue;
            }
            let items = Divided::new(block).split(&[Grain::Row, Grain::NestedRow], 0..block.text.len());
            let parts: Vec<_> = items.into_iter().map(|bytes| self.part(index, bytes)).collect();
            let scores = self.scores.of_parts(&parts);
            let min_score = MIN_RELATED_SHARE * highest(scores.iter().copied());
            let related = parts.iter().zip(scores).filter(|&(_, score)| score >= min_score);
            let related: Vec<_> = related.map(|(part, _)| part.bytes.clone()).collect();
            if related.len() < parts.len() {
                self.wanted_parts.insert(index, related);
            }
        }
    }

    /// The heading that the page opens with.
    pub fn title(&self) -> Option<usize> {
        self.selection.indexes().next().filter(|&first| self.page().is_heading(first))
    }

    /// The first block of text in the section or entry that surely answers.
    pub fn opening(&self) -> Option<usize> {
        let answer = self.answer.as_ref().filter(|answer| answer.is_section && answer.status == FocusStatus::Hit)?;
        answer.blocks.clone().find(|&index| self.wanted[index] && !owns_blocks(self.page(), index))
    }

    /// Takes the title back from the filter.
    pub fn keep_title(&mut self) {
        if let Some(title) = self.title()
            && !self.wanted[title]
        {
            self.wanted[title] = true;
            self.filtered.remove(0);
            self.groups.insert(0, title..title + 1);
        }
    }

    pub fn salience_of(&self, group: &Range<usize>) -> f32 {
        highest(self.salience[group.clone()].iter().copied())
    }

    /// A block that an earlier page has too was dropped, but this page still says it.
    pub fn focus_with_duplicates(&self) -> Focus {
        match self.selection.with_duplicates() {
            Some(whole) => Weighed::new(&whole, self.scores, self.source, 0).focus(),
            None => self.focus(),
        }
    }

    /// Duplicates count here too.
    pub fn has_query_words(&self) -> bool {
        let mut blocks = self.selection.cuts.iter().zip(self.scores.of_blocks(self.source));
        blocks.any(|(cut, relevance)| matches!(cut, None | Some(Reason::Duplicate)) && relevance.coverage > 0.0)
    }

    pub fn focus(&self) -> Focus {
        let owner = self.answer.as_ref().and_then(|answer| listed_owner(self.page(), answer.blocks.start));
        Focus {
            status: self.answer.as_ref().map_or(FocusStatus::Miss, |answer| answer.status),
            ranker: Some(self.scores.ranker()),
            matched_anchor: owner.map(|owner| self.page().anchor(owner).into()),
        }
    }

    /// `needed` gives the budget that would hold the whole answer.
    pub fn completeness(&self, draft: &Draft, needed: impl FnOnce() -> usize) -> Completeness {
        let is_partly_cut = |answer: &Answer| self.selection.cuts[answer.blocks.clone()].iter().any(Option::is_some);
        if self.answer_was_cut || self.answer.as_ref().is_some_and(is_partly_cut) {
            Completeness::FILTERED
        } else if draft.answer_truncated {
            Completeness::truncated(needed())
        } else if draft.losses.is_empty() || self.surely_holds_answer(draft) {
            Completeness::COMPLETE
        } else {
            Completeness::UNKNOWN
        }
    }

    /// By meaning, several places may share the probability, and it is enough that the reply has them all.
    fn surely_holds_answer(&self, draft: &Draft) -> bool {
        match self.scores.ranker() {
            Ranker::Words => self.answer.as_ref().is_some_and(|answer| answer.status == FocusStatus::Hit),
            Ranker::Meaning => draft.probability >= SURE_PROBABILITY,
        }
    }
}

fn salience(page: &Outline, relevance: &[Relevance], index: usize) -> f32 {
    let score = |index: usize| relevance[index].score;
    let neighbours = [index.checked_sub(1), Some(index + 1)].into_iter().flatten();
    let neighbours = neighbours.filter(|&beside| beside < relevance.len() && !owns_blocks(page, beside));
    score(index)
        + HEADING_WEIGHT * highest(page.ancestors(index).map(score))
        + NEIGHBOUR_WEIGHT * highest(neighbours.map(score))
}

/// Keeps the blocks that score well, with their headings and whole instructions; with a `limit`, only that many of the
/// best of all pages. Returns each page's best salience.
pub fn keep_relevant(selections: &mut [Selection], scores: &Scores, limit: Option<usize>) -> Vec<f32> {
    struct Group {
        source: usize,
        blocks: Range<usize>,
        salience: f32,
    }
    let mut groups = Vec::new();
    for weighed in Weighed::all(&selections.iter().collect::<Vec<_>>(), scores, 0, true) {
        if weighed.answer.is_none() {
            continue;
        }
        for blocks in weighed.groups.iter().filter(|blocks| !weighed.page().is_heading(blocks.start)) {
            groups.push(Group {
                source: weighed.source,
                blocks: blocks.clone(),
                salience: weighed.salience_of(blocks),
            });
        }
    }
    groups.sort_by(|a, b| b.salience.total_cmp(&a.salience));
    groups.truncate(limit.unwrap_or(usize::MAX));

    let mut kept: Vec<_> = selections.iter().map(|selection| vec![false; selection.cuts.len()]).collect();
    let mut best = vec![0.0_f32; selections.len()];
    for Group { source, blocks, salience } in groups {
        best[source] = best[source].max(salience);
        for index in selections[source].page.ancestors(blocks.start).chain(blocks) {
            kept[source][index] = true;
        }
    }
    for (selection, kept) in selections.iter_mut().zip(kept) {
        selection.keep(&kept, Reason::FocusFiltered);
    }
    best
}
