//! A page as a sequence of text units, which are kept or dropped whole, inside a tree of regions.

use std::hash::BuildHasher;
use std::ops::Range;

use html5ever::local_name as tag;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::hints::{Hint, Hints, Markup, MarkupReader, heading_level};
use super::ranges::Running;
use super::visibility;
use super::words::{Count, Tally, Word, mix};
use crate::dom::text::is_block_level;
use crate::dom::{Dom, NodeId};

/// How many of a unit's first words are remembered.
const MAX_TEXT_WORDS: usize = 48;
/// How many words of the markup inside a unit are.
const MAX_INNER_WORDS: usize = 24;
/// In a table of more nodes than this, a row is one unit. Each cell would take some 300 bytes, and none is clutter.
const MAX_CELL_BY_CELL_NODES: u32 = 10_000;
/// A unit of this many words is prose.
const SENTENCE_WORDS: u32 = 10;

/// A paragraph, heading, cell, label or code block: a run of sibling nodes with no block among them.
#[derive(Debug, Default)]
pub struct Unit {
    pub nodes: Range<u32>,
    pub region: usize,
    /// A range of [`Outline::words`].
    pub text_words: Range<usize>,
    /// The same, for the inline elements inside.
    pub markup_words: Range<usize>,
    pub inner_hints: Hints,
    /// Equal for equal texts, in one run of the program.
    pub fingerprint: Word,
    /// Equal for texts that differ only in their digits.
    pub pattern: Word,
    pub last_letter: char,
    pub fragment_links: u32,
    pub ends_in_link: bool,
    /// Whether a picture or a player stands between the unit before and this one.
    pub follows_media: bool,
}

/// An element that holds units.
#[derive(Debug)]
pub struct Region {
    pub element: NodeId,
    /// The outermost region is its own parent.
    pub parent: usize,
    /// The nearest ancestor that holds more units.
    pub wider: usize,
    pub units: Range<usize>,
    pub markup_words: Range<usize>,
    pub own_hints: Hints,
    /// With those of its ancestors.
    pub hints: Hints,
    pub shape: Word,
    /// Equal for regions that play one part in copies of a template.
    pub path: Word,
    /// How many of its parent's children have its shape.
    pub twins: u32,
    pub depth: u32,
    /// 1 to 6 in a heading, else 0.
    pub heading: u8,
    /// Counts that include the images and fields between its units.
    pub tally: Tally,
}

#[derive(Debug)]
pub struct Outline {
    pub units: Vec<Unit>,
    /// In document order; the first is the whole page.
    pub regions: Vec<Region>,
    pub words: Vec<Word>,
    /// For each node.
    pub contents: Vec<Contents>,
    /// The sum over the units before each index.
    running: Vec<Tally>,
}

/// The most that a node is or holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contents {
    Hidden,
    NoText,
    Text,
    Blocks,
}

/// What an outline is made from.
struct Source<'a> {
    dom: &'a Dom,
    markups: MarkupReader<'a>,
}

impl Outline {
    pub fn of(dom: &Dom) -> Self {
        let contents = contents(dom);
        // Growing copies, which for a moment takes twice the memory. Room that is never used costs none.
        let count = |kind: Contents| contents.iter().filter(|&&node| node == kind).count();
        let blocks = count(Contents::Blocks);
        let mut running = Vec::with_capacity(blocks + 1);
        running.push(Tally::default());
        let mut outline = Self {
            units: Vec::with_capacity(blocks),
            regions: Vec::with_capacity(blocks + count(Contents::Text) / 2),
            words: Vec::new(),
            contents,
            running,
        };
        outline.add_region(&mut Source { dom, markups: MarkupReader::default() }, dom.body(), 0, false);
        outline.relate_regions();
        outline
    }

    pub fn tally(&self, units: Range<usize>) -> Tally {
        self.running[units.end] - self.running[units.start]
    }

    pub fn unit_tally(&self, unit: usize) -> Tally {
        self.tally(unit..unit + 1)
    }

    pub fn word_count(&self, units: Range<usize>) -> f32 {
        self.tally(units).get(Count::Words)
    }

    pub fn unit_words(&self, unit: usize) -> f32 {
        self.word_count(unit..unit + 1)
    }

