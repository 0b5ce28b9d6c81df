//! A request for consent to tracking, which may be all that a page shows.

use super::phrases::{ACCEPT, NECESSARY, ONLY, PAY, REFUSE, TRACKING, Words};
use super::view::{HEADINGS, View};
use crate::dom::text::is_block_level;
use crate::dom::{Dom, NodeId};

/// A page with more text than this has something to read, whatever it asks.
const MAX_WALL_BYTES: usize = 4000;
const MAX_LABEL_BYTES: usize = 100;
/// Only so many buttons that accept are looked into.
const MAX_CANDIDATES: usize = 8;
/// What a wall may say beside its request and its headings, such as the site's name.
const MAX_OTHER_BYTES: usize = 12;
/// An element of more nodes is no button.
const MAX_CONTROL_NODES: u32 = 12;
/// How many elements around a button may be its request, and how many nodes of each are read.
const MAX_ANCESTORS: usize = 8;
const MAX_READ_NODES: usize = 100;

impl View<'_> {
    pub(super) fn is_consent_wall(&self) -> bool {
        if !self.is_within(MAX_WALL_BYTES) {
            return false;
        }
        // This spares most short pages a look at each of their links.
        let prose: String =
            self.texts().filter(|&text| !self.is_in(text, &HEADINGS)).filter_map(|text| self.dom.text(text)).collect();
        let may_be_wall = prose.trim().len() <= MAX_OTHER_BYTES || Words::of(&prose).has(&TRACKING);
        may_be_wall && self.requests().any(|request| self.is_all_there_is(request))
    }

    /// The label of the button that refuses consent, on a wall or a banner.
    pub fn consent_refusal(&self) -> Option<String> {
        let controls = self.requests().flat_map(|request| self.controls_in(request));
        controls.map(|(_, label)| label).find(|label| refuses(&Words::of(label)))
    }

    /// For each button that accepts, the smallest element around it that speaks of tracking.
    fn requests(&self) -> impl Iterator<Item = NodeId> + '_ {
        let dom = self.dom;
        let accepting = self.controls_in(Dom::ROOT).filter(|(control, label)| {
            let is_in_menu = dom.tag(*control) == "a" && self.is_in(*control, &["nav", "li"]);
            Words::of(label).has(&ACCEPT) && !is_in_menu
        });
        let speaks_of_tracking = move |&element: &NodeId| {
            let texts = dom.descendants(element).filter(|&node| dom.is_text(Some(node)) && self.is_shown(node));
            let mut prose = texts.filter(|&text| !self.is_in(text, &["a", "button"])).take(MAX_READ_NODES);
            prose.any(|text| Words::of(dom.text(text).unwrap_or_default()).has(&TRACKING))
        };
        accepting
            .take(MAX_CANDIDATES)
            .filter_map(move |(button, _)| dom.ancestors(button).take(MAX_ANCESTORS).find(speaks_of_tracking))
    }

    /// The buttons and links that are shown in an element, with their labels.
    fn controls_in(&self, element: NodeId) -> impl Iterator<Item = (NodeId, String)> + '_ {
        let dom = self.dom;
        let is_small = |node: NodeId| dom.end(node).0 - node.0 <= MAX_CONTROL_NODES;
        let controls = dom
            .descendants(element)
            .filter(move |&node| (dom.tag(node) == "a" || self.is_button(node)) && is_small(node));
        let labelled = controls.map(|control| (control, self.label(control)));
        labelled.filter(|(control, label)| {
            let words = Words::of(label);
            label.len() <= MAX_LABEL_BYTES && (words.has(&ACCEPT) || refuses(&words)) && self.is_shown(*control)
        })
    }

    /// Whether the main content is this request, with nothing beside it and little else in it.
    fn is_all_there_is(&self, request: NodeId) -> bool {
        let dom = self.dom;
        let mut outside = 0;
        let mut inside = 0;
        let mut on_tracking = 0;
        let mut block = None;
        let mut is_on_tracking = false;
        for text in self.texts().filter(|&text| !self.is_in(text, &HEADINGS)) {
            let bytes = dom.text(text).unwrap_or_default().trim().len();
            let own_block = dom.ancestors(text).find(|&outer| is_block_level(dom, outer)).unwrap_or(text);
            if block.replace(own_block) != Some(own_block) {
                let texts =
                    (own_block.0..dom.end(own_block).0).take(MAX_READ_NODES).filter_map(|node| dom.text(NodeId(node)));
                is_on_tracking = Words::of(&texts.collect::<String>()).has(&TRACKING);
            }
            if dom.contains(request, text) {
                inside += bytes;
                on_tracking += if is_on_tracking { bytes } else { 0 };
            } else {
                outside += bytes;
            }
        }
        outside <= MAX_OTHER_BYTES && 3 * on_tracking >= inside
    }
}

fn refuses(label: &Words) -> bool {
    let says_no = label.has(&REFUSE) && !label.without(&REFUSE).has(&ACCEPT);
    (says_no || (label.has(&ONLY) && label.has(&NECESSARY))) && !label.has(&PAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_no_refuses() {
        let refusals = "Reject all|Continue without accepting|I don’t agree|Accept only necessary cookies|Alle ablehnen|不同意|Не согласен";
        for label in refusals.split('|') {
            assert!(refuses(&Words::of(label)), "{label}");
        }
        for label in
            "Accept all|Accept (you can decline later)|Reject and subscribe|Accept necessary and ads|同意".split('|')
        {
            assert!(!refuses(&Words::of(label)), "{label}");
        }
    }
}
