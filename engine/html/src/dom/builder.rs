//! The mutable tree that html5ever's tree builder works on, and its flattening into a [`Dom`].

use std::borrow::Cow;
use std::sync::OnceLock;

use html5ever::interface::NodeOrText;
use html5ever::{LocalName, Namespace, QualName, local_name, ns};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Attribute, Data, Dom, MAX_DEPTH, Node, Span, tag_byte};

/// An index into [`Tree::drafts`]. The document is 0, which in a link means "none".
pub(super) type Handle = u32;

/// Stands for every comment; it is never linked in.
pub(super) const COMMENT: Handle = 1;

/// A node while the tree is built. A page can have millions, so it is kept to 40 bytes.
#[derive(Debug)]
pub(super) struct Draft {
    pub name: LocalName,
    /// The text of a text node, or the attributes of an element.
    pub span: Span,
    kind: Kind,
    depth: u16,
    pub parent: Handle,
    first: Handle,
    last: Handle,
    previous: Handle,
    pub next: Handle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Text,
    Html,
    Svg,
    MathMl,
    /// The document, or the stand-in for comments.
    Other,
}

impl Draft {
    pub fn namespace(&self) -> &'static Namespace {
        static NAMESPACES: [Namespace; 4] = [ns!(html), ns!(svg), ns!(mathml), ns!()];
        match self.kind {
            Kind::Html => &NAMESPACES[0],
            Kind::Svg => &NAMESPACES[1],
            Kind::MathMl => &NAMESPACES[2],
            Kind::Text | Kind::Other => &NAMESPACES[3],
        }
    }

    fn is_text(&self) -> bool {
        self.kind == Kind::Text
    }
}

pub(super) struct Tree {
    /// How many nodes the tree builder has made that no tag or text of the page stands for.
    pub implied: usize,
    drafts: Vec<Draft>,
    attributes: Vec<Attribute>,
    tickets: Vec<Span>,
    text: String,
    values: String,
}

impl Tree {
    pub fn for_input(html: &str) -> Self {
        let bytes = html.len();
        // Growing copies, which for a moment takes twice the memory. A tag makes at most an element and a text.
        let tags = memchr::memchr_iter(b'<', html.as_bytes()).count();
        let mut tree = Self {
            implied: 0,
            drafts: Vec::with_capacity((2 * tags).min(bytes / 2) + 8),
            attributes: Vec::with_capacity(tags + tags / 2),
            tickets: Vec::with_capacity(tags / 2),
            text: String::with_capacity(bytes / 8),
            values: String::with_capacity(bytes),
        };
        for _ in 0..=COMMENT {
            tree.create(Kind::Other, local_name!(""), Span::default());
        }
        tree
    }

    pub fn newest(&self) -> Handle {
        self.drafts.len() as Handle - 1
    }

    pub fn depth(&self, node: Handle) -> usize {
        self.drafts[node as usize].depth as usize
    }

    pub fn get(&self, node: Handle) -> &Draft {
        &self.drafts[node as usize]
    }

    /// The tag of an element.
    pub fn tag(&self, node: Handle) -> Option<LocalName> {
        let draft = &self.drafts[node as usize];
        (!draft.is_text()).then(|| draft.name.clone())
    }

    pub fn at(&mut self, node: Handle) -> &mut Draft {
        &mut self.drafts[node as usize]
    }

    pub fn create_element(&mut self, name: QualName, attributes: Span) -> Handle {
        let kind = match name.ns {
            ns!(svg) => Kind::Svg,
            ns!(mathml) => Kind::MathMl,
            _ => Kind::Html,
        };
        self.create(kind, name.local, attributes)
    }

    fn create(&mut self, kind: Kind, name: LocalName, span: Span) -> Handle {
        // Mending misnested tags gives an element children before it has a place, so it starts with a guess.
        let depth = self.drafts.last().map_or(0, |newest| newest.depth);
        self.drafts.push(Draft { name, span, kind, depth, parent: 0, first: 0, last: 0, previous: 0, next: 0 });
        self.newest()
    }