    pub(super) fn kept_words(&self, kept: &[bool]) -> Running {
        Running::of(kept.iter().enumerate().map(|(unit, &kept)| if kept { self.unit_words(unit) } else { 0.0 }))
    }

    pub fn regions_that(&self, test: impl Fn(&Region) -> bool) -> impl Iterator<Item = &Region> {
        self.regions.iter().filter(move |region| test(region))
    }

    /// The hints around and inside a unit.
    pub fn hints_of(&self, unit: usize) -> Hints {
        self.region_of(unit).hints.with(self.units[unit].inner_hints)
    }

    pub fn region_of(&self, unit: usize) -> &Region {
        &self.regions[self.units[unit].region]
    }

    /// The regions around `unit`, from the inside out, without the page itself.
    pub fn lineage(&self, unit: usize) -> impl Iterator<Item = &Region> {
        let regions = std::iter::successors(Some(self.region_of(unit)), |region| Some(&self.regions[region.parent]));
        regions.take_while(|region| region.depth > 0)
    }

    /// The regions around `unit` that hold other units too, from the inside out; the page repeats without end.
    pub fn surroundings(&self, unit: usize) -> impl Iterator<Item = &Region> {
        let own = self.region_of(unit);
        let first = if own.units.len() > 1 { own } else { &self.regions[own.wider] };
        std::iter::successors(Some(first), |region| Some(&self.regions[region.wider]))
    }

    /// Whether a unit is the title of another page: several words, most of them in a link that leads away.
    pub fn is_teaser(&self, unit: usize) -> bool {
        let tally = self.unit_tally(unit);
        tally.words() >= 3 && tally.per_word(Count::LinkWords) > 0.6 && self.units[unit].fragment_links == 0
    }

    /// A region's share of the page's words.
    pub fn share(&self, region: &Region) -> f32 {
        region.tally.get(Count::Words) / self.regions[0].tally.get(Count::Words).max(1.0)
    }

    fn add_region(&mut self, source: &mut Source, element: NodeId, parent: usize, in_link: bool) -> Tally {
        let dom = source.dom;
        let index = self.regions.len();
        let first_unit = self.units.len();
        let first_word = self.words.len();
        let Markup { hints, shape } = source.markups.read(dom, element, &mut self.words);
        self.regions.push(Region {
            element,
            parent,
            wider: 0,
            units: first_unit..first_unit,
            markup_words: first_word..self.words.len(),
            own_hints: hints,
            hints: Hints::default(),
            shape,
            path: shape,
            twins: 1,
            depth: 0,
            heading: dom.name(element).and_then(heading_level).unwrap_or(0),
            tally: Tally::default(),
        });
        let in_link = in_link || is_link(dom, element);
        let mut tally = if self.is_atom(dom, element) {
            self.add_unit(source, element.0 + 1..dom.end(element).0, index, in_link)
        } else {
            self.add_children(source, element, index, in_link)
        };
        tally.count(Count::Links, is_link(dom, element).into());
        let region = &mut self.regions[index];
        region.units.end = self.units.len();
        region.tally = tally;
        tally
    }

    fn add_children(&mut self, source: &mut Source, element: NodeId, region: usize, in_link: bool) -> Tally {
        let dom = source.dom;
        let mut tally = Tally::default();
        // Where the current run of inline siblings starts, and the line breaks since its last text.
        let mut run_start = element.0 + 1;
        let mut breaks = 0;
        for child in dom.children(element) {
            let contents = self.contents[child.index()];
            if contents >= Contents::Text {
                breaks = 0;
            } else if dom.name(child) == Some(&tag!("br")) {
                breaks += 1;
            }
            if contents == Contents::Blocks {
                tally = tally + self.add_run(source, run_start..child.0, region, in_link);
                tally = tally + self.add_region(source, child, region, in_link);
                run_start = dom.end(child).0;
            } else if breaks == 2 || (contents == Contents::NoText && stands_apart(dom, child)) {
                tally = tally + self.add_run(source, run_start..child.0, region, in_link);
                tally = tally + self.add_run(source, child.0..dom.end(child).0, region, in_link);
                run_start = dom.end(child).0;
                breaks = 0;
            }
        }
        tally + self.add_run(source, run_start..dom.end(element).0, region, in_link)
    }

