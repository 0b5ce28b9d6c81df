//! Tells text that is hidden for now, until a click or a scroll, from text that is hidden for good.

use std::cell::OnceCell;

use html5ever::{LocalName, local_name as tag};
use rustc_hash::FxHashSet;

use crate::css::Hiding;
use crate::dom::{Dom, NodeId};
use crate::extract::words::{Word, name_words, word};

/// How many nodes are searched for a control or a twin, around or inside an element.
const MAX_SEARCHED_NODES: usize = 40;
/// A parent's classes are read again for each hidden child, so only their start is.
const MAX_NAME_BYTES: usize = 200;
const MIN_ARTICLE_PARAGRAPHS: usize = 3;

#[rustfmt::skip]
const PANELS: &[Word] = &[
    word("pane"), word("tabpanel"), word("tabcontent"), word("accordion"), word("faq"), word("collapse"),
    word("collapsible"), word("expander"), word("spoiler"), word("footnote"), word("answer"),
];
/// What holds a title that opens the rest.
#[rustfmt::skip]
const FOLDERS: &[Word] = &[
    word("accordion"), word("faq"), word("collapsible"), word("collapsed"), word("expandable"), word("spoiler"),
    word("toggle"), word("tabs"), word("footnote"),
];
const OPENERS: &[Word] = &[word("toggle"), word("toggler"), word("trigger"), word("expand"), word("question")];
#[rustfmt::skip]
const ENTRANCES: &[Word] = &[
    word("fade"), word("animate"), word("animated"), word("animation"), word("reveal"), word("wow"), word("aos"),
    word("appear"), word("scroll"), word("motion"), word("slide"), word("slides"), word("slider"), word("carousel"),
];
const PAGERS: &[Word] = &[word("next"), word("tab"), word("tabs"), word("tablist")];

pub struct Reveals<'a> {
    dom: &'a Dom,
    /// The ids that the controls met so far can reveal.
    controlled: FxHashSet<&'a str>,
    /// Whether a section has been found to fade in.
    fades_in: bool,
    page: OnceCell<Page>,
}

struct Page {
    has_scripts: bool,
    /// The first `h1` and the first `<main>`.
    landmarks: [Option<NodeId>; 2],
    paragraphs: Vec<NodeId>,
    /// For each paragraph and the end, the length of the text of those before.
    bytes_before: Vec<usize>,
}

impl Page {
    fn of(dom: &Dom) -> Self {
        let mut page = Self { has_scripts: false, landmarks: [None; 2], paragraphs: Vec::new(), bytes_before: vec![0] };
        let mut read_to = Dom::ROOT;
        for node in dom.descendants(Dom::ROOT) {
            match dom.name(node) {
                Some(&tag!("script")) => page.has_scripts = true,
                Some(&tag!("h1")) => _ = page.landmarks[0].get_or_insert(node),
                Some(&tag!("main")) => _ = page.landmarks[1].get_or_insert(node),
                Some(&tag!("p")) if node >= read_to => {
                    read_to = dom.end(node);
                    let bytes: usize = dom.descendants(node).filter_map(|inner| dom.text(inner)).map(str::len).sum();
                    page.bytes_before.push(page.bytes_before[page.paragraphs.len()] + bytes);
                    page.paragraphs.push(node);
                }
                _ => {}
            }
        }
        page
    }
}

impl<'a> Reveals<'a> {
    pub fn of(dom: &'a Dom) -> Self {
        Self { dom, controlled: FxHashSet::default(), fades_in: false, page: OnceCell::new() }
    }

    pub fn note_control(&mut self, attribute: &LocalName, value: &'a str) {
        if *attribute == tag!("aria-controls") {
            self.controlled.extend(value.split_ascii_whitespace());
        } else if let Some(id) = value.strip_prefix('#') {
            // `href`, `data-target` and their like.
            self.controlled.insert(id);
        }
    }

    pub fn shows(&mut self, element: NodeId, hiding: Hiding) -> bool {
        match hiding {
            Hiding::Closed => self.opens(element),
            Hiding::Invisible => self.opens(element) || self.has_entrance(element),
            Hiding::Transparent => {
                self.opens(element)
                    || self.is_veiled(element)
                    || self.has_entrance(element)
                    || self.is_faded_in(element)
            }
            Hiding::Displaced => self.is_named(element, PANELS) || self.has_entrance(element),
        }
    }

    /// Whether an element holds the page itself, which a style sheet hides only until fonts or scripts have loaded,
    /// or the bulk of its article, which a script shows once it has counted the visit.
    pub fn is_veiled(&self, element: NodeId) -> bool {
        let dom = self.dom;
        let page = self.page();
        let is_large = dom.end(element).0 - element.0 > dom.end(Dom::ROOT).0 / 8;
        let holds_page = is_large && page.landmarks.iter().flatten().any(|&landmark| dom.contains(element, landmark));
        let [first, end] = [element, dom.end(element)].map(|node| page.paragraphs.partition_point(|&at| at < node));
        let is_bulk = end - first >= MIN_ARTICLE_PARAGRAPHS
            && 3 * (page.bytes_before[end] - page.bytes_before[first]) > page.bytes_before[page.paragraphs.len()];
        holds_page || (is_bulk && page.has_scripts)
    }

