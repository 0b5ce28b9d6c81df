//! Icons that carry meaning: the ticks and crosses of a table or a list of features.

use super::Renderer;
use crate::dom::{Dom, NodeId};
use crate::extract::visibility::is_for_screen_readers;

const TICK: &str = "✓";
pub const CROSS: &str = "✗";
/// An icon is among this many first nodes of its cell or item.
const MAX_OPENING_NODES: usize = 6;
const MAX_LABEL_BYTES: usize = 40;

impl<'a> Renderer<'a> {
    /// What a cell without text says, which is all that a table of features has.
    pub(super) fn icon(&self, cell: NodeId) -> Option<&'a str> {
        let dom = self.dom;
        self.opening_icons(cell).find_map(|icon| {
            if dom.attr(icon, "type") == Some("checkbox") {
                return Some(if dom.attr(icon, "checked").is_some() { "☑" } else { "☐" });
            }
            label(dom, icon).or_else(|| mark(dom, icon))
        })
    }

    /// Whether an item opens with a cross, without which it would say the opposite. A tick is only a bullet.
    pub(super) fn is_crossed_out(&self, item: NodeId) -> bool {
        let dom = self.dom;
        let is_cross = |icon| mark(dom, icon) == Some(CROSS) || label(dom, icon).is_some_and(is_denial);
        // Where there are both, a style sheet shows one.
        self.opening_icons(item).any(is_cross) && !self.opening_icons(item).any(|icon| mark(dom, icon) == Some(TICK))
    }

    /// The elements without visible text that stand before the first text of `outer`.
    fn opening_icons(&self, outer: NodeId) -> impl Iterator<Item = NodeId> {
        let dom = self.dom;
        let is_text = move |node| self.selection.keeps(node) && dom.is_text(Some(node));
        let opening = dom.descendants(outer).take(MAX_OPENING_NODES).take_while(move |&node| !is_text(node));
        opening.filter(move |&node| {
            let is_shown = dom.parent(node).is_some_and(|parent| self.selection.keeps(parent));
            let can_be_icon = matches!(dom.tag(node), "svg" | "i" | "span" | "img" | "input")
                || dom.attr(node, "role") == Some("img");
            is_shown && can_be_icon && !dom.descendants(node).take(MAX_OPENING_NODES).any(is_text)
        })
    }
}

/// What a screen reader says for an icon.
fn label(dom: &Dom, icon: NodeId) -> Option<&str> {
    let label = if dom.classes(icon).any(is_for_screen_readers) {
        dom.text(dom.first_child(icon)?)
    } else {
        dom.attr(icon, "aria-label").or_else(|| dom.attr(icon, "title")).or_else(|| dom.source(icon))
    };
    label.map(str::trim).filter(|label| (1..=MAX_LABEL_BYTES).contains(&label.len()))
}

fn is_denial(label: &str) -> bool {
    label.eq_ignore_ascii_case("no") || label.to_ascii_lowercase().starts_with("not ")
}

/// By the icon's class or file name, or by the text that an icon font draws as a picture.
fn mark(dom: &Dom, icon: NodeId) -> Option<&'static str> {
    let file_name = dom.attr(icon, "src").and_then(|path| path.rsplit('/').next()?.strip_suffix(".svg"));
    let ligature = dom.first_child(icon).and_then(|child| dom.text(child)).map(str::trim);
    let ligature = ligature.filter(|text| !text.contains(' '));
    dom.classes(icon).chain(file_name).chain(ligature).find_map(|name| {
        let has_word = |words: &[&str]| name.split(['-', '_']).any(|word| words.contains(&word));
        // Not `gap-x-2`, nor `fa-x-twitter`.
        let is_x = ["-x", "-x-lg", "-x-circle", "-x-mark"].iter().any(|ending| name.ends_with(ending));
        if has_word(&["check", "checkmark", "tick"]) {
            Some(TICK)
        } else if is_x || has_word(&["times", "xmark", "cross", "close"]) {
            Some(CROSS)
        } else {
            None
        }
    })
}
