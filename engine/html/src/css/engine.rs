//! Shows the arena to the `selectors` crate.

use std::{cell::Cell, fmt};

use cssparser::ToCss;
use precomputed_hash::PrecomputedHash;
use selectors::OpaqueElement;
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::context::MatchingContext;
use selectors::matching::ElementSelectorFlags;
use selectors::parser::{NonTSPseudoClass, Parser, PseudoElement, SelectorImpl, SelectorParseErrorKind};

use super::MAX_STEPS;
use crate::dom::{Dom, NodeId};

const BYTES_PER_STEP: usize = 32;

#[derive(Clone, Debug)]
pub struct Css;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name(String);

/// A document at rest has no hover, focus or generated content to select.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Never {}

#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    pub dom: &'a Dom,
    pub node: NodeId,
    /// Counts every move through the tree. Past [`MAX_STEPS`] there seems to be nowhere left to go.
    pub steps: &'a Cell<u32>,
}

impl SelectorImpl for Css {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Name;
    type Identifier = Name;
    type LocalName = Name;
    type NamespaceUrl = Name;
    type NamespacePrefix = Name;
    type BorrowedNamespaceUrl = Name;
    type BorrowedLocalName = Name;
    type NonTSPseudoClass = Never;
    type PseudoElement = Never;
}

impl Parser<'_> for Css {
    type Impl = Self;
    type Error = SelectorParseErrorKind;

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn allow_forgiving_selectors(&self) -> bool {
        false
    }
}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl ToCss for Name {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        cssparser::serialize_identifier(&self.0, out)
    }
}

/// Only Bloom filters use it, and none is in use.
impl PrecomputedHash for Name {
    fn precomputed_hash(&self) -> u32 {
        0
    }
}

impl ToCss for Never {
    fn to_css<W: fmt::Write>(&self, _: &mut W) -> fmt::Result {
        match *self {}
    }
}

impl PseudoElement for Never {}

impl NonTSPseudoClass for Never {
    fn is_active_or_hover(&self) -> bool {
        match *self {}
    }

    fn is_user_action_state(&self) -> bool {
        match *self {}
    }
}

impl<'a> Element<'a> {
    /// A long value, or a long list of attributes, counts as many steps.
    fn attr(&self, name: &str) -> Option<&'a str> {
        if self.steps.get() > MAX_STEPS {
            return None;
        }
        let value = self.dom.attr(self.node, name);
        let bytes = value.map_or(0, str::len) + self.dom.attrs(self.node).size_hint().0;
        self.steps.set(self.steps.get().saturating_add((bytes / BYTES_PER_STEP) as u32));
        value
    }

    /// The first element reached from `start` by taking `step` again and again.
    fn seek(self, start: Option<NodeId>, step: fn(&Dom, NodeId) -> Option<NodeId>) -> Option<Self> {
        let mut nodes = std::iter::successors(start, |&node| step(self.dom, node))
            .take_while(|_| self.steps.replace(self.steps.get().saturating_add(1)) < MAX_STEPS);
        nodes.find(|&node| self.dom.is_element(node)).map(|node| Self { node, ..self })
    }
}

impl selectors::Element for Element<'_> {
    type Impl = Css;

    fn opaque(&self) -> OpaqueElement {
        self.dom.name(self.node).map_or(OpaqueElement::new(self.dom), OpaqueElement::new)
    }

    fn parent_element(&self) -> Option<Self> {
        self.seek(self.dom.parent(self.node), Dom::parent)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.seek(self.dom.previous_sibling(self.node), Dom::previous_sibling)
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.seek(self.dom.next_sibling(self.node), Dom::next_sibling)
    }

    fn first_element_child(&self) -> Option<Self> {
        self.seek(self.dom.first_child(self.node), Dom::next_sibling)
    }

    fn is_root(&self) -> bool {
        self.dom.parent(self.node) == Some(Dom::ROOT)
    }

    fn is_empty(&self) -> bool {
        self.dom.first_child(self.node).is_none()
    }

    fn has_local_name(&self, name: &Name) -> bool {
        self.dom.tag(self.node).eq_ignore_ascii_case(&name.0)
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.dom.name(self.node) == self.dom.name(other.node)
    }

    fn has_id(&self, id: &Name, case: CaseSensitivity) -> bool {
        self.attr("id").is_some_and(|own| case.eq(own.as_bytes(), id.0.as_bytes()))
    }

    fn has_class(&self, class: &Name, case: CaseSensitivity) -> bool {
        let mut classes = self.attr("class").unwrap_or_default().split_ascii_whitespace();
        classes.any(|own| case.eq(own.as_bytes(), class.0.as_bytes()))
    }

    fn attr_matches(&self, _: &NamespaceConstraint<&Name>, name: &Name, test: &AttrSelectorOperation<&Name>) -> bool {
        self.attr(&name.0).is_some_and(|value| test.eval_str(value))
    }

    fn is_html_element_in_html_document(&self) -> bool {
        true
    }

    fn has_namespace(&self, _: &Name) -> bool {
        true
    }

    fn match_non_ts_pseudo_class(&self, never: &Never, _: &mut MatchingContext<Css>) -> bool {
        match *never {}
    }

    fn match_pseudo_element(&self, never: &Never, _: &mut MatchingContext<Css>) -> bool {
        match *never {}
    }

    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    fn imported_part(&self, _: &Name) -> Option<Name> {
        None
    }

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn is_link(&self) -> bool {
        false
    }

    fn is_html_slot_element(&self) -> bool {
        false
    }

    fn has_custom_state(&self, _: &Name) -> bool {
        false
    }

    fn is_part(&self, _: &Name) -> bool {
        false
    }

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }
}
