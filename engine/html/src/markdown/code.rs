//! Code: the text as it was before a highlighter took it apart, and its language.

use super::Renderer;
use crate::dom::text::{has_part, is_block_level};
use crate::dom::{Dom, NodeId};
use doc::markdown::compose;
use doc::markdown::draft::push_verbatim;
use doc::markdown::escape::Place;

/// Names that are believed without a `language-` before them.
const LANGUAGES: &str = "bash c clojure console cpp csharp css dart diff dockerfile elixir erlang go graphql haskell html \
    http ini java javascript js json jsx julia kotlin latex lisp lua makefile markdown matlab mermaid nginx objectivec ocaml perl \
    php powershell py pycon python python3 r rst ruby rust scala scss sh shell sql swift toml ts tsx typescript xml yaml \
    yml zig zsh";
const NO_LANGUAGE: [&str; 9] =
    ["none", "text", "txt", "plain", "plaintext", "default", "auto", "undefined", "nohighlight"];

/// How many nodes of a `<code>` are searched for a line ending.
const MAX_SAMPLED_NODES: usize = 400;
/// A label above the code, such as "Python" or "Copy code", is shorter than this and fewer nodes away.
const MAX_LABEL_BYTES: usize = 24;
const MAX_LABEL_REACH: u32 = 40;
const MAX_LANGUAGE_BYTES: usize = 24;

impl Renderer<'_> {
    pub(super) fn inline_code(&mut self, node: NodeId) {
        let dom = self.dom;
        let has_lines = || {
            let sample = || dom.descendants(node).take(MAX_SAMPLED_NODES);
            let shows_lines = || {
                declared(dom, node).is_some()
                    || dom.parent(node).into_iter().chain([node]).any(|node| keeps_lines(dom, node))
            };
            sample().any(|inner| matches!(dom.tag(inner), "br" | "div" | "pre"))
                || (shows_lines()
                    && sample().filter_map(|inner| dom.text(inner)).collect::<String>().trim().contains('\n'))
        };
        let text_follows = || dom.is_text(dom.next_sibling(node));
        if self.place == Place::Paragraph && self.inline.is_empty() && !text_follows() && has_lines() {
            return self.code_block(node, &[node]);
        }
        self.inline.open_code();
        self.children(node);
        self.inline.end_code();
    }

    /// Writes the code in `parts`, which are `node` or the cells of it that hold code.
    pub(super) fn code_block(&mut self, node: NodeId, parts: &[NodeId]) {
        let mut listing = Listing::default();
        for &part in parts {
            let dom = self.dom;
            let has_boxes = || dom.descendants(part).any(|inner| is_block_level(dom, inner) || dom.tag(inner) == "br");
            self.read_code(part, is_block_level(dom, part) && dom.tag(part) != "pre" && has_boxes(), &mut listing);
        }
        if self.place != Place::Paragraph {
            for line in listing.text.lines() {
                self.boundary();
                self.inline.open_code();
                self.inline.text(line);
                self.inline.end_code();
            }
            return;
        }
        self.end_paragraph();
        let mut language = language(self.dom, parts[0]);
        while let Some(label) = self.take_label(node, language.as_deref()) {
            if language.is_none() && is_known(&label) {
                language = Some(label);
            }
        }
        if let Some(block) = compose::code(&language.unwrap_or_default(), &listing.text) {
            self.emit(block, node);
        }
    }

    /// Takes back a line of the bar above the code, if it only names the language or offers to copy.
    fn take_label(&mut self, code: NodeId, language: Option<&str>) -> Option<String> {
        let nest_start = self.nests.last().copied().unwrap_or(0);
        let last = self.blocks[nest_start..].last().filter(|last| last.text.len() < MAX_LABEL_BYTES)?;
        let label = last.text.to_ascii_lowercase();
        let name = ["copy to clipboard", "copy code", "copy"].iter().find_map(|offer| label.strip_suffix(offer));
        let name = name.unwrap_or(&label).trim();
        let is_in_bar = last
            .element
            .is_some_and(|bar| self.dom.tag(NodeId(bar)) != "p" && code.0.saturating_sub(bar) < MAX_LABEL_REACH);
        if !is_in_bar || !(name.is_empty() || Some(name) == language || is_known(name)) {
            return None;
        }
        self.anchors.splice(..0, self.blocks.pop()?.anchors);
        Some(name.to_owned())
    }

    /// With `laid_out`, elements make the lines, and the source's own line endings and indentation do not show.
    fn read_code(&mut self, node: NodeId, laid_out: bool, listing: &mut Listing) {
        let dom = self.dom;
        if let Some(text) = dom.text(node) {
            let follows_break = dom.previous_sibling(node).is_some_and(|previous| dom.tag(previous) == "br");
            if !(laid_out && text.contains('\n') && text.trim_ascii().is_empty()) {
                listing.push(if follows_break { without_first_break(text) } else { text });
            }
            return;
        }
        self.note_anchor(node);
        match dom.tag(node) {
            "br" => return listing.push("\n"),
            "button" | "svg" | "script" => return,
            _ if self.is_gutter(node) || dom.classes(node).any(is_toolbar) => return,
            // mdBook's style sheet hides the lines that an example needs only to compile.
            "span" if dom.attr(node, "class") == Some("boring") => return,
            _ => {}
        }
        let is_line = is_block_level(dom, node)
            || dom.classes(node).any(|class| matches!(class, "line" | "code-line" | "token-line"));
        if is_block_level(dom, node) && !listing.text.is_empty() && !listing.text.ends_with('\n') {
            listing.push("\n");
        }
        let start = listing.text.len();
        listing.line_was_ended &= !is_line;
        // Beside the lines of a listing stand only its tooltips.
        let is_line_box = |child| dom.tag(child) == "div" && dom.classes(child).any(|class| class == "line");
        let has_line_boxes = laid_out && dom.first_child(node).is_some_and(is_line_box);
        let is_tooltip = |child| has_line_boxes && dom.tag(child) == "div" && !is_line_box(child);
        for child in self.kept_children(node).filter(|&child| !is_tooltip(child)) {
            self.read_code(child, laid_out && dom.tag(node) != "pre", listing);
        }
        let is_empty_line = listing.text.len() == start && listing.text.ends_with('\n');
        if is_line && (is_empty_line || !listing.text.ends_with('\n')) {
            listing.text.push('\n');
            listing.line_was_ended = true;
        }
    }

    /// Line numbers, as opposed to numbers in the code.
    pub(super) fn is_gutter(&self, node: NodeId) -> bool {
        let is_named = |class: &str| {
            matches!(class, "ln" | "lnt" | "gl" | "blob-num" | "hljs-ln-numbers" | "crayon-nums")
                || (class.len() >= 6
                    && ["gutter", "lineno", "lineNo", "linenum", "ineNumber", "line-num"]
                        .iter()
                        .any(|name| has_part(class, name)))
        };
        let is_marked = self.dom.attrs(node).any(|(name, value)| match name {
            "class" => value.split_ascii_whitespace().any(is_named),
            "style" => value.contains("user-select:none") || value.contains("user-select: none"),
            _ => false,
        });
        is_marked && self.has_only_digits(node)
    }

    pub(super) fn has_only_digits(&self, node: NodeId) -> bool {
        self.texts(node).all(|text| text.chars().all(|c| c.is_ascii_digit() || c.is_whitespace()))
    }
}

