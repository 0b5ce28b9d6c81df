//! Buttons, tabs and endless lists whose content is not in the page yet.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::phrases::{FURTHER, SHOW, Words};
use super::view::View;
use super::{Kind, More, Way};
use crate::css::Paths;
use crate::dom::text::has_part;
use crate::dom::{Dom, NodeId};

/// A control with more nodes, or a longer label, is a card that can be clicked.
const MAX_CONTROL_NODES: u32 = 20;
const MAX_LABEL_CHARS: usize = 60;
/// So many like elements in a row are a list.
const MIN_LIST_ITEMS: usize = 5;
/// A list's end is watched, or named, this near to its last text.
const MAX_SENTINEL_REACH: u32 = 30;
/// A snapshot puts this on the empty elements whose coming into view a script waits for.
const WATCHED: &str = "data-occamflow-watched";

pub struct Controls<'a> {
    view: &'a View<'a>,
    ids: OnceCell<FxHashMap<&'a str, NodeId>>,
    paths: OnceCell<Paths>,
}

impl<'a> Controls<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        Self { view, ids: OnceCell::new(), paths: OnceCell::new() }
    }

    /// A button such as "Load more", unless it only unfolds text that the page has already.
    pub fn button(&self, button: NodeId) -> Option<More> {
        let View { dom, .. } = self.view;
        let label = self.short_label(button)?;
        let words = Words::of(&label);
        let starts_with_count = label.split(' ').next().is_some_and(|first| first.parse::<u32>().is_ok());
        let unfolds = dom.attr(button, "aria-expanded").is_some() && dom.attr(button, "aria-controls").is_none();
        let holds_back = words.has(&FURTHER)
            && (words.has(&SHOW) || starts_with_count)
            && !unfolds
            && dom.attr(button, "aria-haspopup").is_none()
            && dom.attr(button, "disabled").is_none()
            && !self.target_of(button).is_some_and(|target| self.view.is_filled(target))
            && self.view.is_shown(button)
            && self.view.follows_content(button);
        if holds_back { Some(self.pressing(Kind::Button, button, label)) } else { None }
    }

    /// The tabs of a row whose panels are empty or missing.
    pub fn tabs(&self, row: NodeId, max_tabs: usize) -> Vec<More> {
        let View { dom, base, .. } = self.view;
        let has_role = |node, role| dom.attr(node, "role") == Some(role);
        let tabs: Vec<_> = dom.descendants(row).filter(|&node| has_role(node, "tab")).collect();
        let scope = dom.ancestors(row).take(3).last().unwrap_or(row);
        let after = (dom.end(row).0..dom.end(scope).0).map(NodeId).take_while(|&node| !has_role(node, "tablist"));
        let panels: Vec<_> = after.filter(|&node| has_role(node, "tabpanel")).take(tabs.len()).collect();
        let is_held_back = |&(index, &tab): &(usize, &NodeId)| {
            let in_order = if panels.len() == tabs.len() { panels.get(index).copied() } else { None };
            let panel = self.target_of(tab).or(in_order);
            dom.attr(tab, "aria-selected") != Some("true") && !panel.is_some_and(|panel| self.view.is_filled(panel))
        };
        let held: Vec<_> = tabs.iter().enumerate().filter(is_held_back).map(|(_, &tab)| tab).take(max_tabs).collect();
        // Without a panel that is content, they are a menu, a filter or the dots of a carousel.
        let mut known_panels = panels.iter().copied().chain(tabs.iter().filter_map(|&tab| self.target_of(tab)));
        let is_content =
            |panel| self.view.is_filled(panel) && (self.view.main.keeps(panel) || self.view.follows_content(row));
        if held.is_empty() || !(known_panels.any(is_content) || (panels.is_empty() && self.is_amid_content(row))) {
            return Vec::new();
        }
        let more = |tab| {
            let label = self.short_label(tab).filter(|label| label.contains(char::is_alphanumeric))?;
            Some(match self.view.destination(tab).and_then(|href| base.join(href).ok()) {
                Some(url) => More { kind: Kind::Tab, label, way: Way::Url(url) },
                None => self.pressing(Kind::Tab, tab, label),
            })
        };
        held.into_iter().filter(|&tab| self.view.is_shown(tab)).filter_map(more).collect()
    }

    fn is_amid_content(&self, node: NodeId) -> bool {
        self.view.follows_content(node) && self.view.precedes_content(node)
    }

    /// Whether the content, which ends with this text, grows when it is scrolled.
    pub fn scroll(&self, last_text: NodeId) -> Option<More> {
        let View { dom, scripts, .. } = self.view;
        let after = (last_text.0..dom.end(Dom::ROOT).0.min(last_text.0 + MAX_SENTINEL_REACH)).map(NodeId);
        let mut near = after.chain(dom.ancestors(last_text).take_while(|&outer| outer != dom.body()));
        let is_endless = |element| {
            dom.attrs(element).any(|(name, value)| match name {
                "id" if scripts.scroll_code_names(value) => true,
                "id" | "class" => is_named_endless(value) && self.ends_list(last_text),
                _ => (name == WATCHED || is_named_endless(name)) && self.ends_list(last_text),
            })
        };
        if near.any(is_endless) { Some(More::scroll()) } else { None }
    }

    /// An article's paragraphs are no list: what loads below them is an advertisement, or the next article.
    fn ends_list(&self, last_text: NodeId) -> bool {
        let dom = self.view.dom;
        let kind = |node| (dom.tag(node), dom.attr(node, "class"));
        dom.ancestors(last_text).filter(|&item| dom.tag(item) != "p").any(|item| {
            let before = std::iter::once(item).chain(dom.siblings_before(item));
            let alike = before.filter(|&node| dom.is_element(node)).take_while(|&node| kind(node) == kind(item));
            alike.take(MIN_LIST_ITEMS).count() == MIN_LIST_ITEMS
        })
    }

    /// `None` for a card, and for an icon or a carousel's dot.
    fn short_label(&self, control: NodeId) -> Option<String> {
        let dom = self.view.dom;
        let is_worded = || dom.tag(control) == "input" || dom.descendants(control).any(|node| dom.is_text(Some(node)));
        if dom.end(control).0 - control.0 > MAX_CONTROL_NODES || !is_worded() {
            return None;
        }
        Some(self.view.label(control)).filter(|label| label.chars().count() <= MAX_LABEL_CHARS)
    }

    /// The element that a control names as the one that it shows.
    fn target_of(&self, control: NodeId) -> Option<NodeId> {
        let dom = self.view.dom;
        let mut named = dom.attrs(control).filter_map(|(name, value)| match name {
            "aria-controls" => value.split(' ').next(),
            _ => value.strip_prefix('#').filter(|id| !id.is_empty()),
        });
        let all_ids = || dom.descendants(Dom::ROOT).filter_map(|node| Some((dom.attr(node, "id")?, node))).collect();
        named.find_map(|id| self.ids.get_or_init(all_ids).get(id).copied())
    }

    /// By its label, or by a selector where another control has that label too.
    fn pressing(&self, kind: Kind, control: NodeId, label: String) -> More {
        let dom = self.view.dom;
        let is_twin = |node| {
            node != control
                && dom.tag(node) == dom.tag(control)
                && dom.attr(node, "role") == dom.attr(control, "role")
                && self.short_label(node).is_some_and(|other| other.eq_ignore_ascii_case(&label))
                && self.view.is_shown(node)
        };
        let action = if dom.descendants(Dom::ROOT).any(is_twin) {
            format!("click css:{}", self.paths.get_or_init(|| Paths::new(dom)).selector_of(dom, control))
        } else {
            format!("click {label}")
        };
        More { kind, label, way: Way::Action(action) }
    }
}

fn is_named_endless(name: &str) -> bool {
    if name.len() < "infiniteload".len() {
        return false;
    }
    let mut name = name.to_ascii_lowercase();
    name.retain(|letter| !matches!(letter, '-' | '_'));
    ["infinitescroll", "endlessscroll", "infiniteload"].iter().any(|word| has_part(&name, word))
}
