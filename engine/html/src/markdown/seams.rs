//! Where a space belongs between elements that touch in the source.

use super::Renderer;
use crate::dom::NodeId;
use crate::dom::display::{Display, holds_word};

impl Renderer<'_> {
    /// Writes what is under `node`. What its `display` puts in separate boxes is never joined into one word.
    pub(super) fn children(&mut self, node: NodeId) {
        let dom = self.dom;
        let display = Display::of(dom, node);
        let stands_apart = display.is_some() && holds_word(dom, node);
        if stands_apart {
            self.inline.seam(true);
        }
        for child in dom.children(node) {
            if display == Some(Display::Container) && holds_word(dom, child) {
                self.inline.seam(true);
            }
            self.node(child);
        }
        if stands_apart {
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