    /// Stores a tag's attributes, and gives a ticket for them that passes through the tree builder in their place.
    /// It is far cheaper to make and to copy than they are.
    pub fn check_in<'a>(
        &mut self,
        attributes: impl Iterator<Item = (LocalName, Cow<'a, str>)>,
    ) -> Vec<html5ever::Attribute> {
        let start = self.attributes.len();
        for (name, value) in attributes {
            self.attributes
                .push(Attribute { name, value: Span::new(self.values.len(), self.values.len() + value.len()) });
            self.values.push_str(&value);
        }
        if start == self.attributes.len() {
            return Vec::new();
        }
        self.drop_repeated_attributes(start);
        // The number of the ticket, as four ASCII characters of seven bits each.
        let digits = [21, 14, 7, 0].map(|shift| (self.tickets.len() >> shift) as u8 & 0x7f);
        self.tickets.push(Span::new(start, self.attributes.len()));
        vec![html5ever::Attribute { name: nameless(), value: str::from_utf8(&digits).unwrap_or_default().into() }]
    }

    /// As in a browser, only the first attribute of a name counts.
    fn drop_repeated_attributes(&mut self, start: usize) {
        let attributes = &self.attributes[start..];
        // A bit for each name shows most tags to have no repeat, without the cost of a set.
        let bits = attributes.iter().fold(0u128, |bits, attribute| bits | 1 << (tag_byte(&attribute.name) % 128));
        if bits.count_ones() as usize == attributes.len() {
            return;
        }
        let mut names = FxHashSet::default();
        self.attributes.extract_if(start.., |attribute| !names.insert(attribute.name.clone())).for_each(drop);
    }

    /// Adds [`Dom::source`] to the attributes of the newest element, which are the last that were stored.
    pub fn keep_source(&mut self, source: &str) {
        let value = Span::new(self.values.len(), self.values.len() + source.len());
        self.values.push_str(source);
        let end = self.attributes.len();
        self.attributes.push(Attribute { name: local_name!(""), value });
        let span = &mut self.at(self.newest()).span;
        *span = Span::new(end - span.range().len(), end + 1);
    }

    pub fn redeem(&self, ticket: &[html5ever::Attribute]) -> Span {
        let number = |digits: &str| digits.bytes().fold(0, |number, digit| number << 7 | usize::from(digit));
        ticket.first().map_or(Span::default(), |ticket| self.tickets[number(&ticket.value)])
    }

    /// Puts `child` under `parent`, before its child `next` or else last.
    pub fn insert(&mut self, parent: Handle, next: Handle, child: NodeOrText<Handle>) {
        if let NodeOrText::AppendNode(node) = child {
            self.detach(node);
        }
        let previous = if next == 0 { self.at(parent).last } else { self.at(next).previous };
        let node = match child {
            NodeOrText::AppendNode(COMMENT) => return,
            NodeOrText::AppendNode(node) => node,
            NodeOrText::AppendText(text) => {
                let span = Span::new(self.text.len(), self.text.len() + text.len());
                self.text.push_str(&text);
                let before = self.at(previous);
                if before.is_text() && before.span.end == span.start {
                    before.span.end = span.end;
                    return;
                }
                self.create(Kind::Text, local_name!(""), span)
            }
        };
        let depth = self.at(parent).depth.saturating_add(1);
        let draft = self.at(node);
        draft.parent = parent;
        draft.previous = previous;
        draft.next = next;
        draft.depth = depth;
        self.link(parent, previous, node);
        self.link(parent, node, next);
    }

    pub fn detach(&mut self, node: Handle) {
        let Draft { parent, previous, next, .. } = *self.at(node);
        if parent != 0 {
            self.link(parent, previous, next);
            self.at(node).parent = 0;
        }
    }

    /// Makes `left` and `right` neighbours; 0 is the edge of the parent.
    fn link(&mut self, parent: Handle, left: Handle, right: Handle) {
        match left {
            0 => self.at(parent).first = right,
            _ => self.at(left).next = right,
        }
        match right {
            0 => self.at(parent).last = left,
            _ => self.at(right).previous = left,
        }
    }

    /// Replaces the only child of `node` by that child's children.
    pub fn unwrap_child(&mut self, node: Handle) {
        let child = self.at(node).first;
        self.detach(child);
        self.move_children(child, node);
    }

