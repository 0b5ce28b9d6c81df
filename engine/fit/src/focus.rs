//! Weighs a page's blocks against a query, and filters out the unrelated.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    Completeness, Focus, FocusStatus, Reason, Selection,
    answer::{Answer, HIT, NAMES_SECTION, named_by},
    divide::{Divided, Grain},
    draft::Draft,
    instruction::{self, is_navigation},
};
use crate::rank::{Ranker, Relevance, searchable};
use doc::outline::Outline;

/// What a block gains from its best heading, and from the better of its neighbours.
const FROM_HEADING: f32 = 0.3;
const FROM_NEIGHBOUR: f32 = 0.08;
/// A block that scores less than this share of the best, and is no hit, is unrelated.
const RELATED: f32 = 0.3;

pub struct Weighed<'a> {
    pub selection: &'a Selection,
    /// By block: whether it is still wanted.
    pub wanted: Vec<bool>,
    /// The links that the filter leaves of a list of them.
    pub wanted_parts: FxHashMap<usize, Vec<Range<usize>>>,
    /// The blocks that the filter dropped.
    pub filtered: Vec<usize>,
    /// The wanted blocks, in runs that stay together.
    pub groups: Vec<Range<usize>>,
    /// By block, from 0 to 1.
    pub salience: Vec<f32>,
    /// None when nothing matches.
    pub answer: Option<Answer>,
    /// A fragment or selectors left out a hit, and kept none.
    pub answer_was_cut: bool,
    pub relevance: Vec<Relevance>,
}

impl<'a> Weighed<'a> {
    /// Weighs the selected blocks from `start` on.
    pub fn one(selection: &'a Selection, start: usize, query: &str, filter: bool) -> (Ranker, Self) {
        let (ranker, mut weighed) = Self::all(&[selection], start, query, filter);
        (ranker, weighed.remove(0))
    }

    /// Weighs several pages on one scale.
    pub fn all(selections: &[&'a Selection], start: usize, query: &str, filter: bool) -> (Ranker, Vec<Self>) {
        let blocks = selections.iter().flat_map(|selection| &selection.page.blocks);
        let texts = blocks.map(|block| if query.is_empty() { "".into() } else { searchable(&block.text) });
        let (ranker, relevance) = Ranker::new(query, &texts.collect::<Vec<_>>());
        let mut relevance = relevance.into_iter();
        let mut all: Vec<_> = (selections.iter())
            .map(|selection| Self::new(selection, start, relevance.by_ref().take(selection.cuts.len()).collect()))
            .collect();
        let best =
            all.iter().flat_map(|weighed| &weighed.relevance).map(|relevance| relevance.score).fold(0.0, f32::max);
        let most_salient = all.iter().flat_map(|weighed| &weighed.salience).copied().fold(0.0, f32::max);
        for weighed in all.iter_mut().filter(|_| best > 0.0) {
            weighed.salience.iter_mut().for_each(|salience| *salience /= most_salient);
            if filter {
                weighed.filter(&ranker, best);
            }
        }
        (ranker, all)
    }

    fn new(selection: &'a Selection, start: usize, mut relevance: Vec<Relevance>) -> Self {
        let page = &*selection.page;
        let wanted: Vec<_> = selection.cuts.iter().enumerate().map(|(at, cut)| at >= start && cut.is_none()).collect();
        let hit_was_cut =
            selection.cuts.iter().zip(&relevance).any(|(cut, found)| cut.is_some() && found.coverage >= HIT);
        relevance
            .iter_mut()
            .zip(&wanted)
            .filter(|(_, wanted)| !**wanted)
            .for_each(|(found, _)| *found = Relevance::default());

        let score = |index: usize| relevance.get(index).map_or(0.0, |relevance| relevance.score);
        let salience = (0..wanted.len()).map(|index| {
            let beside =
                [index.wrapping_sub(1), index + 1].into_iter().filter(|&at| at < wanted.len() && !page.is_heading(at));
            score(index)
                + FROM_HEADING * page.ancestors(index).map(score).fold(0.0, f32::max)
                + FROM_NEIGHBOUR * beside.map(score).fold(0.0, f32::max)
        });
        let mut this = Self {
            selection,
            groups: instruction::groups(page, &wanted),
            salience: salience.collect(),
            wanted,
            wanted_parts: FxHashMap::default(),
            filtered: Vec::new(),
            answer: None,
            answer_was_cut: false,
            relevance,
        };
        this.answer = Answer::find(&this);
        this.answer_was_cut = hit_was_cut && this.status() != FocusStatus::Hit;
        this
    }

    pub fn page(&self) -> &'a Outline {
        &self.selection.page
    }

    pub fn wanted_bytes(&self, index: usize) -> Vec<Range<usize>> {
        let whole = || std::iter::once(0..self.page().blocks[index].text.len()).collect();
        self.wanted_parts.get(&index).cloned().unwrap_or_else(whole)
    }

