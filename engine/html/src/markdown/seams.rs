//! Where a space belongs between elements that touch in the source.

use html5ever::local_name as tag;

use super::Renderer;
use crate::dom::{Dom, NodeId};

/// How many nodes are searched for an element's first text.
const MAX_WRAPPERS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Display {
    Block,
    /// A flex or grid container, each child of which is a box of its own.
    Container,
}

impl Display {
    /// From the `style` attribute, or from a utility class such as `flex` or `d-block`.
    fn of(dom: &Dom, element: NodeId) -> Option<Self> {
        dom.named_attrs(element).find_map(|(name, value)| match *name {
            tag!("style") => Self::named(value.split_once("display:")?.1.split(';').next()?.trim_ascii()),
            tag!("class") => {
                value.split_ascii_whitespace().find_map(|class| Self::named(class.trim_start_matches("d-")))
            }
            _ => None,
        })
    }

    fn named(name: &str) -> Option<Self> {
        match name {
            "block" => Some(Self::Block),
            "flex" | "inline-flex" | "grid" => Some(Self::Container),
            _ => None,
        }
    }
}

impl Renderer<'_> {
    /// Writes what is under `node`. What its `display` puts in separate boxes is never joined into one word.
    pub(super) fn children(&mut self, node: NodeId) {
        let display = Display::of(self.dom, node);
        if display.is_some() {
            self.part_unless_letter(node);
        }
        for child in self.dom.children(node) {
            if display == Some(Display::Container) {
                self.part_unless_letter(child);
            }
            self.node(child);
        }
        if display.is_some() {
            self.part_unless_letter(node);
        }
    }

    /// An animated word or number has a box for each character.
    fn part_unless_letter(&mut self, node: NodeId) {
        let dom = self.dom;
        let text =
            std::iter::once(node).chain(dom.descendants(node)).take(MAX_WRAPPERS).find_map(|node| dom.text(node));
        if text.is_some_and(|text| text.chars().nth(1).is_some()) {
            self.inline.seam(true);
        }
    }

    /// Elements that touch are often set apart by style: the fields of a card, a parameter and its type, a row of tags.
    /// In a sentence they are more likely the pieces of a word.
    pub(super) fn part_from_previous(&mut self, node: NodeId) {
        let dom = self.dom;
        let Some(previous) = dom.previous_sibling(node).filter(|&previous| dom.is_element(previous)) else { return };
        let differ = |name| dom.attr(node, name) != dom.attr(previous, name);
        let in_sentence = dom.is_text(dom.previous_sibling(previous))
            || dom.is_text(dom.next_sibling(node))
            || dom.tag(self.holder) == "p";
        self.inline.seam(!in_sentence && (differ("class") || differ("href")));
    }
}
