//! Links and images.

use super::Renderer;
use super::math::tex_in_address;
use crate::dom::{Dom, NodeId};
use doc::markdown::escape::Place;
use doc::markdown::inline::Style;
use doc::markdown::target;

/// Where scripts that load images late keep the address, while `src` holds a placeholder.
const LAZY_SOURCES: [&str; 6] =
    ["data-src", "data-lazy-src", "data-original", "data-lazy", "data-srcset", "data-lazy-srcset"];

impl Renderer<'_> {
    pub(super) fn link(&mut self, node: NodeId) {
        let dom = self.dom;
        let Some(href) = dom.attr(node, "href") else { return self.children(node) };
        if let Some(fragment) = self.own_fragment(href) {
            if self.footnote_mark(node, fragment) || self.is_permalink(node) {
                return;
            }
            if self.place == Place::Heading {
                return self.children(node);
            }
        }
        // Links that touch are set apart by their style.
        let is_other_link = |previous| dom.tag(previous) == "a" && dom.attr(previous, "href") != Some(href);
        if dom.previous_sibling(node).is_some_and(is_other_link) {
            self.inline.space();
        }
        match self.destination(href) {
            Some(destination) => self.styled(Style::Link(destination), node),
            None => self.children(node),
        }
    }

    fn destination(&mut self, href: &str) -> Option<String> {
        self.address_bytes += self.base.as_str().len() + href.len();
        if self.address_bytes > target::MAX_ADDRESS_BYTES {
            return None;
        }
        target::destination(self.base, href)
    }

    /// The fragment of a link that stays on this page.
    fn own_fragment<'h>(&self, href: &'h str) -> Option<&'h str> {
        let (page, fragment) = href.trim_ascii().split_once('#')?;
        let here = &self.base[..url::Position::AfterQuery];
        if page.is_empty() || page == here || page == self.base.path() { Some(fragment) } else { None }
    }

    /// The `¶` beside a heading, and its like.
    pub(super) fn is_permalink(&self, link: NodeId) -> bool {
        let is_glyph = |c: char| {
            c.is_whitespace() || matches!(c, '#' | '¶' | '§' | '🔗' | '⚓' | '◆' | 'ⓘ' | '\u{200b}' | '\u{fe0f}')
        };
        let has_words = |node| self.texts(node).any(|text| !text.chars().all(is_glyph));
        if !has_words(link) {
            return self.place == Place::Heading || self.dom.descendants(link).all(|node| self.dom.tag(node) != "img");
        }
        // Words for a screen reader, where the heading has others.
        let is_named = |class| matches!(class, "headerlink" | "anchor" | "anchor-link" | "hash-link" | "permalink");
        let mut siblings = self.dom.siblings_before(link).chain(self.dom.siblings_after(link));
        self.place == Place::Heading && self.dom.classes(link).any(is_named) && siblings.any(has_words)
    }

    pub(super) fn image(&mut self, node: NodeId) {
        let dom = self.dom;
        let alt = dom.attr(node, "alt").map(str::trim).filter(|alt| !alt.is_empty());
        if let Some(tex) = dom.attr(node, "src").and_then(tex_in_address) {
            return self.tex(&tex, false, node);
        }
        let Some(alt) = alt else { return };
        let has_class = |wanted: &[&str]| dom.classes(node).any(|class| wanted.contains(&class));
        if has_class(&["latex", "tex", "math", "ql-img-inline-formula"]) {
            return self.tex(alt.trim_matches('$'), false, node);
        }
        if has_class(&["emoji", "wp-smiley", "smilies", "smilie"]) {
            return self.inline.text(alt);
        }
        let is_pixel = ["width", "height"].iter().all(|side| matches!(dom.attr(node, side), Some("0" | "1")));
        if is_pixel || (self.place == Place::Heading && !self.inline.is_empty()) {
            return;
        }
        let Some(destination) = image_source(dom, node).and_then(|source| self.destination(source)) else {
            return;
        };
        // A copy for browsers without scripts, or for another screen size.
        if self.place == Place::Cell || destination != self.last_image {
            self.last_image.clone_from(&destination);
            self.inline.image(alt, destination);
        }
    }
}

fn image_source(dom: &Dom, image: NodeId) -> Option<&str> {
    let address = |node, name: &str| {
        let value = dom.attr(node, name)?.trim_ascii();
        let address = if name.ends_with("srcset") { widest(value)? } else { value };
        if address.is_empty() || address.starts_with("data:") { None } else { Some(address) }
    };
    let without_scripts = || {
        let twin = dom.next_sibling(image).filter(|&next| dom.tag(next) == "noscript")?;
        dom.descendants(twin).find_map(|node| address(node, "src"))
    };
    let from_picture = || {
        let picture = dom.parent(image).filter(|&parent| dom.tag(parent) == "picture")?;
        dom.children(picture)
            .take(16)
            .find_map(|source| address(source, "srcset").or_else(|| address(source, "data-srcset")))
    };
    let lazy = LAZY_SOURCES.iter().find_map(|name| address(image, name));
    lazy.or_else(without_scripts)
        .or_else(|| address(image, "src"))
        .or_else(|| address(image, "srcset"))
        .or_else(from_picture)
}

/// The address with the largest descriptor. An address may hold commas, but no white space.
fn widest(srcset: &str) -> Option<&str> {
    let mut best = None;
    let mut best_size = -1.0;
    let mut rest = srcset;
    while !rest.is_empty() {
        let (address, tail) = rest.split_once(|c: char| c.is_ascii_whitespace()).unwrap_or((rest, ""));
        let (descriptor, tail) =
            if address.ends_with(',') { ("", tail) } else { tail.split_once(',').unwrap_or((tail, "")) };
        let size = descriptor.trim().trim_end_matches(['w', 'x']).parse().unwrap_or(1.0);
        if size > best_size {
            best = Some(address.trim_end_matches(','));
            best_size = size;
        }
        rest = tail.trim_ascii_start();
    }
    best
}
