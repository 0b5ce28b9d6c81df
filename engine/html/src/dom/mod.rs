//! A parsed HTML document as one flat array of nodes, in document order.
//!
//! A subtree is a run of consecutive ids, so most passes are plain loops: forwards for what is inherited, backwards
//! for what is summed.

mod builder;
pub mod display;
pub mod listing;
mod masked;
mod parser;
mod scanner;
mod sink;
mod streamed;
#[cfg(test)]
mod tests;
pub mod text;

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use html5ever::{LocalName, local_name};
use rustc_hash::FxBuildHasher;

/// How deep elements nest before further ones become siblings, as in browsers.
pub const MAX_DEPTH: usize = 512;

/// A node of a [`Dom`]. Ids compare in document order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Elements and text. Comments, SVG shapes and the code of scripts are not kept. JSON-LD and TeX scripts keep their
/// text, and styles and other JSON their [source](Self::source). `<noscript>` and `<template>` hold elements, a
/// declarative shadow root is a `<shadow-root>` element, and a read-only `<input>` holds its value as text.
#[derive(Debug)]
pub struct Dom {
    nodes: Vec<Node>,
    /// For each node, the [`tag_byte`] of its tag. Bytes are searched many times faster than nodes.
    tag_bytes: Vec<u8>,
    attributes: Vec<Attribute>,
    text: String,
    values: String,
    /// Which nodes are shown. Applying the page's styles is costly, so it is done once.
    pub(crate) shown: OnceLock<Vec<bool>>,
}

#[derive(Debug)]
struct Node {
    data: Data,
    parent: u32,
    /// The previous sibling, or 0.
    previous: u32,
    /// The first id after this node's subtree.
    end: u32,
}

/// The root is stored as an empty text: a third variant would make every node a quarter larger.
#[derive(Debug)]
enum Data {
    Element { tag: LocalName, attributes: Span },
    Text(Span),
}

#[derive(Debug)]
struct Attribute {
    name: LocalName,
    value: Span,
}

