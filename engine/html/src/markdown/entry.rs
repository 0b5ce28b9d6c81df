//! Entries: a term or signature, and the blocks that describe it.

use doc::markdown::escape::Place;
use doc::{Block, BlockKind};

use super::Renderer;
use crate::dom::text::is_block_level;
use crate::dom::{Dom, NodeId};
use crate::signature::{self, MAX_SIGNATURE_NODES};

/// A longer block is text, and names no entry.
const MAX_LABEL_BYTES: usize = 1200;
/// An entry's name ends within this many bytes of its start.
const MAX_NAME_OFFSET: usize = 48;
/// A term's anchor is among its first nodes.
const MAX_OPENING_NODES: usize = 6;

impl Renderer<'_> {
    /// A definition list. Each term owns the blocks up to the end of its definition.
    pub(super) fn definitions(&mut self, list: NodeId) {
        let dom = self.dom;
        let mut terms = Vec::new();
        let mut is_defined = false;
        for child in dom.children(list) {
            match dom.tag(child) {
                "dt" if self.place == Place::Paragraph && self.selection.keeps(child) => {
                    self.boundary();
                    if std::mem::take(&mut is_defined) {
                        for term in terms.drain(..) {
                            self.close_entry(term);
                        }
                    }
                    terms.push(self.blocks.len());
                    self.node(child);
                }
                // HTML allows a wrapper around each term and its definition.
                "div" if self.selection.keeps(child) => {
                    self.note_anchor(child);
                    self.definitions(child);
                }
                tag => {
                    is_defined |= tag == "dd";
                    self.node(child);
                }
            }
        }
        self.boundary();
        if is_defined || terms.len() == 1 {
            for term in terms {
                self.close_entry(term);
            }
        }
    }

    /// Makes an entry of the blocks from `start` on.
    pub(super) fn close_entry(&mut self, start: usize) {
        if let Some((first, rest)) = self.blocks.get_mut(start..).and_then(<[Block]>::split_first_mut)
            && first.level.is_none()
            && !(rest.is_empty() && first.anchors.is_empty())
        {
            first.entry = Some(rest.len() as u32);
        }
    }

    /// A plain term and a definition of one paragraph make one block, which is the least that keeps them together.
    pub(super) fn term(&mut self, node: NodeId) {
        let dom = self.dom;
        let opening = || std::iter::once(node).chain(dom.descendants(node).take(MAX_OPENING_NODES));
        let has_anchor = opening().any(|node| dom.attr(node, "id").or_else(|| dom.attr(node, "name")).is_some());
        if self.is_signature(node) {
            self.signature(node);
        } else {
            self.strong(node);
        }
        let definition =
            dom.siblings_after(node).take(2).find(|&next| dom.tag(next) == "dd" && self.selection.keeps(next));
        if !(has_anchor && self.is_manual()) && definition.is_some_and(|definition| self.is_one_paragraph(definition)) {
            self.inline.hold();
        }
    }

    fn is_one_paragraph(&self, node: NodeId) -> bool {
        let dom = self.dom;
        let mut blocks = dom.descendants(node).filter(|&inner| is_block_level(dom, inner) && dom.tag(inner) != "div");
        let is_paragraph = blocks.next().is_none_or(|first| dom.tag(first) == "p") && blocks.next().is_none();
        is_paragraph && self.texts(node).any(|text| !text.trim().is_empty())
    }

    /// Whether a term or heading of a manual is code.
    pub(super) fn is_signature(&self, node: NodeId) -> bool {
        let dom = self.dom;
        let has = |tag| dom.descendants(node).any(|inner| dom.tag(inner) == tag);
        let text = || self.texts(node).collect::<String>();
        self.is_manual()
            && dom.end(node).0 - node.0 <= MAX_SIGNATURE_NODES
            && (signature::is_marked(dom, node)
                || (!has("code") && (signature::has_call(&text()) || (has("var") && text().contains('(')))))
    }

    /// Writes a signature as one span of code. Its emphasis and its links to each type would triple its length.
    pub(super) fn signature(&mut self, node: NodeId) {
        let dom = self.dom;
        let mut asides = Vec::new();
        self.inline.open_code();
        let mut inner = NodeId(node.0 + 1);
        while inner < dom.end(node) {
            let is_aside = dom.tag(inner) == "a" && (self.is_permalink(inner) || self.is_source_link(inner));
            let is_whole = is_aside || is_formula(dom, inner);
            let stands_apart = |previous| is_block_level(dom, previous) || self.are_words(previous, inner);
            if dom.previous_sibling(inner).is_some_and(stands_apart) {
                self.inline.space();
            }
            if !self.selection.keeps(inner) || is_whole {
                if is_aside {
                    asides.push(inner);
                } else {
                    self.node(inner);
                }
                inner = dom.end(inner);
                continue;
            }
            if let Some(text) = dom.text(inner) {
                self.inline.text(text);
            } else if is_block_level(dom, inner) || dom.tag(inner) == "br" {
                self.inline.space();
            }
            self.note_anchor(inner);
            inner = NodeId(inner.0 + 1);
        }
        self.inline.end_code();
        for aside in asides {
            self.inline.space();
            self.node(aside);
        }
    }

    /// Whether an element has nothing in it that must stay a block of its own.
    pub(super) fn is_flat(&self, node: NodeId) -> bool {
        let is_block =
            |inner| matches!(self.dom.tag(inner), "pre" | "p" | "dl" | "ul" | "h1" | "h2" | "h3" | "h4" | "h5");
        !self.dom.descendants(node).any(is_block)
    }

    /// Whether two spans that touch are a word each, which only their style sets apart.
    fn are_words(&self, first: NodeId, second: NodeId) -> bool {
        let is_word = |node| {
            self.dom.tag(node) == "span"
                && self
                    .texts(node)
                    .next()
                    .is_some_and(|text| text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_lowercase()))
        };
        is_word(first) && is_word(second) && self.dom.attr(first, "class") == self.dom.attr(second, "class")
    }

    fn is_source_link(&self, link: NodeId) -> bool {
        let text = self.texts(link).map(str::trim).find(|text| !text.is_empty()).unwrap_or_default();
        matches!(text, "[source]" | "[src]" | "Source")
    }

    /// Makes an entry of an element of a manual, whose blocks begin at `start`, if it is built as one: it opens with
    /// a label that has an anchor, and either the anchor spells a word of the label or the element is one of a row.
    pub(super) fn find_entry(&mut self, element: NodeId, start: usize) {
        let dom = self.dom;
        let Some([label, description @ ..]) = self.blocks.get(start..) else { return };
        if description.is_empty() || label.anchors.is_empty() || !is_label(label) {
            return;
        }
        let own_id = dom.attr(element, "id");
        if let [heading] = description
            && heading.level.is_some()
            && own_id.is_some()
        {
            // A badge that floats beside a heading comes first in the markup, but belongs under it.
            let mut anchors = std::mem::take(&mut self.blocks[start].anchors);
            self.blocks.swap(start, start + 1);
            return self.blocks[start].anchors.append(&mut anchors);
        }
        if !matches!(dom.tag(element), "div" | "section" | "details" | "li" | "article") {
            return;
        }
        let is_entry = match own_id {
            Some(id) => spells(id, &label.text) || is_one_of_a_row(dom, element),
            None => label.entry.is_none() && label.anchors.iter().any(|id| spells(id, &label.text)),
        };
        let has_sections = description.iter().any(|block| block.level.is_some_and(|level| level <= 2));
        if is_entry && !has_sections {
            self.close_entry(start);
        }
    }
}

