//! Elements that their own markup lays out as boxes, whatever their tag.

use html5ever::local_name as tag;

use super::{Dom, NodeId};

/// How many nodes are searched for an element's first text.
const MAX_WRAPPERS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Display {
    Block,
    /// A flex or grid container, each child of which is a box of its own.
    Container,
}

impl Display {
    /// From the `style` attribute, or from a utility class such as `flex` or `d-block`.
    pub fn of(dom: &Dom, element: NodeId) -> Option<Self> {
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

/// Whether a box has more than one character. An animated word or number has a box for each, which must not part it.
pub fn holds_word(dom: &Dom, node: NodeId) -> bool {
    let text = std::iter::once(node).chain(dom.descendants(node)).take(MAX_WRAPPERS).find_map(|node| dom.text(node));
    text.is_some_and(|text| text.chars().nth(1).is_some())
}