    fn status(&self) -> FocusStatus {
        self.answer.as_ref().map_or(FocusStatus::Miss, |answer| answer.status)
    }

    /// Drops what is unrelated to the query. `best` is the best score on any page.
    fn filter(&mut self, ranker: &Ranker, best: f32) {
        let page = self.page();
        let is_related = |found: &Relevance| found.score >= RELATED * best || found.coverage >= HIT;
        let mut kept: Vec<_> = self.relevance.iter().map(is_related).collect();
        for heading in page.headings().filter(|&heading| self.relevance[heading].coverage >= NAMES_SECTION) {
            kept[named_by(page, heading)].fill(true);
        }
        // Of several pages, only one with something related has an answer worth keeping.
        if let Some(answer) = self.answer.as_ref().filter(|_| kept.contains(&true)) {
            kept[answer.blocks.clone()].fill(true);
        }
        for group in &self.groups {
            let is_kept = kept[group.clone()].contains(&true);
            kept[group.clone()].fill(is_kept);
            if is_kept {
                page.ancestors(group.start).for_each(|heading| kept[heading] = true);
            }
        }
        self.filtered = (0..kept.len()).filter(|&index| self.wanted[index] && !kept[index]).collect();
        self.filtered.iter().for_each(|&index| self.wanted[index] = false);
        self.groups.retain(|group| kept[group.start]);

        for index in (0..kept.len()).filter(|&index| self.wanted[index] && is_navigation(&page.blocks[index])) {
            let divided = Divided::new(&page.blocks[index]);
            let links = divided.units(&[Grain::Row, Grain::NestedRow], 0..divided.len());
            let found = ranker.parts(
                &links.iter().map(|link| searchable(&page.blocks[index].text[link.clone()])).collect::<Vec<_>>(),
            );
            let best = found.iter().map(|found| found.score).fold(0.0, f32::max);
            let related: Vec<_> = links
                .iter()
                .zip(found)
                .filter(|(_, found)| found.score >= RELATED * best)
                .map(|(link, _)| link.clone())
                .collect();
            if related.len() < links.len() {
                self.wanted_parts.insert(index, related);
            }
        }
    }

    /// The heading that the page opens with.
    pub fn title(&self) -> Option<usize> {
        self.selection.indexes().next().filter(|&first| self.selection.page.is_heading(first))
    }

    /// Takes the title back from the filter.
    pub fn keep_title(&mut self) {
        if let Some(title) = self.title().filter(|&title| !self.wanted[title]) {
            self.wanted[title] = true;
            self.filtered.remove(0);
            self.groups.insert(0, title..title + 1);
        }
    }

    pub fn salience_of(&self, group: &Range<usize>) -> f32 {
        self.salience[group.clone()].iter().copied().fold(0.0, f32::max)
    }

    pub fn focus(&self) -> Focus {
        let page = self.page();
        let heading = self.answer.as_ref().and_then(|answer| page.heading_of(answer.blocks.start));
        Focus { status: self.status(), matched_anchor: heading.map(|heading| page.anchor(heading).into()) }
    }

    pub fn completeness(&self, draft: &Draft, needed: impl FnOnce() -> usize) -> Completeness {
        let was_cut = |answer: &Answer| self.selection.cuts[answer.blocks.clone()].iter().any(Option::is_some);
        if self.answer_was_cut || self.answer.as_ref().is_some_and(was_cut) {
            Completeness::FILTERED
        } else if draft.answer_truncated {
            Completeness::truncated(needed())
        } else {
            Completeness::COMPLETE
        }
    }
}

/// Keeps the blocks that relate to a query, with their headings and whole instructions; with `most`, only the best
/// of all pages. Returns each page's best salience.
pub fn keep_relevant(selections: &mut [Selection], query: &str, most: Option<usize>) -> Vec<f32> {
    let (_, all) = Weighed::all(&selections.iter().collect::<Vec<_>>(), 0, query, true);
    let mut groups = Vec::new();
    for (source, weighed) in all.iter().enumerate().filter(|(_, weighed)| weighed.answer.is_some()) {
        let bodies = weighed.groups.iter().filter(|group| !weighed.page().is_heading(group.start));
        groups.extend(bodies.map(|group| (weighed.salience_of(group), source, group.clone())));
    }
    groups.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut kept: Vec<_> = selections.iter().map(|selection| vec![false; selection.cuts.len()]).collect();
    let mut best = vec![0.0_f32; selections.len()];
    for (salience, source, group) in groups.into_iter().take(most.unwrap_or(usize::MAX)) {
        best[source] = best[source].max(salience);
        selections[source].page.ancestors(group.start).chain(group).for_each(|index| kept[source][index] = true);
    }
    selections.iter_mut().zip(kept).for_each(|(selection, kept)| selection.keep(&kept, Reason::FocusFiltered));
    best
}