    pub fn move_children(&mut self, from: Handle, to: Handle) {
        while let child @ 1.. = self.at(from).first {
            self.insert(to, 0, NodeOrText::AppendNode(child));
        }
    }

    pub fn attribute(&self, element: Handle, name: &str) -> Option<&str> {
        let draft = &self.drafts[element as usize];
        let attributes = if draft.is_text() { &[] } else { &self.attributes[draft.span.range()] };
        attributes.iter().find(|attribute| &*attribute.name == name).map(|found| &self.values[found.value.range()])
    }

    pub fn children(&self, node: Handle) -> Vec<Handle> {
        let first = self.drafts[node as usize].first;
        std::iter::successors(Some(first), |&child| Some(self.drafts[child as usize].next))
            .take_while(|&child| child != 0)
            .collect()
    }

    fn is(&self, node: Handle, tag: LocalName) -> bool {
        self.get(node).name == tag
    }

    /// Shows a declarative shadow root as a browser does: in place of its host's children, which go to its slots.
    fn attach_shadow(&mut self, root: Handle) {
        self.at(root).name = "shadow-root".into();
        // By name: the first slot, and whether it has been filled.
        let mut slots = FxHashMap::default();
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if self.is(node, local_name!("slot")) {
                slots.entry(self.attribute(node, "name").unwrap_or_default().to_owned()).or_insert((node, false));
            }
            pending.extend(
                self.children(node).into_iter().rev().filter(|&child| !self.is(child, local_name!("template"))),
            );
        }
        let host = self.at(root).parent;
        for child in self.children(host).into_iter().filter(|&child| child != root) {
            self.detach(child);
            if let Some((slot, is_filled)) = slots.get_mut(self.attribute(child, "slot").unwrap_or_default()) {
                if !std::mem::replace(is_filled, true) {
                    self.children(*slot).into_iter().for_each(|fallback| self.detach(fallback));
                }
                self.insert(*slot, 0, NodeOrText::AppendNode(child));
            }
        }
    }

    pub fn attach_shadows(&mut self) {
        for node in 0..=self.newest() {
            if self.is(node, local_name!("template")) && self.attribute(node, "shadowrootmode").is_some() {
                let host = self.at(node).parent;
                if host != 0 && !self.is(host, local_name!("body")) && !self.is(host, local_name!("head")) {
                    self.attach_shadow(node);
                }
            }
        }
    }

    pub fn flatten(self) -> Dom {
        let mut nodes = Vec::with_capacity(self.drafts.len());
        nodes.push(Node { data: Data::Text(Span::default()), parent: 0, previous: 0, end: 0 });
        let mut tag_bytes = Vec::with_capacity(self.drafts.len());
        tag_bytes.push(0);
        // For each open element, the node that takes its children and the draft that follows it.
        let mut open = vec![(0, 0)];
        let mut handle = self.drafts[0].first;
        let mut previous = 0;
        while let Some(&(parent, following)) = open.last() {
            let id = nodes.len() as u32;
            if handle == 0 {
                nodes[parent as usize].end = id;
                open.pop();
                handle = following;
                previous = if open.len() <= MAX_DEPTH { parent } else { previous };
                continue;
            }
            let draft = &self.drafts[handle as usize];
            let data = match draft.is_text() {
                true => Data::Text(draft.span),
                false => Data::Element { tag: draft.name.clone(), attributes: draft.span },
            };
            nodes.push(Node { data, parent, previous, end: id + 1 });
            tag_bytes.push(tag_byte(&draft.name));
            // Slots and mended tags can nest deeper than the parser allowed. Their children become siblings.
            let has_room = open.len() <= MAX_DEPTH;
            open.push((if has_room { id } else { parent }, draft.next));
            handle = draft.first;
            previous = if has_room { 0 } else { id };
        }
        let Self { attributes, text, values, .. } = self;
        Dom { nodes, tag_bytes, attributes, text, values, shown: OnceLock::new() }
    }
}

fn nameless() -> QualName {
    QualName::new(None, ns!(), local_name!(""))
}
