//! The nodes to render.

use html5ever::local_name as tag;
use rustc_hash::FxHashSet;

use super::hints::heading_level;
use super::outline::{Contents, Outline};
use super::thread::Post;
use super::visibility;
use super::words::Tally;
use crate::dom::{Dom, NodeId};

/// A kept node's ancestors are kept, so a renderer skips any subtree whose root is not.
#[derive(Clone, Debug)]
pub struct Selection {
    kept: Vec<bool>,
    pub(crate) genre: Genre,
}

/// What kind of text a selection is, where that changes how it is written.
#[derive(Clone, Debug)]
pub(crate) enum Genre {
    Prose,
    Manual,
    Thread(Vec<Post>),
}

impl Selection {
    /// Everything visible under `roots` but buttons, less the subtrees of `removed`.
    pub fn within(dom: &Dom, roots: &[NodeId], removed: &[NodeId]) -> Self {
        let shown = visibility::shown(dom);
        let mut selection = Self::empty(dom);
        for &root in roots.iter().filter(|root| shown[root.index()]) {
            selection.keep(dom, root, dom.end(root), |node| shown[node]);
        }
        // A button in a heading is the heading: that is how accordions are made.
        let is_idle =
            |&button: &NodeId| dom.parent(button).and_then(|parent| dom.name(parent)).and_then(heading_level).is_none();
        let roots: FxHashSet<NodeId> = roots.iter().copied().collect();
        let buttons = dom.elements("button").filter(is_idle).filter(|button| !roots.contains(button));
        selection.without(dom, &buttons.chain(removed.iter().copied()).collect::<Vec<_>>())
    }

    /// What either keeps.
    pub fn with(mut self, other: &Self) -> Self {
        self.kept.iter_mut().zip(&other.kept).for_each(|(kept, also)| *kept |= also);
        self
    }

    /// The same, less the subtrees of `removed`.
    pub fn without(&self, dom: &Dom, removed: &[NodeId]) -> Self {
        let mut kept = self.kept.clone();
        for &node in removed {
            if kept[node.index()] {
                kept[node.index()..dom.end(node).index()].fill(false);
            }
        }
        Self { kept, genre: self.genre.clone() }
    }

    /// The units for which `kept` is true, with the images, rules and empty cells that stand among them.
    pub fn of_units(dom: &Dom, outline: &Outline, kept: &[bool]) -> Self {
        let is_shown = |node: usize| outline.contents[node] != Contents::Hidden;
        let mut selection = Self::empty(dom);
        for (unit, _) in outline.units.iter().zip(kept).filter(|&(_, &kept)| kept) {
            selection.keep(dom, NodeId(unit.nodes.start), NodeId(unit.nodes.end), is_shown);
        }

        let kept_words = outline.kept_words(kept);
        for region in &outline.regions {
            if !selection.keeps(region.element) && !kept.is_empty() {
                continue;
            }
            let is_mostly_kept = 2.0 * kept_words.over(&region.units) >= outline.word_count(region.units.clone());
            let mut next = region.units.start;
            for child in
                dom.children(region.element).filter(|child| outline.contents[child.index()] == Contents::NoText)
            {
                next += outline.units[next..region.units.end].partition_point(|unit| unit.nodes.start < child.0);
                let [before, after] =
                    [next.wrapping_sub(1), next].map(|unit| region.units.contains(&unit) && kept[unit]);
                let belongs = match dom.name(child) {
                    None | Some(&(tag!("td") | tag!("th") | tag!("br"))) => true,
                    Some(&(tag!("nav") | tag!("footer") | tag!("aside") | tag!("button"))) => false,
                    Some(&tag!("header")) if region.depth == 0 => false,
                    _ => (before && after) || (is_mostly_kept && (before || after || region.units.is_empty())),
                };
                if belongs {
                    selection.keep(dom, child, dom.end(child), is_shown);
                }
            }
        }
        selection
    }

    fn empty(dom: &Dom) -> Self {
        Self { kept: vec![false; dom.node_count()], genre: Genre::Prose }
    }

    pub(super) fn of_genre(self, genre: Genre) -> Self {
        Self { genre, ..self }
    }

    pub fn keeps(&self, node: NodeId) -> bool {
        self.kept[node.index()]
    }

    /// How many words are kept, counted no further than just past `most`.
    pub fn word_count(&self, dom: &Dom, most: u32) -> u32 {
        let mut tally = Tally::default();
        for text in dom.descendants(Dom::ROOT).filter(|&node| self.keeps(node)).filter_map(|node| dom.text(node)) {
            tally.read(text, |_| {});
            if tally.words() > most {
                break;
            }
        }
        tally.words()
    }

    /// Keeps the allowed nodes of a run of siblings, and their ancestors.
    fn keep(&mut self, dom: &Dom, first: NodeId, end: NodeId, is_allowed: impl Fn(usize) -> bool) {
        for node in first.index()..end.index() {
            self.kept[node] = is_allowed(node);
        }
        for ancestor in dom.ancestors(first) {
            if std::mem::replace(&mut self.kept[ancestor.index()], true) {
                break;
            }
        }
    }
}
