//! What a visit's actions brought into view, which its snapshot marks.

use crate::dom::{Dom, NodeId};

/// On the root, if any element is marked.
const ACTED: &str = "data-occamflow-acted";
const REVEALED: &str = "data-occamflow-revealed";

/// The marked elements. They are content wherever they stand, as the results of a search do in a menu.
pub fn revealed(dom: &Dom) -> Option<Vec<NodeId>> {
    dom.children(Dom::ROOT).find_map(|root| dom.attr(root, ACTED))?;
    Some(dom.descendants(Dom::ROOT).filter(|&node| dom.attr(node, REVEALED).is_some()).collect())
}