    fn page(&self) -> &Page {
        self.page.get_or_init(|| Page::of(self.dom))
    }

    fn opens(&self, element: NodeId) -> bool {
        let dom = self.dom;
        // React streams the late parts of a page as hidden `S:n` elements. Without its scripts they stay so.
        let is_controlled = |id: &str| id.starts_with("S:") || self.controlled.contains(id);
        let before = siblings(dom, element, Dom::previous_sibling).next();
        let is_folded = || before.is_some() && dom.parent(element).is_some_and(|parent| self.is_named(parent, FOLDERS));
        dom.attr(element, "role") == Some("tabpanel")
            || dom.attr(element, "id").is_some_and(is_controlled)
            || self.is_named(element, PANELS)
            || is_folded()
            || before.is_some_and(|before| self.is_opener(before))
            || self.is_rest_of_text(element)
            || self.is_slide(element)
    }

    fn is_opener(&self, element: NodeId) -> bool {
        let dom = self.dom;
        let expands = |node| dom.attr(node, "aria-expanded") == Some("false") || dom.attr(node, "onclick").is_some();
        expands(element) || dom.descendants(element).take(3).any(expands) || self.is_named(element, OPENERS)
    }

    /// Whether it is named as what "Read more" shows.
    fn is_rest_of_text(&self, element: NodeId) -> bool {
        self.is_named(element, &[word("more"), word("readmore")]) && !matches!(self.dom.tag(element), "a" | "button")
    }

    /// Whether it is one of several like sections, with a control beside them that goes from one to another.
    fn is_slide(&self, element: NodeId) -> bool {
        let dom = self.dom;
        let Some(class) = dom.classes(element).next().filter(|&class| super::hiding_of_class(class).is_none()) else {
            return false;
        };
        let beside = || siblings(dom, element, Dom::previous_sibling).chain(siblings(dom, element, Dom::next_sibling));
        let beside_parent = dom.parent(element).into_iter().flat_map(|parent| {
            siblings(dom, parent, Dom::previous_sibling).take(1).chain(siblings(dom, parent, Dom::next_sibling).take(1))
        });
        let is_twin =
            |&other: &NodeId| dom.name(other) == dom.name(element) && dom.classes(other).next() == Some(class);
        let is_control = |node| dom.name(node) == Some(&tag!("button")) || self.is_named(node, PAGERS);
        let has_control = |other| is_control(other) || dom.descendants(other).take(8).any(is_control);
        beside().any(|other| is_twin(&other))
            && beside().filter(|other| !is_twin(other)).take(4).chain(beside_parent).any(has_control)
    }

    /// Whether its class, or an attribute for a script, names an effect that brings it in.
    fn has_entrance(&self, element: NodeId) -> bool {
        self.dom.attrs(element).any(|(name, value)| match name {
            "class" => has_word(value, ENTRANCES),
            "data-w-id" | "data-settings" => true,
            _ => name.starts_with("data-") && has_word(name, ENTRANCES),
        })
    }

    /// Scripts fade in headings and whole sections with no other sign than their being transparent at first. A page
    /// that does so does it to smaller things too.
    fn is_faded_in(&mut self, element: NodeId) -> bool {
        let dom = self.dom;
        let is_structure = |node| matches!(dom.tag(node), "h1" | "h2" | "h3" | "h4" | "img" | "li" | "table" | "pre");
        let mut nodes = std::iter::once(element).chain(dom.descendants(element)).enumerate();
        let is_section = nodes.any(|(count, node)| count > MAX_SEARCHED_NODES || is_structure(node));
        self.fades_in |= is_section && self.page().has_scripts;
        self.fades_in
    }

    fn is_named(&self, element: NodeId, names: &[Word]) -> bool {
        self.dom
            .named_attrs(element)
            .take(MAX_SEARCHED_NODES)
            .any(|(name, value)| *name == tag!("class") && has_word(value, names))
    }
}

fn has_word(names: &str, wanted: &[Word]) -> bool {
    let mut found = false;
    name_words(&names[..names.floor_char_boundary(MAX_NAME_BYTES)], |name| found |= wanted.contains(&name));
    found
}

/// The nearest elements on one side of `element`.
fn siblings(dom: &Dom, element: NodeId, step: fn(&Dom, NodeId) -> Option<NodeId>) -> impl Iterator<Item = NodeId> {
    let nodes = std::iter::successors(step(dom, element), move |&node| step(dom, node));
    nodes.take(MAX_SEARCHED_NODES).filter(|&node| dom.is_element(node))
}
