//! Footnotes: a short raised link, and the later element that it points to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Renderer;
use crate::dom::text::is_block_level;
use crate::dom::{Dom, NodeId};
use doc::markdown::compose;

/// An element with more nodes than this is a section that a link leads to, not a note.
const MAX_NOTE_NODES: u32 = 400;

#[derive(Default)]
pub struct Notes<'a> {
    /// Every id of the document; made on first need.
    ids: Option<FxHashMap<&'a str, NodeId>>,
    labels: FxHashMap<NodeId, String>,
    taken: FxHashSet<String>,
    /// Whether a note is being written.
    inside: bool,
}

impl<'a> Notes<'a> {
    pub fn has(&self, node: NodeId) -> bool {
        !self.labels.is_empty() && self.labels.contains_key(&node)
    }

    fn target(&mut self, dom: &'a Dom, fragment: &str) -> Option<NodeId> {
        let id_of = |node| Some((dom.attr(node, "id").or_else(|| dom.attr(node, "name"))?, node));
        let ids = self.ids.get_or_insert_with(|| dom.descendants(Dom::ROOT).rev().filter_map(id_of).collect());
        ids.get(fragment).copied()
    }

    fn label(&mut self, note: NodeId, wanted: &str) -> &str {
        self.labels.entry(note).or_insert_with(|| {
            let mut label: String =
                wanted.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
            if label.is_empty() || self.taken.contains(&label) {
                label = format!("n-{}", self.taken.len() + 1);
            }
            self.taken.insert(label.clone());
            label
        })
    }
}

impl Renderer<'_> {
    /// Writes `link` as the mark of a footnote, or drops it as a note's way back. `false` if it is neither.
    pub(super) fn footnote_mark(&mut self, link: NodeId, fragment: &str) -> bool {
        let dom = self.dom;
        let text: String = self.texts(link).flat_map(str::chars).take(32).collect();
        let text = text.trim_matches(|c: char| c.is_whitespace() || "[]()".contains(c));
        let length = text.chars().count();
        let is_marked = |words: &[&str]| {
            let mut marks = dom.attrs(link).filter(|(name, _)| matches!(*name, "class" | "role" | "rel" | "rev"));
            marks.any(|(_, value)| words.iter().any(|word| value.contains(word)))
        };
        if self.notes.inside
            && (length <= 3 || is_marked(&["back"]))
            && !self.notes.target(dom, fragment).is_some_and(|target| target > link || self.notes.has(target))
        {
            return true;
        }
        let is_raised = dom.parent(link).into_iter().chain(dom.first_child(link)).any(|node| dom.tag(node) == "sup");
        if !(1..=12).contains(&length) || !(is_raised || is_marked(&["footnote", "noteref", "fnref"])) {
            return false;
        }
        self.inline.attach();
        let note = self.notes.target(dom, fragment).and_then(|target| self.note_around(target));
        match note.filter(|&note| note > link || self.notes.has(note)) {
            Some(note) => {
                let mark = format!("[^{}]", self.notes.label(note, text));
                self.inline.raw(&mark);
            }
            None => self.inline.text(&format!("[{text}]")),
        }
        true
    }

    /// The element that opens with `target`, if it will be written and can be a note.
    fn note_around(&self, target: NodeId) -> Option<NodeId> {
        let dom = self.dom;
        let note = std::iter::once(target).chain(dom.ancestors(target)).find(|&node| is_block_level(dom, node))?;
        let is_note = matches!(dom.tag(note), "li" | "p" | "div" | "aside" | "dd")
            && dom.end(note).0 - note.0 <= MAX_NOTE_NODES
            && (note.0..target.0)
                .filter_map(|id| dom.text(NodeId(id)))
                .all(|text| !text.contains(char::is_alphanumeric))
            && self.texts(note).any(|text| text.contains(char::is_alphabetic));
        is_note.then_some(note)
    }

    /// Writes `node` as a footnote's definition, if a mark has pointed to it.
    pub(super) fn footnote(&mut self, node: NodeId) -> bool {
        if !self.notes.has(node) || self.notes.inside || !self.can_nest() {
            return false;
        }
        self.note_anchor(node);
        self.notes.inside = true;
        let dom = self.dom;
        let is_own_number = |&child: &NodeId| {
            dom.classes(child)
                .any(|class| class.ends_with("label") || class.contains("backlink") || class == "backrefs")
        };
        let mut inner = self
            .nested(|this| dom.children(node).filter(|child| !is_own_number(child)).for_each(|child| this.node(child)));
        self.notes.inside = false;
        // What is left of the note's own number and of its way back.
        if let Some(first) = inner.first_mut() {
            let text = first.text.trim_start_matches(['^', '↑', ' ']);
            let text = ["[] ", ". "].iter().find_map(|rest| text.strip_prefix(rest)).unwrap_or(text);
            if text.is_empty() || text.starts_with(|c: char| c.is_alphabetic() || "\"“[".contains(c)) {
                first.text = text.to_owned();
            }
        }
        if inner.len() > 1 && inner[0].text.is_empty() {
            self.anchors.append(&mut inner.remove(0).anchors);
        }
        let note = compose::footnote(&self.notes.labels[&node], inner);
        self.emit(note, node);
        true
    }
}