/// Where a heading only names an entry, the declaration under it is its signature, and owns the rest of the section.
pub fn mark_declarations(blocks: &mut [Block]) {
    for at in 1..blocks.len() {
        let [heading, declaration, rest @ ..] = &blocks[at - 1..] else { continue };
        let Some(level) = heading.level else { continue };
        let is_code = declaration.kind == BlockKind::Code || (is_label(declaration) && is_code_span(&declaration.text));
        if !is_code || declaration.entry.is_some() || declaration.text.len() > MAX_LABEL_BYTES {
            continue;
        }
        let title = heading.visible_text();
        let name = title.split('(').next().unwrap_or_default().trim();
        if !name.is_empty() && !name.contains(' ') && declaration.text.contains(name) {
            let length = rest.iter().take_while(|block| block.level.is_none_or(|deeper| deeper > level)).count();
            blocks[at].entry = Some(length as u32);
        }
    }
}

/// Where no element holds an entry, it runs from the block that opens with its name to the next entry or heading.
pub fn mark_loose_entries(blocks: &mut [Block]) {
    let mut end = blocks.len();
    for (at, block) in blocks.iter_mut().enumerate().rev() {
        let opening = &block.text[..block.text.floor_char_boundary(MAX_NAME_OFFSET)];
        let is_set_off = is_label(block) || (block.kind == BlockKind::Paragraph && opening.starts_with(['*', '`']));
        if block.entry.is_none() && is_set_off && block.anchors.iter().any(|id| spells(id, opening)) {
            block.entry = Some((end - at - 1) as u32);
        }
        if block.level.is_some() || (block.entry.is_some() && !block.anchors.is_empty()) {
            end = at;
        }
    }
}

fn is_label(block: &Block) -> bool {
    matches!(block.kind, BlockKind::Paragraph | BlockKind::Code)
        && block.text.len() <= MAX_LABEL_BYTES
        && !block.text.ends_with(['.', '。'])
}

fn is_code_span(markdown: &str) -> bool {
    markdown.starts_with('`') && markdown.ends_with('`')
}

fn is_formula(dom: &Dom, node: NodeId) -> bool {
    matches!(dom.tag(node), "math" | "script") || dom.classes(node).any(|class| matches!(class, "math" | "katex"))
}

/// Whether the last word of an id, such as `method-i-each` or `v:cancel`, is in the text.
fn spells(id: &str, text: &str) -> bool {
    let mut words = id.split(|c: char| !c.is_alphanumeric() && c != '_');
    let last = words.rfind(|word| word.len() > 1 && word.starts_with(char::is_alphabetic));
    // Not in a link's address, where a permalink has it.
    last.is_some_and(|word| text.split("](").next().is_some_and(|text| text.contains(word)))
}

/// Whether an element's neighbour, or its wrapper's, has the same first class.
fn is_one_of_a_row(dom: &Dom, element: NodeId) -> bool {
    let Some(class) = dom.classes(element).next() else { return false };
    let is_alike = |node: NodeId| dom.classes(node).next() == Some(class);
    let has_twin = |item: NodeId| {
        let mut neighbours = dom.siblings_before(item).take(2).chain(dom.siblings_after(item).take(2));
        neighbours.any(|node| is_alike(node) || dom.first_child(node).is_some_and(is_alike))
    };
    has_twin(element) || dom.parent(element).is_some_and(has_twin)
}