#[derive(Default)]
struct Listing {
    text: String,
    /// An element ended the line, so a line ending that follows it in the source is the same one.
    line_was_ended: bool,
}

impl Listing {
    fn push(&mut self, text: &str) {
        let was_ended = std::mem::take(&mut self.line_was_ended);
        push_verbatim(&mut self.text, if was_ended { without_first_break(text) } else { text });
    }
}

fn without_first_break(text: &str) -> &str {
    text.strip_prefix('\n').unwrap_or(text)
}

/// Whether a `style` attribute makes line endings show.
pub fn is_preformatted(style: &str) -> bool {
    style.split_once("white-space:").is_some_and(|(_, how)| how.trim_start().starts_with("pre"))
}

fn keeps_lines(dom: &Dom, node: NodeId) -> bool {
    dom.attr(node, "style").is_some_and(is_preformatted)
        || dom.classes(node).any(|class| class.starts_with("whitespace-pre") || class == "hljs")
}

fn is_toolbar(class: &str) -> bool {
    matches!(class, "copy" | "copy-button" | "copy-code" | "copybtn" | "toolbar" | "code-toolbar-item" | "code-header")
}

/// From the code's element, the `<code>` inside it, or the wrappers around it.
fn language(dom: &Dom, node: NodeId) -> Option<String> {
    let inner = dom.descendants(node).take(12).filter(|&inner| matches!(dom.tag(inner), "code" | "pre"));
    let reach = if dom.tag(node) == "td" { 6 } else { 3 };
    let wrappers =
        dom.ancestors(node).take(reach).take_while(|&outer| !matches!(dom.tag(outer), "body" | "main" | "article"));
    let own = inner
        .chain([node])
        .find_map(|node| declared(dom, node).or_else(|| dom.attr(node, "lang").filter(|name| is_known(name))));
    let name =
        own.or_else(|| wrappers.filter_map(|outer| declared(dom, outer)).find(|name| !is_human_language(name)))?;
    let name = name.to_ascii_lowercase();
    let is_name = name.len() <= MAX_LANGUAGE_BYTES
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+#-_.".contains(&byte));
    if is_name && !NO_LANGUAGE.contains(&name.as_str()) { Some(name) } else { None }
}

fn declared(dom: &Dom, node: NodeId) -> Option<&str> {
    let prefixed =
        |class| ["language-", "lang-", "highlight-source-"].iter().find_map(|prefix| str::strip_prefix(class, prefix));
    let bare = |class| {
        let name = ["highlight-text-", "highlight-", "brush:", "src-", "sp-"]
            .iter()
            .find_map(|prefix| str::strip_prefix(class, prefix));
        Some(name.unwrap_or(class).trim_end_matches(';')).filter(|name| is_known(name))
    };
    let in_attribute =
        ["data-lang", "data-language", "data-code-language"].iter().find_map(|name| dom.attr(node, name));
    if let Some(name) = in_attribute.or_else(|| dom.classes(node).find_map(prefixed)) {
        return if name.is_empty() { None } else { Some(name) };
    }
    let is_code = matches!(dom.tag(node), "pre" | "code")
        || dom.classes(node).any(|class| class.contains("highlight") || class == "mermaid");
    if is_code { dom.classes(node).find_map(bare) } else { None }
}

fn is_known(name: &str) -> bool {
    LANGUAGES.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

/// `lang-en` or `lang-pt-BR` on a wrapper is about the prose.
fn is_human_language(name: &str) -> bool {
    name.split(['-', '_']).next().is_some_and(|first| first.len() == 2) && !is_known(name)
}
