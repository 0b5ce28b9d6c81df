//! Code that a page shows without a `<pre>`.

use super::text::{has_part, is_block_level};
use super::{Dom, NodeId};

/// How many of a box's first nodes tell what it is.
const MAX_SAMPLE_NODES: usize = 200;

/// Whether a `<div>` is a listing: named as code, and made either of an element for each line or of bare lines.
pub fn is_listing(dom: &Dom, element: NodeId) -> bool {
    let mut is_box = false;
    let mut is_named = false;
    let mut has_language = false;
    for (name, value) in dom.attrs(element) {
        match name {
            "class" if ["ode", "fragment"].iter().any(|part| has_part(value, part)) => {
                for class in value.split_ascii_whitespace() {
                    is_named |= class.contains("code") || class.contains("Code") || class == "fragment";
                    is_box |= matches!(class, "code" | "code-block" | "codeblock" | "code-sample" | "sourceCode");
                }
            }
            "data-lang" | "data-language" => has_language = true,
            _ => {}
        }
    }
    is_box |= has_language && dom.attr(element, "class").is_some_and(|class| class.contains("code"));
    (is_named && has_line_elements(dom, element)) || (is_box && has_bare_lines(dom, element))
}

fn has_line_elements(dom: &Dom, element: NodeId) -> bool {
    let is_line = |child| {
        let mut words = dom.classes(child).flat_map(|class| class.split(['-', '_']));
        dom.tag(child) == "div" && words.any(|word| word == "line")
    };
    let mut children = dom.children(element).filter(|&child| dom.is_element(child));
    let has_letters =
        || dom.descendants(element).filter_map(|node| dom.text(node)).any(|text| text.contains(char::is_alphabetic));
    children.next().is_some_and(is_line)
        && children.filter(|&child| is_line(child)).count() + 1 >= lines_wanted(dom, element)
        && has_letters()
}

/// Most of the elements in a listing are lines. The others are its tooltips, which a style sheet hides.
fn lines_wanted(dom: &Dom, element: NodeId) -> usize {
    dom.children(element).filter(|&child| dom.is_element(child)).count().div_ceil(3)
}

fn has_bare_lines(dom: &Dom, element: NodeId) -> bool {
    let sample = || dom.descendants(element).take(MAX_SAMPLE_NODES);
    let text: String = sample().filter_map(|node| dom.text(node)).collect();
    text.trim().contains('\n')
        && sample().all(|node| !is_block_level(dom, node) && !matches!(dom.tag(node), "br" | "code"))
}