#[derive(Clone, Copy, Debug, Default)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Dom {
    /// The document node, parent of `<html>`.
    pub const ROOT: NodeId = NodeId(0);

    pub fn parse(html: &str) -> Self {
        parser::parse(html)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// `<body>`, or the root in a frameset document.
    pub fn body(&self) -> NodeId {
        let mut sections = self.children(Self::ROOT).flat_map(|html| self.children(html));
        sections.find(|&node| self.tag(node) == "body").unwrap_or(Self::ROOT)
    }

    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        (node != Self::ROOT).then(|| NodeId(self.nodes[node.index()].parent))
    }

    pub fn first_child(&self, node: NodeId) -> Option<NodeId> {
        self.descendants(node).next()
    }

    pub fn next_sibling(&self, node: NodeId) -> Option<NodeId> {
        let next = self.end(node);
        (next < self.end(self.parent(node)?)).then_some(next)
    }

    pub fn previous_sibling(&self, node: NodeId) -> Option<NodeId> {
        Some(NodeId(self.nodes[node.index()].previous)).filter(|&previous| previous != Self::ROOT)
    }

    /// The siblings before `node`, the nearest first.
    pub fn siblings_before(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(self.previous_sibling(node), move |&sibling| self.previous_sibling(sibling))
    }

    pub fn siblings_after(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(self.next_sibling(node), move |&sibling| self.next_sibling(sibling))
    }

    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
        let end = self.end(node);
        std::iter::successors(self.first_child(node), move |&child| Some(self.end(child)).filter(|&next| next < end))
    }

    /// From the parent up to the root.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
        std::iter::successors(self.parent(node), |&ancestor| self.parent(ancestor))
    }

    /// Everything under `node`, in document order.
    pub fn descendants(&self, node: NodeId) -> impl DoubleEndedIterator<Item = NodeId> + Clone + use<> {
        (node.0 + 1..self.end(node).0).map(NodeId)
    }

    /// The first id after the subtree of `node`; it may be one past the last node.
    pub fn end(&self, node: NodeId) -> NodeId {
        NodeId(self.nodes[node.index()].end)
    }

    /// Whether `inner` is `outer` or under it.
    pub fn contains(&self, outer: NodeId, inner: NodeId) -> bool {
        outer <= inner && inner < self.end(outer)
    }

    pub fn is_element(&self, node: NodeId) -> bool {
        self.name(node).is_some()
    }

    /// An element's tag name, lower case in HTML; empty for text and the root.
    pub fn tag(&self, node: NodeId) -> &str {
        self.name(node).map_or("", |name| name)
    }

    /// The tag as an atom, which `local_name!` patterns match in one comparison.
    pub fn name(&self, node: NodeId) -> Option<&LocalName> {
        match &self.nodes[node.index()].data {
            Data::Element { tag, .. } => Some(tag),
            _ => None,
        }
    }

    // Inlined, the name is a constant, which is compared without a call.
    #[inline]
    pub fn attr(&self, node: NodeId, name: &str) -> Option<&str> {
        let attribute = self.attributes_of(node).iter().find(|attribute| &*attribute.name == name)?;
        Some(&self.values[attribute.value.range()])
    }

    /// The number that an attribute starts with, which is all that a browser reads of `colspan="2px"`.
    pub fn number(&self, node: NodeId, name: &str) -> Option<u32> {
        let value = self.attr(node, name)?.trim_start().trim_start_matches('+');
        value.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
    }

    pub fn attrs(&self, node: NodeId) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.named_attrs(node).map(|(name, value)| (&**name, value))
    }

    /// The attributes with their names as atoms.
    pub fn named_attrs(&self, node: NodeId) -> impl Iterator<Item = (&LocalName, &str)> + Clone {
        self.attributes_of(node).iter().map(|attribute| (&attribute.name, &self.values[attribute.value.range()]))
    }

    fn attributes_of(&self, node: NodeId) -> &[Attribute] {
        match self.nodes[node.index()].data {
            Data::Element { attributes, .. } => &self.attributes[attributes.range()],
            _ => &[],
        }
    }

    pub fn classes(&self, node: NodeId) -> impl Iterator<Item = &str> {
        let class = self.named_attrs(node).find(|&(name, _)| *name == local_name!("class"));
        class.map_or("", |(_, value)| value).split_ascii_whitespace()
    }

    /// A text node's text, with entities decoded and white space as written.
    pub fn text(&self, node: NodeId) -> Option<&str> {
        match self.nodes[node.index()].data {
            Data::Text(span) if node != Self::ROOT => Some(&self.text[span.range()]),
            _ => None,
        }
    }

    /// Whether there is a node, and it is text of more than white space.
    pub fn is_text(&self, node: Option<NodeId>) -> bool {
        node.and_then(|node| self.text(node)).is_some_and(|text| !text.trim().is_empty())
    }

    /// What a `<style>` or a JSON `<script>` holds, or the title of an `<svg>`. It is stored as an attribute with no
    /// name, so it is never text.
    pub fn source(&self, element: NodeId) -> Option<&str> {
        self.attr(element, "")
    }

    /// The texts of the scripts that hold data, such as JSON-LD.
    pub fn script_data(&self) -> impl Iterator<Item = &str> {
        self.elements("script").filter_map(|script| self.text(self.first_child(script)?))
    }

    /// Whether the page has a script to run. Only a script that holds data keeps its text.
    pub fn has_code(&self) -> bool {
        self.elements("script").any(|script| self.first_child(script).is_none())
    }

    /// All the text in and under `node`, as `textContent` gives it.
    pub fn text_content(&self, node: NodeId) -> String {
        (node.0..self.end(node).0).filter_map(|id| self.text(NodeId(id))).collect()
    }

    /// Every element with this tag, in document order.
    pub fn elements(&self, tag: &str) -> impl Iterator<Item = NodeId> + use<'_> {
        let tag = LocalName::from(tag);
        let candidates = memchr::memchr_iter(tag_byte(&tag), &self.tag_bytes).map(|index| NodeId(index as u32));
        candidates.filter(move |&node| self.name(node) == Some(&tag))
    }
}

/// A hash of one byte.
fn tag_byte(tag: &LocalName) -> u8 {
    FxBuildHasher.hash_one(tag) as u8
}
