//! Which post answers which.

use super::bodies::Body;
use crate::dom::{Dom, NodeId};
use crate::extract::outline::{Outline, Region};

/// A post's depth is stated among the first nodes of its scope.
const MAX_OPENING_NODES: u32 = 16;

/// For each body, the index of the one that it answers.
pub fn parents(dom: &Dom, outline: &Outline, bodies: &[Body]) -> Vec<Option<usize>> {
    let depths: Vec<_> = bodies.iter().map(|body| stated_depth(dom, body)).collect();
    let mut parents = Vec::with_capacity(bodies.len());
    // The posts that may still be answered, the deepest last.
    let mut open: Vec<usize> = Vec::new();
    for (index, body) in bodies.iter().enumerate() {
        let answers = |&earlier: &usize| match (depths[earlier], depths[index]) {
            _ if body.is_comment || bodies[earlier].is_comment => !bodies[earlier].is_comment && body.is_comment,
            (Some(upper), Some(own)) => upper < own,
            _ => is_nested(dom, outline, &bodies[earlier], body),
        };
        open.truncate(open.iter().rposition(answers).map_or(0, |parent| parent + 1));
        parents.push(open.last().copied());
        open.push(index);
    }
    parents
}

/// Whether the element that holds `upper` has a copy of itself around `reply`.
fn is_nested(dom: &Dom, outline: &Outline, upper: &Body, reply: &Body) -> bool {
    let holder = &outline.regions[upper.scope.parent];
    let is_anonymous = dom.tag(holder.element) == "div" && dom.attr(holder.element, "class").is_none();
    let is_copy = |region: &Region| region.shape == holder.shape;
    let mut around = outline.lineage(reply.region.units.start).take_while(|region| region.depth > holder.depth);
    !is_anonymous
        && holder.units.contains(&reply.region.units.start)
        && reply.region.depth > upper.region.depth
        && around.any(is_copy)
}

/// A flat list of posts shows its tree by indenting them.
fn stated_depth(dom: &Dom, body: &Body) -> Option<u32> {
    let start = body.scope.element.0;
    let mut opening = (start..body.region.element.0.min(start + MAX_OPENING_NODES)).map(NodeId);
    opening.find_map(|node| {
        let is_depth = |name: &str| matches!(name.trim_start_matches("data-"), "indent" | "depth" | "level");
        dom.attrs(node).find(|&(name, _)| is_depth(name))?.1.parse().ok()
    })
}
