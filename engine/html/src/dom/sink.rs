//! What html5ever's tree builder asks of a tree.

use std::borrow::Cow;
use std::cell::{Ref, RefCell};

use html5ever::interface::{ElemName, ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::{LocalName, Namespace, QualName};

use super::builder::{COMMENT, Draft, Handle, Tree};

/// Builds into `tree`, under `document`.
pub(super) struct Sink<'a> {
    pub tree: &'a RefCell<Tree>,
    pub document: Handle,
}

#[derive(Debug)]
pub(super) struct Name<'a>(Ref<'a, Draft>);

impl ElemName for Name<'_> {
    fn ns(&self) -> &Namespace {
        self.0.namespace()
    }

    fn local_name(&self) -> &LocalName {
        &self.0.name
    }
}

impl TreeSink for Sink<'_> {
    type Handle = Handle;
    type Output = ();
    type ElemName<'a>
        = Name<'a>
    where
        Self: 'a;

    fn finish(self) {}

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn set_quirks_mode(&self, _: QuirksMode) {}

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn get_document(&self) -> Handle {
        self.document
    }

    fn get_template_contents(&self, template: &Handle) -> Handle {
        *template
    }

    fn allow_declarative_shadow_roots(&self, _: &Handle) -> bool {
        false
    }

    fn same_node(&self, left: &Handle, right: &Handle) -> bool {
        left == right
    }

    fn elem_name<'a>(&'a self, node: &'a Handle) -> Name<'a> {
        Name(Ref::map(self.tree.borrow(), |tree| tree.get(*node)))
    }

    fn create_element(&self, name: QualName, ticket: Vec<html5ever::Attribute>, _: ElementFlags) -> Handle {
        let mut tree = self.tree.borrow_mut();
        let span = tree.redeem(&ticket);
        tree.create_element(name, span)
    }

    fn create_comment(&self, _: StrTendril) -> Handle {
        COMMENT
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Handle {
        COMMENT
    }

    fn append(&self, parent: &Handle, child: NodeOrText<Handle>) {
        self.tree.borrow_mut().insert(*parent, 0, child);
    }

    fn append_before_sibling(&self, sibling: &Handle, child: NodeOrText<Handle>) {
        let mut tree = self.tree.borrow_mut();
        let parent = tree.at(*sibling).parent;
        tree.insert(parent, *sibling, child);
    }

    fn append_based_on_parent_node(&self, element: &Handle, fallback: &Handle, child: NodeOrText<Handle>) {
        let attached = self.tree.borrow_mut().at(*element).parent != 0;
        if attached { self.append_before_sibling(element, child) } else { self.append(fallback, child) }
    }

    /// A second `<html>` or `<body>` tag counts only when the first was bare, which an implied one is.
    fn add_attrs_if_missing(&self, node: &Handle, ticket: Vec<html5ever::Attribute>) {
        let mut tree = self.tree.borrow_mut();
        if tree.at(*node).span.range().is_empty() {
            tree.at(*node).span = tree.redeem(&ticket);
        }
    }

    fn remove_from_parent(&self, node: &Handle) {
        self.tree.borrow_mut().detach(*node);
    }

    fn reparent_children(&self, from: &Handle, to: &Handle) {
        self.tree.borrow_mut().move_children(*from, *to);
    }
}
