//! The text of an element, and which elements break it into blocks.

use doc::markdown::draft::one_line;
use html5ever::local_name as tag;

use super::display::{Display, holds_word};
use super::{Dom, NodeId};

/// Whether an element's text stands apart from the text around it.
#[rustfmt::skip]
pub fn is_block_level(dom: &Dom, node: NodeId) -> bool {
    matches!(dom.name(node), Some(
        &(tag!("div") | tag!("p") | tag!("li") | tag!("ul") | tag!("ol") | tag!("menu") | tag!("dl") | tag!("dt")
        | tag!("dd") | tag!("h1") | tag!("h2") | tag!("h3") | tag!("h4") | tag!("h5") | tag!("h6") | tag!("hgroup")
        | tag!("section") | tag!("article") | tag!("main") | tag!("header") | tag!("footer") | tag!("aside")
        | tag!("nav") | tag!("address") | tag!("blockquote") | tag!("pre") | tag!("xmp") | tag!("listing")
        | tag!("figure") | tag!("figcaption") | tag!("details") | tag!("summary") | tag!("dialog") | tag!("center")
        | tag!("form") | tag!("fieldset") | tag!("legend") | tag!("hr") | tag!("table") | tag!("caption")
        | tag!("tr") | tag!("td") | tag!("th") | tag!("option") | tag!("textarea"))
    ))
}

/// The text in and under a node on one line, with a space wherever a line or block ends.
pub fn plain_text(dom: &Dom, node: NodeId) -> String {
    shown_text(dom, node, |text| {
        dom.parent(text).is_some_and(|parent| parent == node || !matches!(dom.tag(parent), "script" | "title"))
    })
}

/// The same, of the text nodes that pass a test.
pub fn shown_text(dom: &Dom, node: NodeId, is_shown: impl Fn(NodeId) -> bool) -> String {
    let mut text = String::new();
    for inner in dom.descendants(node) {
        let parts_words = |node| {
            let is_box = || Display::of(dom, node).is_some() && holds_word(dom, node);
            is_block_level(dom, node) || dom.tag(node) == "br" || is_box()
        };
        if parts_words(inner) || dom.previous_sibling(inner).is_some_and(parts_words) {
            text.push(' ');
        }
        if let Some(own) = dom.text(inner)
            && is_shown(inner)
        {
            text.push_str(own);
        }
    }
    one_line(&text)
}

/// `name.contains(part)`, for a class or an id. In so short a text, the standard search calls `memcmp` at every byte.
pub fn has_part(name: &str, part: &str) -> bool {
    let part = part.as_bytes();
    name.as_bytes().windows(part.len()).any(|window| window[0] == part[0] && window == part)
}
