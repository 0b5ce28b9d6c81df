//! Text that stands in for what a script will bring: a placeholder, or a notice that is all of the page.

use super::phrases::{BROWSER, LOADING, REDIRECTING, UNFIT, Words};
use super::view::{HEADINGS, View};
use crate::dom::NodeId;
use crate::dom::text::is_block_level;

const MAX_PLACEHOLDER_BYTES: usize = 60;
/// A page with more text says something besides its notice.
const MAX_NOTICE_BYTES: usize = 500;

impl View<'_> {
    /// Whether a text node of or beside the content is such as "Loading…".
    pub(super) fn is_placeholder(&self, node: NodeId, text: &str) -> bool {
        let dom = self.dom;
        let text = text.trim_ascii();
        if text.is_empty() || text.len() > MAX_PLACEHOLDER_BYTES {
            return false;
        }
        let is_worded = if text.ends_with('…') || text.ends_with("..") {
            Words::of(text).has(&LOADING)
        } else {
            // In a cell or a list, the bare word is more likely a term.
            dom.parent(node).is_some_and(|parent| matches!(dom.tag(parent), "div" | "p")) && LOADING.include(text)
        };
        is_worded
            && !self.is_in(node, &["a", "button", "label", "q", "blockquote"])
            && !self.is_in_sentence(node)
            && (self.main.keeps(node) || (self.is_shown(node) && self.follows_content(node)))
            && self.has_scripts()
    }

    fn is_in_sentence(&self, node: NodeId) -> bool {
        let dom = self.dom;
        let in_line = [Some(node), dom.parent(node).filter(|&parent| !is_block_level(dom, parent))];
        in_line
            .into_iter()
            .flatten()
            .any(|node| dom.is_text(dom.previous_sibling(node)) || dom.is_text(dom.next_sibling(node)))
    }

    /// Whether an empty element in the content says that it is being filled.
    pub(super) fn is_busy(&self, element: NodeId) -> bool {
        !self.is_filled(element) && self.is_shown(element) && self.follows_content(element) && self.has_scripts()
    }

    pub(super) fn notice(&self) -> Option<Notice> {
        if !self.is_within(MAX_NOTICE_BYTES) || !self.has_scripts() {
            return None;
        }
        let words_of = |texts: &mut dyn Iterator<Item = NodeId>| {
            Words::of(&texts.filter_map(|node| self.dom.text(node)).collect::<Vec<_>>().join(" "))
        };
        let all = words_of(&mut self.texts());
        let mut headings = self.texts().filter(|&text| self.is_in(text, &HEADINGS)).peekable();
        let is_about_browser = all.has(&BROWSER) && all.has(&UNFIT);
        let has_other_topic = headings.peek().is_some() && !words_of(&mut headings).has(&BROWSER);
        let says_redirecting = all.has(&REDIRECTING);
        if (is_about_browser && !has_other_topic) || (says_redirecting && self.scripts.set_location) {
            Some(Notice::Certain)
        } else if is_about_browser || says_redirecting || self.scripts.set_location {
            Some(Notice::Likely)
        } else {
            None
        }
    }
}

/// How sure it is that a short page only says that it redirects, or that the browser will not do.
#[derive(Clone, Copy, PartialEq)]
pub enum Notice {
    Likely,
    Certain,
}
