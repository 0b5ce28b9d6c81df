//! Which nodes a visitor can see, as far as the markup and the page's own style sheets tell.

mod reveal;
#[cfg(test)]
mod tests;

use html5ever::local_name as tag;

use self::reveal::Reveals;
use crate::css::{Cascade, Hiding, Ink, Style};
use crate::dom::text::is_block_level;
use crate::dom::{Dom, NodeId};

/// For each node, whether it is shown.
///
/// Text that fades in or is one click away, in a tab or an accordion, counts as shown. So does all of a formula, whose
/// source is usually the hidden half.
pub fn shown(dom: &Dom) -> &[bool] {
    dom.shown.get_or_init(|| judge_all(dom))
}

fn judge_all(dom: &Dom) -> Vec<bool> {
    let mut judge = Judge::of(dom);
    let mut shown = vec![true; dom.node_count()];
    let mut node = NodeId(1);
    while node < dom.end(Dom::ROOT) {
        let skips = judge.is_hidden(node);
        if skips {
            shown[node.index()..dom.end(node).index()].fill(false);
        }
        node = if skips || dom.name(node) == Some(&tag!("math")) { dom.end(node) } else { NodeId(node.0 + 1) };
    }
    shown
}

/// Takes the nodes in document order.
struct Judge<'a> {
    dom: &'a Dom,
    cascade: Cascade<'a>,
    reveals: Reveals<'a>,
    /// Whether there are style sheets that we have not seen.
    links_sheets: bool,
    /// The open elements that changed the ink, each with the node at which it ends.
    inks: Vec<(NodeId, Ink)>,
}

impl<'a> Judge<'a> {
    fn of(dom: &'a Dom) -> Self {
        let links_sheets = dom.elements("link").any(|link| dom.attr(link, "rel") == Some("stylesheet"));
        Self { dom, cascade: Cascade::of(dom), reveals: Reveals::of(dom), links_sheets, inks: Vec::new() }
    }

    fn is_hidden(&mut self, node: NodeId) -> bool {
        let dom = self.dom;
        while self.inks.pop_if(|(end, _)| *end <= node).is_some() {}
        let ink = self.inks.last().map_or(Ink::default(), |&(_, ink)| ink);
        match dom.name(node) {
            None => !ink.is_legible() && dom.is_text(Some(node)),
            // A page hides itself only until its scripts have loaded.
            Some(&(tag!("html") | tag!("body"))) => false,
            Some(_) if has_no_text(dom, node) => true,
            Some(_) => {
                let hiding = self.hiding(node, ink);
                let is_empty = || dom.first_child(node).is_none() && dom.name(node) != Some(&tag!("img"));
                hiding.is_some_and(|hiding| is_empty() || !(is_formula(dom, node) || self.reveals.shows(node, hiding)))
            }
        }
    }

    fn hiding(&mut self, element: NodeId, ink: Ink) -> Option<Hiding> {
        let dom = self.dom;
        let mut is_closed = dom.name(element) == Some(&tag!("dialog")) && dom.attr(element, "open").is_none();
        let mut inline = Style::default();
        let mut classes = "";
        for (name, value) in dom.named_attrs(element) {
            match *name {
                tag!("hidden") if value == "until-found" => return None,
                tag!("hidden") => is_closed = true,
                tag!("style") => inline = Style::parse(value),
                tag!("class") => classes = value,
                _ => self.reveals.note_control(name, value),
            }
        }
        if is_closed {
            return Some(Hiding::Closed);
        }
        let named = classes.split_ascii_whitespace().find_map(hiding_of_class);
        if named.is_some() && !is_shown_when_wide(classes) {
            return named;
        }
        let matters_empty =
            matches!(dom.name(element), Some(&(tag!("img") | tag!("iframe") | tag!("td") | tag!("th"))));
        if dom.first_child(element).is_none() && !matters_empty {
            return None;
        }
        let mut style = self.cascade.style_of(element, inline, !ink.is_legible());
        if style.may_hide() && !inline.may_hide() {
            if self.reveals.is_veiled(element) {
                return None;
            }
            if is_shown_when_wide(classes) {
                style = style.displayed();
            }
        }
        self.pass_ink(element, style, ink, !classes.is_empty());
        let keeps_its_size = || matches!(dom.tag(element), "td" | "th") || self.reveals.is_veiled(element);
        style.hiding().filter(|&hiding| !(hiding == Hiding::Closed && style.only_shrinks() && keeps_its_size()))
    }

    /// Wrappers set a font size of zero to close gaps, and their children undo it, perhaps in a linked sheet.
    fn pass_ink(&mut self, element: NodeId, style: Style, inherited: Ink, has_class: bool) {
        let dom = self.dom;
        let may_be_undone =
            || self.links_sheets && (has_class || is_block_level(dom, element) || dom.tag(element) == "a");
        let ink = style.ink(if !inherited.is_legible() && may_be_undone() { Ink::default() } else { inherited });
        if ink != inherited {
            self.inks.push((dom.end(element), ink));
        }
    }
}

fn has_no_text(dom: &Dom, element: NodeId) -> bool {
    match dom.name(element) {
        Some(&tag!("script")) => !dom.attr(element, "type").is_some_and(|kind| kind.starts_with("math/")),
        // One that can be typed into is a form's field. The others show something to copy.
        Some(&tag!("textarea")) => !dom.attrs(element).any(|(name, _)| matches!(name, "readonly" | "disabled")),
        Some(
            &(tag!("head")
            | tag!("title")
            | tag!("style")
            | tag!("template")
            | tag!("svg")
            | tag!("canvas")
            | tag!("video")
            | tag!("audio")
            | tag!("select")
            | tag!("datalist")
            | tag!("rp")),
        ) => true,
        _ => false,
    }
}

/// The common frameworks' names for what is hidden, only for screen readers, or an icon's name.
fn hiding_of_class(class: &str) -> Option<Hiding> {
    match class {
        "hidden" | "d-none" | "is-hidden" | "mfp-hide" => Some(Hiding::Closed),
        _ if is_for_screen_readers(class) => Some(Hiding::Displaced),
        "material-icons" | "material-icons-outlined" | "material-symbols-outlined" => Some(Hiding::Displaced),
        // A copy for narrow screens.
        "sm:hidden" | "md:hidden" | "lg:hidden" | "d-sm-none" | "d-md-none" | "d-lg-none" => Some(Hiding::Displaced),
        _ if class.ends_with("small-screen") && !class.contains("hid") => Some(Hiding::Displaced),
        _ => None,
    }
}

pub fn is_for_screen_readers(class: &str) -> bool {
    matches!(class, "sr-only" | "visually-hidden" | "visuallyhidden" | "screen-reader-text")
}

/// Whether there is a class such as `md:block` or `d-lg-flex`.
fn is_shown_when_wide(classes: &str) -> bool {
    const DISPLAYS: [&str; 7] = ["block", "flex", "grid", "inline", "table", "contents", "not-sr-only"];
    let shows = |class: &str| {
        let display = class
            .strip_prefix("d-")
            .filter(|rest| rest.as_bytes().get(2) == Some(&b'-'))
            .or_else(|| Some(class.rsplit_once(':')?.1));
        display.is_some_and(|display| DISPLAYS.iter().any(|shown| display.contains(shown)))
    };
    classes.split_ascii_whitespace().any(shows)
}

fn is_formula(dom: &Dom, element: NodeId) -> bool {
    let first_element = dom.descendants(element).find(|&node| dom.is_element(node));
    [Some(element), first_element].into_iter().flatten().any(|node| dom.name(node) == Some(&tag!("math")))
}
