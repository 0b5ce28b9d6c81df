//! A page's headings and entries: which blocks they own, and the anchors that name them.
//!
//! An entry is a block that [says how many blocks it owns](Block::entry), such as a signature with its description.

use std::{ops::Range, sync::OnceLock};

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use crate::{
    Block,
    markdown::draft::{is_invisible, one_line},
    text::shortened,
    tokens::{Size, count_joined},
};

/// Under this many headings and entries, a further entry owns nothing.
const MAX_DEPTH: usize = 24;
/// A signature is cut to this length where it stands as a title.
const MAX_TITLE_CHARS: usize = 80;

/// A page's blocks, with what is worked out about them once however often they are fitted.
#[derive(Debug)]
pub struct Outline {
    pub blocks: Vec<Block>,
    parents: Vec<Option<usize>>,
    /// Where the blocks that each one owns end.
    ends: Vec<usize>,
    sizes: OnceLock<Vec<Size>>,
    hashes: OnceLock<Vec<u32>>,
    /// Each heading, with the letters of its text.
    titles: OnceLock<Vec<(usize, String)>>,
    anchors: OnceLock<FxHashMap<usize, String>>,
}

impl Outline {
    pub fn new(blocks: Vec<Block>) -> Self {
        let (parents, ends) = nest(&blocks);
        Self {
            parents,
            ends,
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

    pub fn is_entry(&self, index: usize) -> bool {
        self.blocks[index].entry.is_some()
    }

    /// A block and those that it owns: a heading's section, or an entry with its description.
    pub fn extent(&self, index: usize) -> Range<usize> {
        index..self.ends[index]
    }

    /// The headings, and the entries that have an anchor, each with its level. An entry is one below what holds it.
    pub fn contents(&self) -> impl Iterator<Item = (usize, u8)> {
        (0..self.blocks.len()).filter(|&index| self.is_listed(index)).map(|index| (index, self.level(index)))
    }

    /// A heading's text, or the start of an entry's.
    pub fn title(&self, index: usize) -> String {
        let text = self.blocks[index].visible_text();
        if self.is_heading(index) {
            return text;
        }
        shortened(&one_line(&text), MAX_TITLE_CHARS)
    }

    /// Whether a block is an item of the [contents](Self::contents).
    pub fn is_listed(&self, index: usize) -> bool {
        self.is_heading(index) || (self.is_entry(index) && self.anchors().contains_key(&index))
    }

    fn level(&self, index: usize) -> u8 {
        let Some(parent) = self.ancestors(index).find(|&parent| self.is_listed(parent)) else {
            return self.blocks[index].level.unwrap_or(1);
        };
        // Signatures that follow each other share one description.
        let is_alias = self.is_entry(parent)
            && self.is_entry(index)
            && self.ends[parent] == self.ends[index]
            && (parent..index).all(|between| self.is_entry(between));
        let least = self.level(parent) + u8::from(!is_alias);
        self.blocks[index].level.unwrap_or(0).max(least)
    }

    /// The headings and entries above a block, nearest first.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[index], |&heading| self.parents[heading])
    }

    /// The heading of the section that holds a block: the block itself, if it is one.
    pub fn heading_of(&self, index: usize) -> Option<usize> {
        std::iter::once(index).chain(self.ancestors(index)).find(|&owner| self.is_heading(owner))
    }

    /// The section that holds a block, with its subsections.
    pub fn section_of(&self, index: usize) -> Range<usize> {
        match self.heading_of(index) {
            Some(heading) => self.extent(heading),
            None => {
                let opens_section = |&next: &usize| self.is_heading(next) && self.parents[next].is_none();
                0..(index + 1..self.blocks.len()).find(opens_section).unwrap_or(self.blocks.len())
            }
        }
    }

    /// The fragment that leads to an item of the [contents](Self::contents): an id of its own, or else a heading's
    /// slug, numbered as GitHub numbers repeats.
    pub fn anchor(&self, listed: usize) -> &str {
        &self.anchors()[&listed]
    }

    fn anchors(&self) -> &FxHashMap<usize, String> {
        self.anchors.get_or_init(|| self.all_anchors())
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
        for (index, block) in self.blocks.iter().enumerate() {
            let own_id = || block.anchors.iter().rfind(|id| owners[id.as_str()] == index && works_as_fragment(id));
            if self.is_heading(index) {
                anchors.insert(index, own_id().cloned().unwrap_or_else(|| unused_slug(slug(&block.visible_text()))));
            } else if self.is_entry(index)
                && let Some(id) = own_id()
            {
                anchors.insert(index, id.clone());
            }
        }
        anchors
    }

    /// The blocks that a decoded URL fragment selects: the innermost entry or section that holds it.
    pub fn find(&self, fragment: &str) -> Option<Range<usize>> {
        // An id may itself be percent-encoded, and is then written in an address as it is.
        let is_wanted =
            |id: &String| id == fragment || (id.contains('%') && percent_decode_str(id).eq(fragment.bytes()));
        let holder = self.blocks.iter().position(|block| block.anchors.iter().any(is_wanted));
        if is_page_number(fragment)
            && let Some(start) = holder
        {
            let opens_page = |&next: &usize| self.blocks[next].anchors.iter().any(|id| is_page_number(id));
            return Some(start..(start + 1..self.blocks.len()).find(opens_page).unwrap_or(self.blocks.len()));
        }
        let by_anchor = || self.headings().find(|&heading| self.anchor(heading) == fragment);
        let holder = holder.or_else(by_anchor).or_else(|| self.titled(fragment).next())?;
        let is_named =
            |&owner: &usize| self.is_heading(owner) || self.is_entry(owner) && !self.blocks[owner].anchors.is_empty();
        let owner = std::iter::once(holder).chain(self.ancestors(holder)).find(is_named);
        Some(owner.map_or_else(|| self.section_of(holder), |owner| self.extent(owner)))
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

/// Each block's parent, and where the blocks that it owns end.
fn nest(blocks: &[Block]) -> (Vec<Option<usize>>, Vec<usize>) {
    let mut parents = Vec::with_capacity(blocks.len());
    let mut ends = Vec::with_capacity(blocks.len());
    let mut open: Vec<usize> = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        // An entry that ends closes the headings in it, and a heading in an entry closes nothing outside it.
        let mut depth = open.iter().position(|&owner| ends[owner] <= index).unwrap_or(open.len());
        while block.level.is_some() && depth > 0 && blocks[open[depth - 1]].level >= block.level {
            depth -= 1;
        }
        for closed in open.drain(depth..) {
            ends[closed] = index;
        }
        parents.push(open.last().copied());
        let end = match block.entry {
            _ if block.level.is_some() => blocks.len(),
            Some(length) if open.len() < MAX_DEPTH => blocks.len().min(index + 1 + length as usize),
            _ => index + 1,
        };
        ends.push(end);
        if end > index + 1 {
            open.push(index);
        }
    }
    (parents, ends)
}

pub fn short_hash(bytes: &[u8]) -> u32 {
    u32::from_le_bytes(Sha256::digest(bytes).as_chunks().0[0])
}

fn is_page_number(id: &str) -> bool {
    id.starts_with("page=")
}

fn works_as_fragment(id: &str) -> bool {
    !id.is_empty() && !is_page_number(id) && !id.contains(|c: char| c.is_whitespace() || is_invisible(c))
}

fn slug(heading: &str) -> String {
    let is_kept = |&c: &char| {
        c.is_alphanumeric() || matches!(c, ' ' | '-' | '_') || unicode_normalization::char::is_combining_mark(c)
    };
    heading.trim().to_lowercase().chars().filter(is_kept).map(|c| if c == ' ' { '-' } else { c }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BlockKind, markdown::compose::heading};

    fn text(text: &str) -> Block {
        Block::new(BlockKind::Paragraph, text)
    }

    fn entry(id: &str, length: u32) -> Block {
        Block { entry: Some(length), anchors: vec![id.to_owned()], ..text(id) }
    }

    #[test]
    fn an_entry_owns_its_description_and_the_headings_in_it() {
        let page = Outline::new(vec![
            heading(2, "Classes"),
            entry("Path", 6),
            text("A path."),
            entry("open", 4),
            entry("open-mode", 3),
            text("Opens it."),
            heading(1, "Returns"),
            text("A file."),
            text("That is all."),
            heading(2, "Notes"),
        ]);
        assert_eq!(Vec::from_iter(page.ancestors(7)), [6, 4, 3, 1, 0]);
        assert_eq!(Vec::from_iter(page.ancestors(8)), [0]);
        assert_eq!(page.heading_of(5), Some(0));
        assert_eq!(["open", "returns", "classes"].map(|id| page.find(id)), [Some(3..8), Some(6..8), Some(0..9)]);
        assert_eq!(Vec::from_iter(page.contents()), [(0, 2), (1, 3), (3, 4), (4, 4), (6, 5), (9, 2)]);
    }
}
