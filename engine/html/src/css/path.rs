//! For any element, a selector that finds it and nothing else.

use rustc_hash::FxHashMap;

use crate::dom::{Dom, NodeId};

/// Made in one pass, so that a path costs its own length however many siblings its elements have.
#[derive(Debug)]
pub struct Paths(Vec<Step>);

#[derive(Clone, Copy, Debug, Default)]
struct Step {
    has_unique_id: bool,
    /// The place among siblings of the same tag, from 1; 0 where there is no other.
    nth_of_type: u32,
}

impl Paths {
    pub fn new(dom: &Dom) -> Self {
        let mut steps = vec![Step::default(); dom.node_count()];
        let mut first_with_id = FxHashMap::default();
        let mut siblings = FxHashMap::default();
        for node in dom.descendants(Dom::ROOT).filter(|&node| dom.is_element(node)) {
            if let Some(id) = dom.attr(node, "id").filter(|id| !id.is_empty()) {
                let first = *first_with_id.entry(id).or_insert(node);
                steps[first.index()].has_unique_id = first == node;
            }
            let (first, count) = siblings.entry((dom.parent(node), dom.tag(node))).or_insert((node, 0));
            *count += 1;
            if *count > 1 {
                steps[first.index()].nth_of_type = 1;
                steps[node.index()].nth_of_type = *count;
            }
        }
        Self(steps)
    }

    pub fn selector_of(&self, dom: &Dom, element: NodeId) -> String {
        let mut parts = Vec::new();
        for node in std::iter::once(element).chain(dom.ancestors(element)).filter(|&node| dom.is_element(node)) {
            let Step { has_unique_id, nth_of_type } = self.0[node.index()];
            if has_unique_id {
                parts.push(format!("#{}", identifier(dom.attr(node, "id").unwrap_or_default())));
                break;
            }
            let tag = identifier(dom.tag(node));
            parts.push(if nth_of_type == 0 { tag } else { format!("{tag}:nth-of-type({nth_of_type})") });
            if dom.tag(node) == "body" {
                break;
            }
        }
        parts.reverse();
        parts.join(" > ")
    }
}

pub fn identifier(name: &str) -> String {
    let mut escaped = String::new();
    cssparser::serialize_identifier(name, &mut escaped).expect("writing to a string cannot fail");
    escaped
}