    /// Adds a run of inline siblings: as a region if one element holds all its text, else as a unit.
    fn add_run(&mut self, source: &mut Source, nodes: Range<u32>, region: usize, in_link: bool) -> Tally {
        let dom = source.dom;
        let siblings =
            std::iter::successors(Some(NodeId(nodes.start)), |&node| (node.0 < nodes.end).then(|| dom.end(node)));
        let mut texts = siblings.filter(|node| node.0 < nodes.end && self.contents[node.index()] >= Contents::Text);
        match (texts.next(), texts.next()) {
            (None, _) => self.count_objects(dom, nodes),
            (Some(only), None) if dom.is_element(only) => {
                let beside =
                    self.count_objects(dom, nodes.start..only.0) + self.count_objects(dom, dom.end(only).0..nodes.end);
                beside + self.add_region(source, only, region, in_link)
            }
            _ => self.add_unit(source, nodes, region, in_link),
        }
    }

    fn count_objects(&self, dom: &Dom, nodes: Range<u32>) -> Tally {
        let mut tally = Tally::default();
        for node in nodes.map(NodeId).filter(|node| self.contents[node.index()] != Contents::Hidden) {
            match dom.name(node) {
                Some(&tag!("img")) => tally.count(Count::Images, 1),
                Some(&tag!("input")) => tally.count(Count::Fields, 1),
                Some(&tag!("a")) => tally.count(Count::Links, 1),
                _ => {}
            }
        }
        tally
    }

    fn add_unit(&mut self, source: &mut Source, nodes: Range<u32>, region: usize, in_link: bool) -> Tally {
        let dom = source.dom;
        let mut tally = self.count_objects(dom, nodes.clone());
        let mut unit = Unit { nodes: nodes.clone(), region, ..Unit::default() };
        let gap = self.units.last().map_or(nodes.start, |last| last.nodes.end)..nodes.start;
        unit.follows_media = gap.map(NodeId).any(|node| is_media(dom, node));
        let with_text = nodes.clone().map(NodeId).filter(|node| self.contents[node.index()] >= Contents::Text);

        let first_word = self.words.len();
        let mut link_end = if in_link { nodes.end } else { 0 };
        for node in with_text.clone() {
            if let Some(text) = dom.text(node) {
                let before = tally.words();
                tally.read(text, |word| {
                    unit.pattern = mix(unit.pattern, word);
                    if self.words.len() - first_word < MAX_TEXT_WORDS {
                        self.words.push(word);
                    }
                });
                tally.count(Count::LinkWords, if node.0 < link_end { tally.words() - before } else { 0 });
                if tally.words() > before {
                    unit.ends_in_link = node.0 < link_end;
                }
                unit.fingerprint = mix(unit.fingerprint, FxBuildHasher.hash_one(text.trim_ascii()) as Word);
                unit.last_letter = text.trim_end().chars().next_back().unwrap_or(unit.last_letter);
            } else if is_link(dom, node) {
                link_end = link_end.max(dom.end(node).0);
                unit.fragment_links += u32::from(dom.attr(node, "href").is_some_and(|href| href.starts_with('#')));
            }
        }
        unit.text_words = first_word..self.words.len();

        for element in with_text.filter(|&node| dom.is_element(node)) {
            if self.words.len() - unit.text_words.end >= MAX_INNER_WORDS {
                break;
            }
            unit.inner_hints = unit.inner_hints.with(source.markups.read(dom, element, &mut self.words).hints);
        }
        unit.markup_words = unit.text_words.end..self.words.len();

        if tally.words() >= SENTENCE_WORDS {
            tally.count(Count::ProseWords, tally.words() - tally.get(Count::LinkWords) as u32);
        }
        self.running.push(self.running[self.units.len()] + tally);
        self.units.push(unit);
        tally
    }

    /// Whether an element is one unit, whatever is inside.
    fn is_atom(&self, dom: &Dom, element: NodeId) -> bool {
        match dom.name(element) {
            Some(&(tag!("pre") | tag!("math"))) => true,
            Some(&tag!("div")) => crate::dom::listing::is_listing(dom, element),
            Some(&tag!("tr")) => self.is_row_of_long_table(dom, element),
            _ => false,
        }
    }

