//! Which nodes a visitor can see, as far as the markup tells without style sheets.

use html5ever::local_name as tag;
use rustc_hash::FxHashSet;

use super::words::{Word, name_words, word};
use crate::dom::{Dom, NodeId};

/// For each node, whether it is shown.
///
/// Text that is one click away, in a tab or an accordion, counts as shown. So does all of a formula, whose source
/// is usually the hidden half.
pub fn shown(dom: &Dom) -> Vec<bool> {
    let mut shown = vec![true; dom.node_count()];
    let mut controlled = FxHashSet::default();
    let mut node = NodeId(1);
    while node < dom.end(Dom::ROOT) {
        let skips = dom.is_element(node)
            && (has_no_text(dom, node) || (is_hidden(dom, node, &mut controlled) && !is_formula(dom, node)));
        if skips {
            shown[node.index()..dom.end(node).index()].fill(false);
        }
        node = if skips || dom.name(node) == Some(&tag!("math")) { dom.end(node) } else { NodeId(node.0 + 1) };
    }
    shown
}

fn has_no_text(dom: &Dom, element: NodeId) -> bool {
    match dom.name(element) {
        Some(&tag!("script")) => !dom.attr(element, "type").is_some_and(|kind| kind.starts_with("math/")),
        Some(
            &(tag!("head")
            | tag!("title")
            | tag!("style")
            | tag!("template")
            | tag!("svg")
            | tag!("canvas")
            | tag!("video")
            | tag!("audio")
            | tag!("iframe")
            | tag!("select")
            | tag!("datalist")
            | tag!("textarea")
            | tag!("rp")),
        ) => true,
        _ => false,
    }
}

/// `controlled` gathers the ids that the controls met so far can reveal.
fn is_hidden<'a>(dom: &'a Dom, element: NodeId, controlled: &mut FxHashSet<&'a str>) -> bool {
    let mut hidden = dom.name(element) == Some(&tag!("dialog")) && dom.attr(element, "open").is_none();
    let mut revealable = false;
    for (name, value) in dom.named_attrs(element) {
        match *name {
            tag!("hidden") => hidden |= value != "until-found",
            tag!("style") => hidden |= style_hides(value, || dom.children(element).all(|child| !dom.is_element(child))),
            tag!("class") => hidden |= classes_hide(value),
            tag!("role") => revealable |= value == "tabpanel",
            // React streams the late parts of a page as hidden `S:n` elements. Without its scripts they stay so.
            tag!("id") => revealable |= value.starts_with("S:") || controlled.contains(value),
            tag!("aria-controls") => controlled.extend(value.split_ascii_whitespace()),
            _ => {}
        }
    }
    // A page hides itself only until its scripts have loaded.
    hidden
        && !revealable
        && !matches!(dom.name(element), Some(&(tag!("html") | tag!("body"))))
        && !is_panel(dom, element)
}

/// Whether an element is named as the body of a tab or an accordion, or stands right after a control that expands.
fn is_panel(dom: &Dom, element: NodeId) -> bool {
    const NAMES: [Word; 7] = [
        word("pane"),
        word("tabpanel"),
        word("accordion"),
        word("faq"),
        word("collapse"),
        word("collapsible"),
        word("expander"),
    ];
    let mut is_named = false;
    name_words(dom.attr(element, "class").unwrap_or_default(), |name| is_named |= NAMES.contains(&name));
    let before = std::iter::successors(dom.previous_sibling(element), |&node| dom.previous_sibling(node));
    let opener = before.take(2).find(|&node| dom.is_element(node));
    let expands = |node| dom.attr(node, "aria-expanded") == Some("false");
    is_named || opener.is_some_and(|opener| expands(opener) || dom.descendants(opener).take(3).any(expands))
}

/// A font size of zero hides only an element's own text: wrappers set it to close gaps, and their children undo it.
fn style_hides(style: &str, has_only_text: impl Fn() -> bool) -> bool {
    style.split(';').filter_map(|declaration| declaration.split_once(':')).any(|(property, value)| {
        let is = |name: &str| property.trim().eq_ignore_ascii_case(name);
        let value = value.split('!').next().unwrap_or(value).trim();
        let length = || value.trim_end_matches(char::is_alphabetic).parse::<f32>().ok();
        (is("display") && value.eq_ignore_ascii_case("none"))
            || (is("visibility") && (value.eq_ignore_ascii_case("hidden") || value.eq_ignore_ascii_case("collapse")))
            || (is("font-size") && length() == Some(0.0) && has_only_text())
            || ((is("left") || is("top") || is("text-indent")) && length().is_some_and(|offset| offset <= -5000.0))
    })
}

/// The common frameworks' names for what is hidden, only for screen readers, or an icon's name; unless a wider
/// screen shows the element.
fn classes_hide(classes: &str) -> bool {
    let hides = |class| {
        matches!(
            class,
            "hidden"
                | "d-none"
                | "is-hidden"
                | "sr-only"
                | "visually-hidden"
                | "visuallyhidden"
                | "screen-reader-text"
                | "material-icons"
                | "material-icons-outlined"
                | "material-symbols-outlined"
        )
    };
    let shows_again = |class: &str| (class.contains(':') || class.starts_with("d-")) && !class.ends_with("none");
    classes.split_ascii_whitespace().any(hides) && !classes.split_ascii_whitespace().any(shows_again)
}

fn is_formula(dom: &Dom, element: NodeId) -> bool {
    let first_element = dom.descendants(element).find(|&node| dom.is_element(node));
    [Some(element), first_element].into_iter().flatten().any(|node| dom.name(node) == Some(&tag!("math")))
}
