//! Renders the selected part of a document as blocks of GitHub-flavoured Markdown, in one walk.

mod code;
mod entry;
mod equations;
mod footnote;
mod grid;
mod icon;
mod link;
mod list;
mod math;
mod mathml;
mod post;
mod scripts;
mod seams;
mod table;
#[cfg(test)]
mod tests;
mod widget;

use doc::markdown::compose;
use html5ever::local_name as tag;
use rustc_hash::FxHashMap;
use url::Url;

use self::footnote::Notes;
use self::post::Thread;
use self::scripts::Shift;
use self::widget::Widget;
use crate::dom::text::is_block_level;
use crate::dom::{Dom, NodeId};
use crate::extract::{Genre, Selection};
use crate::signature;
use doc::markdown::escape::Place;
use doc::markdown::{inline::Inline, inline::Style};
use doc::{Block, BlockKind};

/// Lists and quotes deeper than this are written flat, as each level adds to every line inside it.
const MAX_NESTING: usize = 12;
/// How many nodes of a heading are searched for signs that it was never closed.
const MAX_HEADING_NODES: usize = 200;

pub fn render(dom: &Dom, selection: &Selection, base: &Url) -> Vec<Block> {
    let mut renderer = Renderer {
        dom,
        selection,
        base,
        blocks: Vec::new(),
        inline: Inline::default(),
        place: Place::Paragraph,
        anchors: Vec::new(),
        holder: dom.body(),
        nests: Vec::new(),
        notes: Notes::default(),
        thread: match &selection.genre {
            Genre::Thread(posts) => Thread::new(posts),
            _ => Thread::default(),
        },
        tab_labels: FxHashMap::default(),
        reads_tex: None,
        shows_lines: false,
        last_image: String::new(),
        address_bytes: 0,
    };
    renderer.block(dom.body());
    renderer.end_paragraph();
    // A list whose items became blocks of their own has not been followed by its notes.
    renderer.blocks.append(&mut renderer.notes.waiting);
    renderer.close_posts();
    if renderer.is_manual() {
        entry::mark_declarations(&mut renderer.blocks);
        entry::mark_loose_entries(&mut renderer.blocks);
    }
    renderer.blocks
}

struct Renderer<'a> {
    dom: &'a Dom,
    selection: &'a Selection,
    base: &'a Url,
    blocks: Vec<Block>,
    /// The paragraph, heading or cell being written.
    inline: Inline,
    /// In a heading or a cell no block can start, so structure is written as running text.
    place: Place,
    /// Ids that wait for the next block.
    anchors: Vec<String>,
    /// The innermost block-level element.
    holder: NodeId,
    /// For each list item, quote or note being written, where its blocks start.
    nests: Vec<usize>,
    notes: Notes<'a>,
    thread: Thread<'a>,
    tab_labels: FxHashMap<NodeId, NodeId>,
    /// Whether `\(…\)` in text is a formula here; found out on first need.
    reads_tex: Option<bool>,
    shows_lines: bool,
    last_image: String,
    address_bytes: usize,
}

impl<'a> Renderer<'a> {
    fn is_manual(&self) -> bool {
        matches!(self.selection.genre, Genre::Manual)
    }

