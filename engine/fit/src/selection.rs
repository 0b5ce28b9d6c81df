//! A page, and which of its blocks are still wanted.

use std::{
    ops::{Deref, Range},
    sync::{Arc, OnceLock},
};

use super::{Focus, FocusStatus, Reason, draft::Loss};
use doc::{Block, outline::Outline};

/// Dereferences to the blocks that are kept. It remembers the others, so that a reply can say what it left out.
#[derive(Clone, Debug)]
pub struct Selection {
    pub(crate) page: Arc<Outline>,
    pub(super) cuts: Vec<Option<Reason>>,
    /// How a fragment or selectors fared.
    pub(super) focus: Option<Focus>,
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
            if !is_duplicate(nth) || nth == 0 && self.page.is_heading(index) {
                self.page.ancestors(index).chain([index]).for_each(|index| kept[index] = true);
            }
        }
        let dropped = self.indexes().filter(|&index| !kept[index]).count();
        self.keep(&kept, Reason::Duplicate);
        dropped
    }

    /// Keeps those of the kept blocks that `keep` picks, given their place among those.
    pub fn retain(&mut self, mut keep: impl FnMut(usize, &Block) -> bool) {
        let mut kept = vec![false; self.cuts.len()];
        self.indexes().enumerate().for_each(|(nth, index)| kept[index] = keep(nth, &self.page.blocks[index]));
        self.keep(&kept, Reason::Selectors);
    }

    /// Keeps the section that a decoded URL fragment leads to. An unknown fragment keeps everything, and gives false.
    pub fn select_fragment(&mut self, fragment: &str) -> bool {
        let section = self.page.find(fragment);
        let status = if section.is_some() { FocusStatus::Hit } else { FocusStatus::Miss };
        self.focus = Some(Focus { status, matched_anchor: section.as_ref().map(|_| fragment.into()) });
        section.map(|section| self.keep_sections(&[section], Reason::Fragment)).is_some()
    }

    /// Keeps the sections with these heading texts or anchors, and returns the selectors that matched nothing.
    pub fn select_sections<'a>(&mut self, selectors: &'a [String]) -> Vec<&'a str> {
        let (mut sections, mut missed) = (Vec::new(), Vec::new());
        for selector in selectors {
            let name = selector.trim().trim_start_matches('#').trim_start();
            let by_anchor = self.page.find(name).into_iter();
            let by_text = self.page.titled(name).filter(|_| selector.strip_prefix('#') != Some(name));
            let before = sections.len();
            let found = by_anchor.chain(by_text.map(|heading| self.page.section_of(heading)));
            sections.extend(found.filter(|section| self.cuts[section.clone()].contains(&None)));
            missed.extend((sections.len() == before).then_some(selector.as_str()));
        }
        self.keep_sections(&sections, Reason::Selectors);
        missed
    }

    fn keep_sections(&mut self, sections: &[Range<usize>], reason: Reason) {
        let mut inside = vec![false; self.cuts.len()];
        sections.iter().for_each(|section| inside[section.clone()].fill(true));
        self.keep(&inside, reason);
    }

    /// `kept` has a place for each block of the whole page.
    pub(super) fn keep(&mut self, kept: &[bool], reason: Reason) {
        for (cut, _) in self.cuts.iter_mut().zip(kept).filter(|(cut, kept)| cut.is_none() && !**kept) {
            *cut = Some(reason);
            self.kept = Some(Arc::default());
        }
    }

    /// Takes over what was worked out for an earlier selection, if that was of the same page.
    pub fn reuse(&mut self, earlier: &Self) {
        if self.page.blocks == earlier.page.blocks {
            self.page = earlier.page.clone();
        }
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.page.blocks.iter().map(|block| block.text.len() + 2 * size_of::<Block>()).sum()
    }

    pub(super) fn losses(&self) -> Vec<Loss> {
        self.cuts.iter().enumerate().filter_map(|(block, cut)| Some(Loss::whole(&self.page, block, (*cut)?))).collect()
    }

    /// Where the kept blocks stand in the whole page.
    pub(super) fn indexes(&self) -> impl Iterator<Item = usize> {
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