    /// A row with blocks in its cells may lay out a page, so it never counts.
    fn is_row_of_long_table(&self, dom: &Dom, row: NodeId) -> bool {
        let is_long = dom.parent(row).is_some_and(|group| dom.end(group).0 - group.0 > MAX_CELL_BY_CELL_NODES);
        let mut in_cells = dom.children(row).flat_map(|cell| dom.children(cell));
        is_long && in_cells.all(|node| self.contents[node.index()] != Contents::Blocks)
    }

    /// Fills in what a region has from its ancestors and siblings.
    fn relate_regions(&mut self) {
        let mut twins = FxHashMap::<(usize, Word), u32>::with_capacity_and_hasher(self.regions.len(), FxBuildHasher);
        for region in &self.regions[1..] {
            *twins.entry((region.parent, region.shape)).or_default() += 1;
        }
        let page = self.regions[0].tally.get(Count::Words);
        let first_h1 = self.regions.iter().find(|region| region.heading == 1).map_or(usize::MAX, |h1| h1.units.start);
        for index in 1..self.regions.len() {
            let (before, rest) = self.regions.split_at_mut(index);
            let region = &mut rest[0];
            let parent = &before[region.parent];
            // What marks a wrapper around the whole page (`has-sidebar`, `<form>`) says nothing of its text.
            let wrapper_share = if region.units.contains(&first_h1) { 0.7 } else { 0.95 };
            let is_wrapper = region.tally.get(Count::Words) > page * wrapper_share;
            let own = if is_wrapper { region.own_hints.only(Hints::OF_WRAPPERS) } else { region.own_hints };
            // A quotation's footer is its attribution.
            let foreign = if parent.hints.any(Hints::of(&[Hint::Quote, Hint::Figure])) {
                Hints::of(&[Hint::Footer, Hint::Bottom])
            } else {
                Hints::default()
            };
            region.hints = parent.hints.with(own.without(foreign));
            region.wider = if parent.units.len() > region.units.len() { region.parent } else { parent.wider };
            region.path = mix(parent.path.rotate_left(5), region.shape);
            region.twins = twins[&(region.parent, region.shape)];
            region.depth = parent.depth + 1;
            region.heading = if region.heading > 0 { region.heading } else { parent.heading };
        }
    }
}

fn contents(dom: &Dom) -> Vec<Contents> {
    let to_contents = |shown| if shown { Contents::NoText } else { Contents::Hidden };
    let mut contents: Vec<_> = visibility::shown(dom).iter().copied().map(to_contents).collect();
    for node in dom.descendants(Dom::ROOT).rev() {
        let own = match contents[node.index()] {
            Contents::NoText if dom.text(node).is_some_and(|text| !text.trim_start().is_empty()) => Contents::Text,
            Contents::Text if stands_apart(dom, node) => Contents::Blocks,
            own => own,
        };
        contents[node.index()] = own;
        let parent = &mut contents[dom.parent(node).unwrap_or(Dom::ROOT).index()];
        *parent = own.max(*parent);
    }
    contents
}

/// Whether an element's text is judged apart from the text around it. A button's is, unless it is a word of a sentence.
fn stands_apart(dom: &Dom, element: NodeId) -> bool {
    match dom.name(element) {
        Some(&tag!("button")) => !dom.is_text(dom.previous_sibling(element)) || !dom.is_text(dom.next_sibling(element)),
        Some(&tag!("noscript")) => true,
        _ => is_block_level(dom, element),
    }
}

fn is_media(dom: &Dom, node: NodeId) -> bool {
    matches!(dom.name(node), Some(&(tag!("img") | tag!("picture") | tag!("video") | tag!("iframe"))))
}

fn is_link(dom: &Dom, node: NodeId) -> bool {
    dom.name(node) == Some(&tag!("a")) && dom.attr(node, "href").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit_count(html: &str) -> usize {
        Outline::of(&Dom::parse(html)).units.len()
    }

    #[test]
    fn a_long_box_that_starts_like_a_listing_takes_linear_time() {
        let html = format!("<div class=code><div class=line>a</div>{}", "<hr><b>x</b>".repeat(30_000));
        assert_eq!(unit_count(&html), 30_001);
    }

    #[test]
    fn a_repeated_attribute_takes_linear_time() {
        assert_eq!(unit_count(&format!("<div{}>x", " id data-lang".repeat(50_000))), 1);
    }
}
