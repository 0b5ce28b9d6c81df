//! Footnotes: a short raised link, and the later element that it points to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Renderer;
use crate::dom::text::is_block_level;
use crate::dom::{Dom, NodeId};
use doc::Block;
use doc::markdown::{compose, escape::Place};

/// An element with more nodes than this is a section that a link leads to, not a note.
const MAX_NOTE_NODES: u32 = 400;

/// A note's mark, such as `12` or `[*]`, has no more characters than this.
const MAX_MARK_CHARS: usize = 5;
/// A link to a note may have a word too, as in `note 12`.
const MAX_LINK_CHARS: usize = 12;
/// A note's link back to its mark is a sign such as `↩`.
const MAX_BACKLINK_CHARS: usize = 3;

#[derive(Default)]
pub struct Notes<'a> {
    /// Every id of the document; made on first need.
    ids: Option<FxHashMap<&'a str, NodeId>>,
    /// The note at each link target that has been looked at, since many marks may point to one long element.
    around: FxHashMap<NodeId, Option<NodeId>>,
    labels: FxHashMap<NodeId, String>,
    taken: FxHashSet<String>,
    /// Whether a note is being written.
    inside: bool,
    /// Notes that were taken out of the block being written, and follow it.
    pub waiting: Vec<Block>,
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
            && (length <= MAX_BACKLINK_CHARS || is_marked(&["back"]))
            && !self.notes.target(dom, fragment).is_some_and(|target| target > link || self.notes.has(target))
        {
            return true;
        }
        let is_raised = dom.parent(link).into_iter().chain(dom.first_child(link)).any(|node| dom.tag(node) == "sup");
        if !(1..=MAX_LINK_CHARS).contains(&length) || !(is_raised || is_marked(&["footnote", "noteref", "fnref"])) {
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

    /// Writes the mark of a note that is stored in its sentence, and the note after the block. `false` if it is none.
    pub(super) fn inline_note(&mut self, note: NodeId) -> bool {
        let dom = self.dom;
        let texts = || dom.descendants(note).filter(|&node| self.selection.keeps(node) && dom.is_text(Some(node)));
        let text = |node| dom.text(node).unwrap_or_default().trim();
        if dom.tag(note) != "span" || self.notes.inside {
            return false;
        }
        let Some(first) = texts().next() else { return false };
        let mark = Some(text(first))
            .filter(|mark| mark.chars().count() <= MAX_MARK_CHARS && !mark.contains(char::is_alphabetic));
        let Some(start) = texts().find(|&node| Some(text(node)) != mark) else { return false };
        if self.inline.is_empty() || !texts().any(|node| text(node).contains(' ')) {
            return false;
        }
        let label = self.notes.label(note, mark.unwrap_or_default()).to_owned();
        self.inline.attach();
        self.inline.raw(&format!("[^{label}]"));

        let sentence = std::mem::take(&mut self.inline);
        let place = std::mem::replace(&mut self.place, Place::Paragraph);
        let anchors = std::mem::take(&mut self.anchors);
        self.notes.inside = true;
        let inner = self.nested(|this| this.children_from(note, start));
        self.notes.inside = false;
        self.inline = sentence;
        self.place = place;
        self.anchors = anchors;
        self.notes.waiting.push(Block { element: Some(note.0), ..compose::footnote(&label, inner) });
        true
    }

    /// Writes what is under `node`, but for the elements with text that end before `start`.
    fn children_from(&mut self, node: NodeId, start: NodeId) {
        let dom = self.dom;
        for child in dom.children(node) {
            if child < start && dom.contains(child, start) && dom.tag(child) == "span" {
                self.children_from(child, start);
            } else if dom.end(child) > start {
                self.node(child);
            }
        }
    }

    fn note_around(&mut self, target: NodeId) -> Option<NodeId> {
        if let Some(&note) = self.notes.around.get(&target) {
            return note;
        }
        let note = self.find_note_around(target);
        self.notes.around.insert(target, note);
        note
    }

    /// The element that opens with `target`, if it will be written and can be a note.
    fn find_note_around(&self, target: NodeId) -> Option<NodeId> {
        let dom = self.dom;
        let note = std::iter::once(target).chain(dom.ancestors(target)).find(|&node| is_block_level(dom, node))?;
        let is_note = matches!(dom.tag(note), "li" | "p" | "div" | "aside" | "dd")
            && dom.end(note).0 - note.0 <= MAX_NOTE_NODES
            && (note.0..target.0)
                .filter_map(|id| dom.text(NodeId(id)))
                .all(|text| !text.contains(char::is_alphanumeric))
            && self.texts(note).any(|text| text.contains(char::is_alphabetic));
        if is_note { Some(note) } else { None }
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
        let mut inner = self.nested(|this| {
            for child in dom.children(node).filter(|child| !is_own_number(child)) {
                this.node(child);
            }
        });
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
