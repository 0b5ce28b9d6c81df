//! The shape of a page without its text: what someone needs in order to write selectors for it.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::dom::{Dom, NodeId};
use crate::{Html, Selector, css};

/// A model reads the skeleton, so it has to stay short.
const MAX_NODES: usize = 400;
const MAX_CANDIDATES: usize = 5;
const MAX_ANCHOR_CHARS: usize = 80;

#[derive(Clone, Debug, Serialize)]
pub struct Skeleton {
    pub nodes: Vec<Bone>,
    pub candidates: Vec<Candidate>,
}

/// An element that holds text, in document order.
#[derive(Clone, Debug, Serialize)]
pub struct Bone {
    pub depth: usize,
    /// Its tag, id and first classes, as a selector.
    pub node: String,
    pub chars: usize,
    /// How many siblings look the same, itself included; they are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub times: Option<usize>,
}

/// An element that may be the main content.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    pub selector: String,
    pub text_anchor: String,
    pub score: f64,
}

/// Characters of visible text under a node: all, and those that look like content.
#[derive(Clone, Copy, Default)]
struct Weight {
    chars: usize,
    content: f64,
}

impl Skeleton {
    pub fn of(html: &Html) -> Self {
        let weights = weigh(html);
        Self { nodes: bones(html.dom(), &weights), candidates: candidates(html, &weights) }
    }
}

/// Text that extraction left out still counts for something, since a skeleton is asked for when extraction is wrong.
fn weigh(html: &Html) -> Vec<Weight> {
    let dom = html.dom();
    let mut weights = vec![Weight::default(); dom.node_count()];
    for node in dom.descendants(Dom::ROOT).rev().filter(|&node| html.visible().keeps(node)) {
        let own = &mut weights[node.index()];
        if let Some(text) = dom.text(node) {
            own.chars = text.chars().filter(|c| !c.is_whitespace()).count();
            own.content = own.chars as f64 * if html.main().keeps(node) { 1.0 } else { 0.3 };
        } else if dom.tag(node) == "a" {
            own.content *= 0.3;
        }
        let own = *own;
        let parent = &mut weights[dom.parent(node).unwrap_or(Dom::ROOT).index()];
        parent.chars += own.chars;
        parent.content += own.content;
    }
    weights
}

fn bones(dom: &Dom, weights: &[Weight]) -> Vec<Bone> {
    let mut alike = FxHashMap::<_, usize>::default();
    let mut found: Vec<(NodeId, usize)> = Vec::new();
    let mut node = dom.body();
    let end = dom.end(dom.body());
    while node < end {
        let mut next = dom.end(node);
        if dom.is_element(node) && weights[node.index()].chars > 0 {
            let look = (dom.parent(node), dom.tag(node), dom.attr(node, "id"), dom.attr(node, "class"));
            let is_anonymous_box = look.1 == "div" && (look.2, look.3) == (None, None);
            let first = *alike.entry(look).or_insert(found.len());
            if first == found.len() || is_anonymous_box {
                found.push((node, 1));
                next = NodeId(node.0 + 1);
            } else {
                found[first].1 += 1;
            }
        }
        node = next;
    }
    found.sort_by_key(|&(node, _)| Reverse(weights[node.index()].chars));
    found.truncate(MAX_NODES);
    found.sort_unstable();
    let bone = |(node, times)| Bone {
        depth: dom.ancestors(node).count().saturating_sub(2),
        node: names(dom, node).fold(css::identifier(dom.tag(node)), |all, name| all + &name),
        chars: weights[node.index()].chars,
        times: Some(times).filter(|&times| times > 1),
    };
    found.into_iter().map(bone).collect()
}

/// `#id` and the first few `.class`, where they are short enough to be meant for people.
fn names(dom: &Dom, node: NodeId) -> impl Iterator<Item = String> {
    let names = dom.attr(node, "id").map(|id| ('#', id)).into_iter().chain(dom.classes(node).map(|class| ('.', class)));
    names
        .filter(|(_, name)| (1..=40).contains(&name.len()))
        .take(3)
        .map(|(sign, name)| format!("{sign}{}", css::identifier(name)))
}

fn candidates(html: &Html, weights: &[Weight]) -> Vec<Candidate> {
    let dom = html.dom();
    let total = weights[Dom::ROOT.index()].content;
    // The harmonic mean of how much of the element is content, and how much of the content it holds.
    let score = |node: NodeId| 2.0 * weights[node.index()].content / (weights[node.index()].chars as f64 + total);
    let elements = (dom.body().0..dom.end(dom.body()).0).map(NodeId);
    let mut elements: Vec<_> =
        elements.filter(|&node| dom.is_element(node) && weights[node.index()].chars > 0).collect();
    let is_named = |node| matches!(dom.tag(node), "main" | "article") || names(dom, node).next().is_some();
    elements.sort_by(|&a, &b| score(b).total_cmp(&score(a)).then_with(|| is_named(b).cmp(&is_named(a))));
    // A wrapper adds nothing to the element that it wraps.
    elements.dedup_by(|a, b| {
        weights[a.index()].chars == weights[b.index()].chars && (dom.contains(*a, *b) || dom.contains(*b, *a))
    });
    let candidate = |node| Candidate {
        selector: lasting_selector(html, node),
        text_anchor: html.text_of(node).chars().take(MAX_ANCHOR_CHARS).collect(),
        score: (score(node) * 100.0).round() / 100.0,
    };
    elements.into_iter().take(MAX_CANDIDATES).map(candidate).collect()
}

/// A name is likelier than a position to hold on the site's other pages.
fn lasting_selector(html: &Html, node: NodeId) -> String {
    let dom = html.dom();
    let landmark = matches!(dom.tag(node), "main" | "article" | "body").then(|| dom.tag(node).to_owned());
    let is_unique = |name: &String| {
        name.parse::<Selector>().and_then(|selector| selector.find(dom)).is_ok_and(|found| found == [node])
    };
    names(dom, node).chain(landmark).find(is_unique).unwrap_or_else(|| html.selector_of(node))
}