    fn kept_children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone + use<'a> {
        let selection = self.selection;
        self.dom.children(node).filter(move |&child| selection.keeps(child))
    }

    /// The kept text in and under a node, piece by piece.
    fn texts(&self, node: NodeId) -> impl Iterator<Item = &'a str> + use<'a> {
        let dom = self.dom;
        let selection = self.selection;
        let nodes = std::iter::once(node).chain(dom.descendants(node));
        nodes.filter(move |&node| selection.keeps(node)).filter_map(|node| dom.text(node))
    }

    fn node(&mut self, node: NodeId) {
        let dom = self.dom;
        if !self.selection.keeps(node) {
            // Targets of links are often empty and hidden.
            if dom.tag(node) == "a" || dom.first_child(node).is_none() {
                self.note_anchor(node);
            }
            return;
        }
        if self.lay_out_posts(node) {
            return;
        }
        if let Some(text) = dom.text(node) {
            self.text(text);
        } else if is_block_level(dom, node) {
            self.block(node);
        } else {
            self.element(node);
        }
    }

    fn block(&mut self, node: NodeId) {
        self.boundary();
        let outer = std::mem::replace(&mut self.holder, node);
        let start = self.blocks.len();
        if !self.footnote(node) {
            self.element(node);
        }
        self.boundary();
        if self.is_manual() {
            self.find_entry(node, start);
        }
        self.holder = outer;
    }

    fn element(&mut self, node: NodeId) {
        let dom = self.dom;
        self.note_anchor(node);
        if let Some(widget) = Widget::of(dom, node) {
            return self.widget(widget, node);
        }
        if self.is_manual()
            && matches!(dom.tag(node), "div" | "p")
            && signature::is_marked(dom, node)
            && self.is_flat(node)
        {
            return self.signature(node);
        }
        let Some(name) = dom.name(node) else { return };
        match *name {
            tag!("span") => {
                self.part_from_previous(node);
                self.children(node);
            }
            tag!("a") => {
                self.part_from_previous(node);
                self.link(node);
            }
            tag!("img") => self.image(node),
            tag!("br") => self.line_break(),
            tag!("summary") if dom.descendants(node).any(|inner| is_block_level(dom, inner)) && self.is_manual() => {
                self.children(node)
            }
            tag!("b") | tag!("strong") | tag!("summary") | tag!("legend") => self.strong(node),
            tag!("i") | tag!("em") => self.styled(Style::Emphasis, node),
            tag!("del") | tag!("s") | tag!("strike") => self.styled(Style::Strike, node),
            tag!("code") | tag!("kbd") | tag!("samp") | tag!("tt") => self.inline_code(node),
            tag!("pre") | tag!("xmp") | tag!("listing") | tag!("textarea") => self.code_block(node, &[node]),
            tag!("h1") | tag!("h2") | tag!("h3") | tag!("h4") | tag!("h5") | tag!("h6") => {
                self.heading(name.as_bytes()[1] - b'0', node);
            }
            tag!("ul") | tag!("ol") | tag!("menu") => self.list(node),
            tag!("dl") => self.definitions(node),
            tag!("dt") => self.term(node),
            tag!("blockquote") => self.quote(node),
            tag!("table") => self.table(node),
            tag!("sup") => self.script(Shift::Raised, node),
            tag!("sub") => self.script(Shift::Lowered, node),
            tag!("ruby") => self.ruby(node),
            tag!("q") => self.enclosed(["“", "”"], node),
            tag!("math") | tag!("script") => self.formula(node),
            tag!("button") if self.is_manual() => self.on_one_line(node),
            // Controls stand apart from their neighbours, with or without white space between them.
            tag!("button") | tag!("label") | tag!("input") => self.set_apart(node),
            // What these hold is shown only where they cannot be.
            tag!("iframe") | tag!("video") | tag!("audio") | tag!("canvas") | tag!("object") | tag!("svg") => {}
            tag!("rt") | tag!("rp") | tag!("title") => {}
            _ => self.children(node),
        }
    }

    fn note_anchor(&mut self, node: NodeId) {
        for (name, value) in self.dom.named_attrs(node) {
            if (*name == tag!("id") || (*name == tag!("name") && self.dom.tag(node) == "a")) && !value.is_empty() {
                self.anchors.push(value.to_owned());
            }
        }
    }

    /// Ends the running text, as far as the place allows.
    fn boundary(&mut self) {
        match self.place {
            Place::Heading => self.inline.space(),
            Place::Cell => self.inline.line_break(),
            Place::Paragraph if self.inline.is_held() => {}
            Place::Paragraph => self.end_paragraph(),
        }
    }

    fn end_paragraph(&mut self) {
        if !self.inline.is_empty() {
            let kind = if self.inline.has_text() { BlockKind::Paragraph } else { BlockKind::Image };
            let text = self.inline.finish(Place::Paragraph);
            self.emit(Block::new(kind, text), self.holder);
        }
    }

    fn emit(&mut self, mut block: Block, element: NodeId) {
        block.element = Some(element.0);
        block.anchors.append(&mut self.anchors);
        self.blocks.push(block);
        if self.nests.is_empty() {
            self.blocks.append(&mut self.notes.waiting);
        }
    }

    /// The blocks that `write` makes, for a block that will hold them.
    fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Block> {
        self.end_paragraph();
        let start = self.blocks.len();
        self.nests.push(start);
        write(self);
        self.end_paragraph();
        self.nests.pop();
        self.blocks.split_off(start)
    }

    fn can_nest(&self) -> bool {
        self.place == Place::Paragraph && self.nests.len() < MAX_NESTING
    }

    /// All that is under `node`, as the running text of a heading or a cell.
    fn flattened(&mut self, node: NodeId, place: Place) -> String {
        self.written_as(place, |this| this.children(node))
    }

    fn written_as(&mut self, place: Place, write: impl FnOnce(&mut Self)) -> String {
        self.end_paragraph();
        self.place = place;
        write(self);
        self.place = Place::Paragraph;
        self.inline.finish(place)
    }

    fn text(&mut self, text: &str) {
        if !self.shows_lines {
            return self.text_with_formulas(text);
        }
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.line_break();
            }
            self.text_with_formulas(line);
        }
    }

    /// Two in a row end the paragraph.
    fn line_break(&mut self) {
        if self.place == Place::Heading || self.inline.ends_with_break() {
            self.boundary()
        } else {
            self.inline.line_break()
        }
    }

    fn set_apart(&mut self, node: NodeId) {
        self.inline.space();
        self.children(node);
        self.inline.space();
    }

    /// Writes what is under `node` without ending the line, as a button shows it.
    fn on_one_line(&mut self, node: NodeId) {
        let outer = std::mem::replace(&mut self.place, Place::Heading);
        self.set_apart(node);
        self.place = outer;
    }

    fn enclosed(&mut self, [open, close]: [&str; 2], node: NodeId) {
        self.inline.text(open);
        self.children(node);
        self.inline.attach();
        self.inline.text(close);
    }

    fn styled(&mut self, style: Style, node: NodeId) {
        let opened = self.inline.open(style);
        self.children(node);
        if opened {
            self.inline.close();
        }
    }

    fn strong(&mut self, node: NodeId) {
        // Some editors wrap all that was pasted in `<b style="font-weight:normal">`.
        let is_undone =
            self.dom.attr(node, "style").is_some_and(|style| style.replace(' ', "").contains("weight:normal"));
        if self.place == Place::Heading || is_undone { self.children(node) } else { self.styled(Style::Strong, node) }
    }

    fn heading(&mut self, level: u8, node: NodeId) {
        // A heading that was never closed holds the rest of the article.
        let mut blocks = self
            .dom
            .descendants(node)
            .take(MAX_HEADING_NODES)
            .filter(|&inner| matches!(self.dom.tag(inner), "p" | "li" | "pre" | "tr"));
        if self.place != Place::Paragraph || blocks.nth(2).is_some() {
            return self.children(node);
        }
        let text = if self.is_signature(node) {
            self.written_as(Place::Heading, |this| this.signature(node))
        } else {
            self.flattened(node, Place::Heading)
        };
        if !text.is_empty() {
            self.emit(compose::heading(level, &text), node);
        }
    }

    fn quote(&mut self, node: NodeId) {
        if !self.can_nest() {
            return self.children(node);
        }
        let inner = self.nested(|this| this.children(node));
        if !inner.is_empty() {
            self.emit(compose::quote(inner), node);
        }
    }
}
