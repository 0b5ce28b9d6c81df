//! CSS: finding elements by a selector, writing one for an element, and what a page's styles hide.

mod cascade;
mod engine;
mod media;
mod path;
mod sheet;
mod style;

use std::{cell::Cell, str::FromStr};

use selectors::SelectorList;
use selectors::context::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches,
};
use selectors::matching::matches_selector_list;
use selectors::parser::ParseRelative;

pub(crate) use self::cascade::Cascade;
use self::engine::{Css, Element};
pub(crate) use self::path::{Paths, identifier};
pub(crate) use self::style::{Hiding, Ink, Style};
use crate::dom::{Dom, NodeId};

/// Parsing and matching recurse once for each part of a selector.
const MAX_SELECTOR_BYTES: usize = 1000;
const MAX_PARENTHESES: usize = 32;
/// `a ~ b` looks at every earlier sibling of every `b`, and matching cannot be cancelled.
const MAX_STEPS: u32 = 30_000_000;

/// A valid list of CSS selectors.
#[derive(Clone, Debug)]
pub struct Selector {
    source: String,
    list: SelectorList<Css>,
}

/// Continues a sentence that the name of a field starts.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SelectorError {
    #[error("is not a valid CSS selector: {0}")]
    Invalid(String),
    #[error("is past the limit of {MAX_SELECTOR_BYTES} bytes or {MAX_PARENTHESES} pairs of parentheses")]
    TooLong,
    #[error("is past the limit of {MAX_STEPS} steps through this page")]
    TooCostly,
}

impl FromStr for Selector {
    type Err = SelectorError;

    fn from_str(source: &str) -> Result<Self, SelectorError> {
        if source.len() > MAX_SELECTOR_BYTES || source.matches('(').count() > MAX_PARENTHESES {
            return Err(SelectorError::TooLong);
        }
        let list = SelectorList::parse(&Css, &mut cssparser::Parser::new(source), ParseRelative::No);
        Ok(Self { source: source.to_owned(), list: list.map_err(|_| SelectorError::Invalid(source.to_owned()))? })
    }
}

impl Selector {
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// The elements that match, in document order.
    pub fn find(&self, dom: &Dom) -> Result<Vec<NodeId>, SelectorError> {
        let mut caches = SelectorCaches::default();
        let mut context = context(&mut caches);
        let elements = dom.descendants(Dom::ROOT).filter(|&node| dom.is_element(node));
        let steps = &Cell::new(0);
        let matches = |&node: &NodeId| matches_selector_list(&self.list, Element { dom, node, steps }, &mut context);
        let found = elements.filter(matches).collect();
        if steps.get() > MAX_STEPS { Err(SelectorError::TooCostly) } else { Ok(found) }
    }

    /// The specificity of the first selector in the list, if it matches `node`.
    fn specificity_at(&self, dom: &Dom, node: NodeId, steps: &Cell<u32>, caches: &mut SelectorCaches) -> Option<u32> {
        let matches = matches_selector_list(&self.list, Element { dom, node, steps }, &mut context(caches));
        (matches && steps.get() < MAX_STEPS).then(|| self.list.slice()[0].specificity())
    }
}

fn context(caches: &mut SelectorCaches) -> MatchingContext<'_, Css> {
    MatchingContext::new(
        MatchingMode::Normal,
        None,
        caches,
        QuirksMode::NoQuirks,
        NeedsSelectorFlags::No,
        MatchingForInvalidation::No,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = r#"<div id=a class="x y"><p>one<p lang=en-GB>two<b>!</b></div>
        <div id="1 b"><p>three</p><style></style><p id=twice>four</p><p id=twice>five</p><x:y>six</x:y></div>"#;

    #[test]
    fn finds_elements_as_a_browser_does() {
        let dom = Dom::parse(PAGE);
        for (selector, expected) in [
            ("#a > P:first-child", "one"),
            (".x.y p:not(:has(b))", "one"),
            ("p[lang|=en], div + div :is(p):nth-of-type(2)", "two! four"),
            ("[ID='A' i] b", "!"),
            (".X", ""),
        ] {
            let found = selector.parse::<Selector>().unwrap().find(&dom).unwrap();
            assert_eq!(
                found.iter().map(|&node| dom.text_content(node)).collect::<Vec<_>>().join(" "),
                expected,
                "{selector}"
            );
        }
    }

    #[test]
    fn a_quadratic_selector_is_stopped() {
        let dom = Dom::parse(&"<p>x</p> ".repeat(50_000));
        assert_eq!("h1 ~ p".parse::<Selector>().unwrap().find(&dom), Err(SelectorError::TooCostly));
    }

    #[test]
    fn refuses_what_is_no_selector() {
        for source in ["", "div >", "p:contains(x)", "//div", "a,,b", "p::before", ":is(>>)", &":not(".repeat(100)] {
            assert!(source.parse::<Selector>().is_err(), "{source}");
        }
    }

    #[test]
    fn every_path_finds_its_element_alone() {
        let dom = Dom::parse(PAGE);
        let paths = Paths::new(&dom);
        for node in dom.descendants(Dom::ROOT).filter(|&node| dom.is_element(node)) {
            let path = paths.selector_of(&dom, node);
            assert_eq!(path.parse::<Selector>().unwrap().find(&dom).unwrap(), [node], "{path}");
        }
    }
}
