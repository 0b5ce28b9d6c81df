//! A page's headings: which blocks they own, and the anchors that name them.

use std::{ops::Range, sync::OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use crate::{
    Block,
    tokens::{Size, count_joined},
};

/// A page's blocks, with what is worked out about them once however often they are fitted.
#[derive(Debug)]
pub struct Outline {
    pub blocks: Vec<Block>,
    parents: Vec<Option<usize>>,
    sizes: OnceLock<Vec<Size>>,
    hashes: OnceLock<Vec<u32>>,
    /// Each heading, with the letters of its text.
    titles: OnceLock<Vec<(usize, String)>>,
    anchors: OnceLock<FxHashMap<usize, String>>,
}

impl Outline {
    pub fn new(blocks: Vec<Block>) -> Self {
        let mut open_headings: Vec<usize> = Vec::new();
        let mut parents = Vec::with_capacity(blocks.len());
        for (index, block) in blocks.iter().enumerate() {
            if block.level.is_some() {
                open_headings.retain(|&heading| blocks[heading].level < block.level);
            }
            parents.push(open_headings.last().copied());
            if block.level.is_some() {
                open_headings.push(index);
            }
        }
        Self {
            parents,
            blocks,
            sizes: OnceLock::new(),
            hashes: OnceLock::new(),
            titles: OnceLock::new(),
            anchors: OnceLock::new(),
        }
    }

    pub fn size(&self, index: usize) -> Size {
        self.sizes.get_or_init(|| self.blocks.iter().map(|block| Size::of(&block.text)).collect())[index]
    }

    /// Tells a block's text from others, in any process.
    pub fn hash(&self, index: usize) -> u32 {
        self.hashes.get_or_init(|| self.blocks.iter().map(|block| short_hash(block.text.as_bytes())).collect())[index]
    }

    pub fn tokens(&self, blocks: Range<usize>) -> usize {
        count_joined(blocks.map(|index| (self.blocks[index].text.as_str(), self.size(index))))
    }

    pub fn is_heading(&self, index: usize) -> bool {
        self.blocks[index].level.is_some()
    }

    pub fn headings(&self) -> impl Iterator<Item = usize> {
        (0..self.blocks.len()).filter(|&index| self.is_heading(index))
    }

    /// The headings above a block, nearest first.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[index], |&heading| self.parents[heading])
    }

    /// The heading of the section that holds a block: the block itself, if it is one.
    pub fn heading_of(&self, index: usize) -> Option<usize> {
        if self.is_heading(index) { Some(index) } else { self.parents[index] }
    }

    /// The section that holds a block, with its subsections.
    pub fn section_of(&self, index: usize) -> Range<usize> {
        let heading = self.heading_of(index);
        let level = heading.and_then(|heading| self.blocks[heading].level).unwrap_or(u8::MAX);
        let ends = |&next: &usize| self.blocks[next].level.is_some_and(|next| next <= level);
        heading.unwrap_or(0)..(index + 1..self.blocks.len()).find(ends).unwrap_or(self.blocks.len())
    }

    /// The fragment that leads to a heading: an id of its own, or else its slug, numbered as GitHub numbers repeats.
    pub fn anchor(&self, heading: usize) -> &str {
        &self.anchors.get_or_init(|| self.all_anchors())[&heading]
    }

    fn all_anchors(&self) -> FxHashMap<usize, String> {
        // An id that is used twice leads to its first block.
        let mut owners = FxHashMap::default();
        for (index, block) in self.blocks.iter().enumerate() {
            for id in &block.anchors {
                owners.entry(id.as_str()).or_insert(index);
            }
        }
        let mut slugs = FxHashSet::default();
        let mut repeats = FxHashMap::<String, usize>::default();
        let mut unused_slug = |base: String| {
            let repeat = repeats.entry(base.clone()).or_default();
            loop {
                let slug = if *repeat == 0 { base.clone() } else { format!("{base}-{repeat}") };
                *repeat += 1;
                if !slug.is_empty() && !owners.contains_key(slug.as_str()) && slugs.insert(slug.clone()) {
                    return slug;
                }
            }
        };
        let mut anchors = FxHashMap::default();
        for heading in self.headings() {
            let block = &self.blocks[heading];
            let own_id = block.anchors.iter().rfind(|id| owners[id.as_str()] == heading && works_as_fragment(id));
            anchors.insert(heading, own_id.cloned().unwrap_or_else(|| unused_slug(slug(&block.visible_text()))));
        }
        anchors
    }

    /// The blocks that a decoded URL fragment selects.
    pub fn find(&self, fragment: &str) -> Option<Range<usize>> {
        let holder = self.blocks.iter().position(|block| block.anchors.iter().any(|id| id == fragment));
        if is_page_number(fragment)
            && let Some(start) = holder
        {
            let opens_page = |&next: &usize| self.blocks[next].anchors.iter().any(|id| is_page_number(id));
            return Some(start..(start + 1..self.blocks.len()).find(opens_page).unwrap_or(self.blocks.len()));
        }
        let by_anchor = || self.headings().find(|&heading| self.anchor(heading) == fragment);
        holder.or_else(by_anchor).or_else(|| self.titled(fragment).next()).map(|index| self.section_of(index))
    }

    /// The headings with this text, whatever the case, spacing and punctuation.
    pub fn titled(&self, text: &str) -> impl Iterator<Item = usize> {
        let letters = |text: &str| slug(text).replace(['-', '_'], "");
        let of_heading = |index: usize| (index, letters(&self.blocks[index].visible_text()));
        let titles = self.titles.get_or_init(|| self.headings().map(of_heading).collect());
        let wanted = letters(text);
        titles.iter().filter(move |(_, title)| !title.is_empty() && *title == wanted).map(|&(index, _)| index)
    }
}

pub fn short_hash(bytes: &[u8]) -> u32 {
    u32::from_le_bytes(Sha256::digest(bytes).as_chunks().0[0])
}

fn is_page_number(id: &str) -> bool {
    id.starts_with("page=")
}

fn works_as_fragment(id: &str) -> bool {
    !id.is_empty() && !is_page_number(id) && !id.contains(|c: char| c == '%' || c.is_whitespace())
}

fn slug(heading: &str) -> String {
    let is_kept = |&c: &char| {
        c.is_alphanumeric() || matches!(c, ' ' | '-' | '_') || unicode_normalization::char::is_combining_mark(c)
    };
    heading.trim().to_lowercase().chars().filter(is_kept).map(|c| if c == ' ' { '-' } else { c }).collect()
}
