//! A page beside its main content: what is shown, and what belongs to the content although it is no part of its text.

use std::cell::OnceCell;

use doc::markdown::draft::one_line;
use url::Url;

use super::Scripts;
use crate::dom::text::plain_text;
use crate::dom::{Dom, NodeId};
use crate::extract::{self, Selection};

/// How many nodes away from the content's text something may stand and still belong to it.
pub const MAX_REACH: u32 = 150;
/// And how much other text may lie between, such as "Showing 10 of 38".
const MAX_GAP_BYTES: usize = 60;

pub struct View<'a> {
    pub(super) dom: &'a Dom,
    pub(super) main: &'a Selection,
    pub(super) base: &'a Url,
    pub(super) scripts: &'a Scripts,
    /// Each of these takes a pass over the page, which most pages give no reason for.
    has_scripts: OnceCell<bool>,
    is_empty: OnceCell<bool>,
}

impl<'a> View<'a> {
    pub fn new(dom: &'a Dom, main: &'a Selection, base: &'a Url, scripts: &'a Scripts) -> Self {
        Self { dom, main, base, scripts, has_scripts: OnceCell::new(), is_empty: OnceCell::new() }
    }

    pub(super) fn is_shown(&self, node: NodeId) -> bool {
        self.main.keeps(node) || extract::shown(self.dom)[node.index()]
    }

    pub(super) fn has_scripts(&self) -> bool {
        *self.has_scripts.get_or_init(|| self.dom.has_code())
    }

    pub(super) fn is_empty(&self) -> bool {
        *self.is_empty.get_or_init(|| self.texts().next().is_none())
    }

    /// Whether there is text or a picture near the start of an element.
    pub(super) fn is_filled(&self, element: NodeId) -> bool {
        let mut start = self.dom.descendants(element).take(MAX_REACH as usize);
        start.any(|node| self.dom.is_text(Some(node)) || self.dom.tag(node) == "img")
    }

    /// The text nodes of the main content.
    pub(super) fn texts(&self) -> impl DoubleEndedIterator<Item = NodeId> + '_ {
        self.dom.descendants(Dom::ROOT).filter(|&node| self.main.keeps(node) && self.dom.is_text(Some(node)))
    }

    /// Whether the main content has no more text than this.
    pub(super) fn is_within(&self, max_bytes: usize) -> bool {
        let mut bytes = 0;
        self.texts().all(|text| {
            bytes += self.dom.text(text).unwrap_or_default().trim_ascii().len();
            bytes <= max_bytes
        })
    }

    pub(super) fn is_in(&self, node: NodeId, tags: &[&str]) -> bool {
        self.dom.ancestors(node).any(|outer| tags.contains(&self.dom.tag(outer)))
    }

    pub(super) fn follows_content(&self, node: NodeId) -> bool {
        self.reaches_content(node, (node.0.saturating_sub(MAX_REACH)..node.0).rev())
    }

    pub(super) fn precedes_content(&self, node: NodeId) -> bool {
        let end = self.dom.end(node).0;
        self.reaches_content(node, end..self.dom.end(Dom::ROOT).0.min(end + MAX_REACH))
    }

    fn reaches_content(&self, node: NodeId, way: impl Iterator<Item = u32>) -> bool {
        let dom = self.dom;
        let mut dropped = dom.ancestors(node).take_while(|&outer| !self.main.keeps(outer));
        if dropped.any(|outer| matches!(dom.tag(outer), "nav" | "header" | "footer" | "aside" | "dialog" | "noscript"))
        {
            return false;
        }
        let mut gap = 0;
        for text in way.map(NodeId).filter(|&text| dom.is_text(Some(text)) && self.is_shown(text)) {
            if self.main.keeps(text) {
                return true;
            }
            gap += dom.text(text).unwrap_or_default().trim().len();
            // A heading that was dropped starts something else, such as related articles.
            let starts_other = self.is_in(text, &HEADINGS)
                && dom.parent(text).and_then(|parent| dom.parent(parent)).is_some_and(|outer| !self.main.keeps(outer));
            if gap > MAX_GAP_BYTES || starts_other {
                break;
            }
        }
        false
    }

    /// Whether a person would press an element, and not follow it as a link.
    pub(super) fn is_button(&self, node: NodeId) -> bool {
        let dom = self.dom;
        match dom.tag(node) {
            "" => false,
            "button" => true,
            "input" => matches!(dom.attr(node, "type"), Some("button" | "submit")),
            "a" => self.destination(node).is_none(),
            _ => dom.attr(node, "role") == Some("button"),
        }
    }

    /// Where a link leads, as it is written, if that is to another page.
    pub(super) fn destination(&self, link: NodeId) -> Option<&'a str> {
        let leads_away = |href: &&str| !href.is_empty() && !href.starts_with('#') && !href.starts_with("javascript:");
        self.dom.attr(link, "href").filter(leads_away)
    }

    /// What a control says, or else is called.
    pub(super) fn label(&self, control: NodeId) -> String {
        let text = plain_text(self.dom, control);
        if !text.is_empty() {
            return text;
        }
        ["aria-label", "value", "title"]
            .iter()
            .find_map(|name| self.dom.attr(control, name))
            .map(one_line)
            .unwrap_or_default()
    }
}

pub const HEADINGS: [&str; 6] = ["h1", "h2", "h3", "h4", "h5", "h6"];
