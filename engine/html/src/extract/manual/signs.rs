//! What tells a reference manual from other pages. No generator is asked for its name.

use html5ever::local_name as tag;

use crate::dom::{Dom, NodeId};
use crate::extract::hints::{Hint, Hints};
use crate::extract::outline::{Outline, Region};
use crate::extract::words::word;

/// A list of this many entries that can be linked to is a reference.
const MIN_ENTRIES: usize = 3;
/// With this many posts or comments, a page with code is more likely a forum or a blog.
const MIN_POSTS: usize = 3;
/// An entry's anchor is among the first nodes of its signature.
const MAX_OPENING_NODES: usize = 4;

pub fn is_reference(dom: &Dom, outline: &Outline) -> bool {
    let head = Head::of(dom);
    if head.is_post {
        return false;
    }
    let mut entries = 0;
    let mut posts = 0;
    let mut permalinks = 0;
    let mut has_code = false;
    for region in outline.regions_that(|region| !region.units.is_empty() && !region.hints.any(Hints::FURNITURE)) {
        let hints = region.own_hints.with(outline.units[region.units.start].inner_hints);
        if region.own_hints.any(Hints::of(&[Hint::Heading, Hint::ListItem])) && is_entry(dom, outline, region) {
            entries += 1;
        }
        let may_be_post = region.own_hints.any(Hints::of(&[Hint::Author, Hint::Post, Hint::Comment]));
        if may_be_post && is_post(dom, outline, region) {
            posts += 1;
        }
        if region.own_hints.has(Hint::Heading) && has_permalink(dom, region.element) {
            permalinks += 1;
        }
        has_code |= hints.has(Hint::Code);
    }
    if entries >= MIN_ENTRIES {
        has_code || head.is_chapter || !head.is_promoted
    } else {
        let is_technical = has_code || entries > 0 || permalinks >= MIN_ENTRIES;
        posts < MIN_POSTS && (head.is_chapter || (is_technical && !head.is_promoted))
    }
}

/// What a page's `<link>` and `<meta>` tags say of it.
#[derive(Default)]
struct Head {
    /// It has a place in a book: a chapter above it, or an index or table of contents.
    is_chapter: bool,
    /// It was published on a day, or takes comments, as the posts of blogs and forums do.
    is_post: bool,
    /// It has tags for social networks or feed readers, which generated manuals seldom have.
    is_promoted: bool,
}

impl Head {
    fn of(dom: &Dom) -> Self {
        let mut head = Self::default();
        for node in (1..dom.body().0).map(NodeId) {
            match dom.name(node) {
                Some(&tag!("link")) => match dom.attr(node, "rel").unwrap_or_default().to_ascii_lowercase().as_str() {
                    "up" | "contents" | "index" => head.is_chapter = true,
                    "pingback" | "edituri" => head.is_post = true,
                    "alternate" if dom.attr(node, "hreflang").is_none() => head.is_promoted = true,
                    _ => {}
                },
                Some(&tag!("meta")) => {
                    let name = dom.attr(node, "property").or_else(|| dom.attr(node, "name")).unwrap_or_default();
                    head.is_post |= name == "article:published_time";
                    head.is_promoted |= name.starts_with("og:") || name.starts_with("twitter:");
                }
                _ => {}
            }
        }
        head
    }
}

fn has_permalink(dom: &Dom, heading: NodeId) -> bool {
    let Some(id) = dom.attr(heading, "id") else { return false };
    dom.descendants(heading).any(|node| dom.attr(node, "href").and_then(|href| href.strip_prefix('#')) == Some(id))
}

/// By its class, since an id may only spell a section's subject.
fn is_post(dom: &Dom, outline: &Outline, region: &Region) -> bool {
    let class = dom.attr(region.element, "class").unwrap_or_default();
    // An API's operation is classed by its method, and opens with that.
    let is_operation = outline.words[outline.units[region.units.start].text_words.clone()] == [word("post")];
    ["post", "comment", "message", "reply", "answer"].iter().any(|name| class.contains(name))
        && !region.hints.has(Hint::Code)
        && region.units.len() > 1
        && !is_operation
}

/// A term that has an anchor, or a heading that is a signature.
fn is_entry(dom: &Dom, outline: &Outline, region: &Region) -> bool {
    let element = region.element;
    let has_anchor = |node| dom.attr(node, "id").or_else(|| dom.attr(node, "name")).is_some();
    match dom.name(element) {
        Some(&tag!("dt")) => {
            !region.hints.has(Hint::Panel)
                && !matches!(outline.units[region.units.end - 1].last_letter, '?' | '？')
                && (has_anchor(element) || dom.descendants(element).take(MAX_OPENING_NODES).any(has_anchor))
        }
        _ => {
            let last_letter = outline.units[region.units.end - 1].last_letter;
            region.heading > 1
                && matches!(last_letter, ')' | '#' | '¶')
                && crate::signature::has_call(&dom.text_content(element))
        }
    }
}
