//! A page, and which of its blocks are still wanted.

use std::{
    ops::{Deref, Range},
    sync::{Arc, OnceLock},
};

use doc::{Block, outline::Outline};

use crate::{Focus, FocusStatus, Reason, draft::Loss, split::split_all};

/// Dereferences to the blocks that are kept. It remembers the others, so that a reply can say what it left out.
#[derive(Clone, Debug)]
pub struct Selection {
    pub(crate) page: Arc<Outline>,
    /// By block: why it was dropped, if it was.
    pub(crate) cuts: Vec<Option<Reason>>,
    /// How a fragment or selectors fared.
    pub(crate) focus: Option<Focus>,
    /// A copy of the kept blocks, made on first need. None while all are kept.
    kept: Option<Arc<OnceLock<Vec<Block>>>>,
}

impl Selection {
    pub fn new(blocks: Vec<Block>) -> Self {
        Self { cuts: vec![None; blocks.len()], page: Arc::new(Outline::new(blocks)), focus: None, kept: None }
    }

    /// Drops the kept blocks that `is_duplicate` picks by their place among those, and returns how many went.
    ///
    /// The title stays, and so does any heading that still has something under it.
    pub fn drop_duplicates(&mut self, is_duplicate: impl Fn(usize) -> bool) -> usize {
        let mut kept = vec![false; self.cuts.len()];
        for (nth, index) in self.indexes().enumerate() {
            if !is_duplicate(nth) || (nth == 0 && self.page.is_heading(index)) {
                for index in self.page.ancestors(index).chain([index]) {
                    kept[index] = true;
                }
            }
        }
        let dropped = self.indexes().filter(|&index| !kept[index]).count();
        self.keep(&kept, Reason::Duplicate);
        dropped
    }

    /// Keeps those of the kept blocks that `keep` picks, given their place among those.
    pub fn retain(&mut self, mut keep: impl FnMut(usize, &Block) -> bool) {
        let mut kept = vec![false; self.cuts.len()];
        for (nth, index) in self.indexes().enumerate() {
            kept[index] = keep(nth, &self.page.blocks[index]);
        }
        self.keep(&kept, Reason::Selectors);
    }

    /// Keeps the section that a decoded URL fragment leads to. An unknown fragment keeps everything, and gives false.
    pub fn select_fragment(&mut self, fragment: &str) -> bool {
        let Some(section) = self.page.find(fragment) else {
            self.focus = Some(Focus { status: FocusStatus::Miss, ranker: None, matched_anchor: None });
            return false;
        };
        self.focus = Some(Focus { status: FocusStatus::Hit, ranker: None, matched_anchor: Some(fragment.into()) });
        self.keep_sections(&[section], Reason::Fragment);
        true
    }

    /// Keeps the sections with these heading texts or anchors, and returns the selectors that matched nothing.
    pub fn select_sections<'a>(&mut self, selectors: &'a [String]) -> Vec<&'a str> {
        let mut sections = Vec::new();
        let mut missed = Vec::new();
        for selector in selectors {
            let mut found = self.sections_named(selector);
            found.retain(|section| self.cuts[section.clone()].contains(&None));
            if found.is_empty() {
                missed.push(selector.as_str());
            }
            sections.append(&mut found);
        }
        self.keep_sections(&sections, Reason::Selectors);
        missed
    }

    /// `#name` is an anchor, and names one section. Anything else also names each heading with that text.
    fn sections_named(&self, selector: &str) -> Vec<Range<usize>> {
        let name = selector.trim().trim_start_matches('#').trim_start();
        let mut sections = Vec::from_iter(self.page.find(name));
        if selector.strip_prefix('#') != Some(name) {
            sections.extend(self.page.titled(name).map(|heading| self.page.section_of(heading)));
        }
        sections
    }

    fn keep_sections(&mut self, sections: &[Range<usize>], reason: Reason) {
        let mut inside = vec![false; self.cuts.len()];
        for section in sections {
            inside[section.clone()].fill(true);
        }
        self.keep(&inside, reason);
    }

    /// `kept` has a place for each block of the whole page.
    pub(crate) fn keep(&mut self, kept: &[bool], reason: Reason) {
        for (cut, _) in self.cuts.iter_mut().zip(kept).filter(|(cut, kept)| cut.is_none() && !**kept) {
            *cut = Some(reason);
            self.kept = Some(Arc::default());
        }
    }

    /// Changes each block of the whole page. One that is left without text is gone.
    pub fn rewrite(&mut self, change: impl Fn(&Block) -> Block) {
        let changed = self.page.blocks.iter().map(change).zip(self.cuts.iter().copied());
        self.replace(changed.filter(|(block, _)| !block.text.is_empty()).unzip());
    }

    /// Makes several blocks of each that has more than `max_tokens`. False if there is none.
    pub fn split_blocks(&mut self, max_tokens: usize) -> bool {
        let split = split_all(&self.page, max_tokens);
        if split.iter().all(|parts| parts.len() == 1) {
            return false;
        }
        let with_cut = |(parts, &cut): (Vec<Block>, &Option<Reason>)| parts.into_iter().map(move |part| (part, cut));
        self.replace(split.into_iter().zip(&self.cuts).flat_map(with_cut).unzip());
        true
    }

    fn replace(&mut self, (blocks, cuts): (Vec<Block>, Vec<Option<Reason>>)) {
        self.kept = cuts.iter().any(Option::is_some).then(Arc::default);
        self.page = Arc::new(Outline::new(blocks));
        self.cuts = cuts;
    }

    /// All blocks of the page, those that were dropped included.
    pub fn whole(&self) -> &[Block] {
        &self.page.blocks
    }

    /// As it was before duplicates were dropped, if any were.
    pub(crate) fn with_duplicates(&self) -> Option<Self> {
        if !self.cuts.contains(&Some(Reason::Duplicate)) {
            return None;
        }
        let cuts = self.cuts.iter().map(|cut| cut.filter(|&reason| reason != Reason::Duplicate)).collect();
        Some(Self { cuts, kept: Some(Arc::default()), ..self.clone() })
    }

    /// Takes over what was worked out for an earlier selection, if that was of the same page.
    pub fn reuse(&mut self, earlier: &Self) {
        if self.page.blocks == earlier.page.blocks {
            self.page = earlier.page.clone();
        }
    }

    /// Those of the kept blocks as one text, or a few more.
    pub fn tokens(&self) -> usize {
        self.indexes().map(|index| self.page.size(index).followed).sum()
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.page.blocks.iter().map(|block| block.text.len() + 2 * size_of::<Block>()).sum()
    }

    pub(crate) fn losses(&self) -> Vec<Loss> {
        self.cuts.iter().enumerate().filter_map(|(block, cut)| Some(Loss::whole(&self.page, block, (*cut)?))).collect()
    }

    /// Where the kept blocks stand in the whole page.
    pub(crate) fn indexes(&self) -> impl Iterator<Item = usize> {
        (0..self.cuts.len()).filter(|&index| self.cuts[index].is_none())
    }
}

impl Deref for Selection {
    type Target = [Block];

    fn deref(&self) -> &[Block] {
        let copy = || self.indexes().map(|index| self.page.blocks[index].clone()).collect();
        self.kept.as_ref().map_or(&self.page.blocks, |kept| kept.get_or_init(copy))
    }
}

impl From<Vec<Block>> for Selection {
    fn from(blocks: Vec<Block>) -> Self {
        Self::new(blocks)
    }
}
