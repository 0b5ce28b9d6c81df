//! Formulas, as TeX between dollars: once each, however many copies the page holds for eyes and screen readers.

use super::{Renderer, mathml};
use crate::dom::{Dom, NodeId};
use doc::markdown::compose;
use doc::markdown::escape::Place;
use doc::markdown::tex::tidy;

/// Opening delimiter, closing delimiter, and whether the formula stands on its own line.
const DELIMITERS: [(&str, &str, bool); 4] =
    [("$$", "$$", true), ("\\[", "\\]", true), ("\\(", "\\)", false), ("$", "$", false)];
/// How far to look for the delimiter that closes a formula.
const MAX_FORMULA_BYTES: usize = 4000;

impl Renderer<'_> {
    /// Writes `<math>`, a TeX script, or what KaTeX or MathJax made of one.
    pub(super) fn formula(&mut self, node: NodeId) {
        let dom = self.dom;
        if dom.tag(node) == "script" {
            if let Some(kind) = tex_script_type(dom, node) {
                self.tex(&dom.text_content(node), kind.contains("display"), node);
            }
            return;
        }
        // MathJax 2 puts a preview and a rendering before the script that they came from.
        let mut following = dom.siblings_after(node).take(2);
        let is_mathjax =
            |node| dom.attr(node, "class").is_some_and(|class| class.contains("MathJax") || class.contains("MJX"));
        if is_mathjax(node) && following.any(|next| tex_script_type(dom, next).is_some() && self.selection.keeps(next))
        {
            return;
        }
        let Some(tex) = tex_of(dom, node) else { return self.children(node) };
        let math = math_in(dom, node);
        let is_display = dom.tag(node) == "div"
            || [Some(node), math].into_iter().flatten().any(|node| {
                matches!(dom.attr(node, "display"), Some("block" | "true"))
                    || dom.classes(node).any(|class| class == "katex-display")
            });
        self.tex(&tex, is_display, node);
    }

    pub(super) fn tex(&mut self, tex: &str, is_display: bool, node: NodeId) {
        let tex = tidy(tex);
        if tex.is_empty() {
            return;
        }
        if is_display && self.place == Place::Paragraph {
            self.end_paragraph();
            self.emit(compose::display_math(&tex), node);
        } else {
            self.inline.raw(&format!("${tex}$"));
        }
    }

    /// Text, in which a page that typesets in the browser still has its formulas as they were typed.
    pub(super) fn text_with_formulas(&mut self, mut text: &str) {
        let dom = self.dom;
        if memchr::memchr2(b'\\', b'$', text.as_bytes()).is_some()
            && !self.inline.is_code()
            && *self.reads_tex.get_or_insert_with(|| loads_typesetter(dom))
        {
            while let Some((before, tex, is_display, after)) = next_formula(text) {
                self.inline.text(before);
                self.tex(tex, is_display, self.holder);
                text = after;
            }
        }
        self.inline.text(text);
    }
}

fn math_in(dom: &Dom, node: NodeId) -> Option<NodeId> {
    std::iter::once(node).chain(dom.descendants(node)).find(|&inner| dom.tag(inner) == "math")
}

/// The TeX of a typeset formula. An attribute of its first elements may have it, and deeper ones have only parts.
pub fn tex_of(dom: &Dom, node: NodeId) -> Option<String> {
    let mut opening = std::iter::successors(Some(node), |&outer| dom.first_child(outer))
        .take(if dom.tag(node) == "math" { 1 } else { 3 });
    let given =
        opening.find_map(|node| ["data-math", "data-tex", "data-latex"].iter().find_map(|name| dom.attr(node, name)));
    given.map(str::to_owned).or_else(|| Some(source(dom, math_in(dom, node)?)))
}

/// The TeX that an image service is asked to draw: the whole query, or one of its values.
pub fn tex_in_address(address: &str) -> Option<String> {
    let (service, query) = address.split_once('?')?;
    let service = service.to_ascii_lowercase();
    let mut words = service.split(|c: char| !c.is_ascii_alphabetic());
    let is_service = words.any(|word| word.ends_with("tex") || matches!(word, "math" | "equation" | "formula"));
    if !is_service && !query.contains("cht=tx") {
        return None;
    }
    let is_formula = |key: &str| matches!(key, "latex" | "tex" | "math" | "formula" | "chl" | "eq" | "from");
    if let Some((_, tex)) = url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| is_formula(key)) {
        return Some(tex.into_owned());
    }
    // In a whole query, these are the formula's own signs.
    let query = query
        .replace("&space;", " ")
        .replace("&plus;", "+")
        .replace('+', "%2B")
        .replace('&', "%26")
        .replace('=', "%3D");
    let (tex, _) = url::form_urlencoded::parse(query.as_bytes()).next()?;
    let is_tex = tex.contains(['\\', '^', '{']) || service.contains("latex.");
    if is_tex { Some(tex.into_owned()) } else { None }
}

fn tex_script_type(dom: &Dom, node: NodeId) -> Option<&str> {
    dom.attr(node, "type").filter(|kind| dom.tag(node) == "script" && kind.starts_with("math/tex"))
}

fn loads_typesetter(dom: &Dom) -> bool {
    let mut hints =
        dom.elements("script").flat_map(|script| dom.attrs(script)).map(|(_, value)| value.to_ascii_lowercase());
    hints.any(|hint| hint.contains("mathjax") || hint.contains("katex"))
}

/// The author's own TeX where the MathML carries it.
fn source(dom: &Dom, math: NodeId) -> String {
    let is_tex = |node| {
        dom.tag(node) == "annotation"
            && dom.attr(node, "encoding").is_some_and(|kind| kind.to_lowercase().ends_with("tex"))
    };
    let annotation = dom.descendants(math).find(|&node| is_tex(node)).map(|node| dom.text_content(node));
    annotation.or_else(|| dom.attr(math, "alttext").map(str::to_owned)).unwrap_or_else(|| mathml::to_tex(dom, math))
}

/// The text before the first formula, the formula, whether it is displayed, and the text after it.
fn next_formula(text: &str) -> Option<(&str, &str, bool, &str)> {
    memchr::memchr2_iter(b'\\', b'$', text.as_bytes()).find_map(|at| {
        let (before, rest) = text.split_at(at);
        let near = &rest[..rest.floor_char_boundary(MAX_FORMULA_BYTES)];
        if let Some(opened) = near.strip_prefix("\\begin{") {
            let end = format!("\\end{{{}}}", opened.split_once('}')?.0);
            let (tex, after) = rest.split_at(near.find(&end)? + end.len());
            return Some((before, tex, true, after));
        }
        let &(open, close, is_display) = DELIMITERS.iter().find(|(open, ..)| rest.starts_with(open))?;
        let length = memchr::memmem::find(&near.as_bytes()[open.len()..], close.as_bytes())?;
        let tex = &rest[open.len()..][..length];
        let after = &rest[open.len() + length + close.len()..];
        let is_money = open == "$" && (tex.trim() != tex || after.starts_with(|c: char| c.is_ascii_digit()));
        if is_money || tex.is_empty() || before.ends_with('\\') {
            return None;
        }
        Some((before, tex, is_display, after))
    })
}
