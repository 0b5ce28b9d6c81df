//! Splits a block into the smallest pieces that say something alone: rows, items, lines and sentences.

use std::{cell::OnceCell, ops::Range, sync::Arc};

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{DIALECT, Divided, Grain, table::Cells, trimmed, walk};
use crate::Block;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub kind: UnitKind,
    /// Its Markdown in the block's text, link targets included, without the list marker, quote mark or fence around it.
    pub bytes: Range<usize>,
    /// What a reader sees of it. The cells of a row are joined by ` | `, and code keeps its indentation.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnitKind {
    Heading,
    /// A sentence of a paragraph, quote or footnote; also a formula or an image that stands alone.
    Sentence,
    /// A paragraph of a list item. What is nested in the item has units of its own. The outermost list has depth 1.
    Item {
        depth: usize,
    },
    /// A line of code or JSON that is not blank.
    Line,
    /// The names of a table's columns, if it has any.
    Header,
    /// `header` is empty if the table has none.
    Row {
        cells: Vec<String>,
        header: Arc<[String]>,
    },
}

impl Block {
    /// The block's units, in order. They do not overlap, and together they hold all of its visible text.
    pub fn units(&self) -> Vec<Unit> {
        let mut splitter = Splitter {
            block: self,
            divided: OnceCell::new(),
            units: Vec::new(),
            inside: Inside::Prose,
            list_depth: 0,
            running_text: None,
            cells: Cells::default(),
            header: Arc::default(),
        };
        walk(self, DIALECT, |event, bytes| splitter.read(&event, bytes));
        splitter.units
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Inside {
    Prose,
    Heading,
    Code,
    Table,
}

struct Splitter<'a> {
    block: &'a Block,
    /// Only running text needs it.
    divided: OnceCell<Divided<'a>>,
    units: Vec<Unit>,
    inside: Inside,
    list_depth: usize,
    /// The bytes so far of the paragraph, item or heading being read.
    running_text: Option<Range<usize>>,
    cells: Cells,
    header: Arc<[String]>,
}

impl Splitter<'_> {
    fn read(&mut self, event: &Event, bytes: Range<usize>) {
        match (self.inside, event) {
            (_, Event::End(TagEnd::Table | TagEnd::CodeBlock)) => self.inside = Inside::Prose,
            (Inside::Table, _) => self.read_in_table(event, bytes),
            (Inside::Code, _) => self.add_lines(bytes),
            _ if is_inline(event) => self.extend_running_text(bytes),
            _ => {
                self.end_running_text();
                match event {
                    Event::Start(Tag::Table(_)) => self.inside = Inside::Table,
                    Event::Start(Tag::CodeBlock(_)) => self.inside = Inside::Code,
                    Event::Start(Tag::Heading { .. }) => self.inside = Inside::Heading,
                    Event::End(TagEnd::Heading(_)) => self.inside = Inside::Prose,
                    Event::Start(Tag::List(_)) => self.list_depth += 1,
                    Event::End(TagEnd::List(_)) => self.list_depth -= 1,
                    _ => {}
                }
            }
        }
    }

    fn read_in_table(&mut self, event: &Event, bytes: Range<usize>) {
        let (text, kind) = match event {
            Event::End(TagEnd::TableHead) => {
                self.header = self.cells.take_header().into();
                (self.header.join(" | "), UnitKind::Header)
            }
            Event::End(TagEnd::TableRow) => {
                let cells = self.cells.take_row();
                (cells.join(" | "), UnitKind::Row { cells, header: self.header.clone() })
            }
            _ => return self.cells.read(event),
        };
        if !text.is_empty() {
            self.units.push(Unit { kind, bytes: trimmed(&self.block.text, bytes), text });
        }
    }

    fn add_lines(&mut self, code: Range<usize>) {
        let mut start = code.start;
        for line in self.block.text[code].split_inclusive('\n') {
            let text = line.trim_end();
            if !text.is_empty() {
                self.units.push(Unit { kind: UnitKind::Line, bytes: start..start + text.len(), text: text.to_owned() });
            }
            start += line.len();
        }
    }

    fn extend_running_text(&mut self, bytes: Range<usize>) {
        // The event of an escaped character starts after its backslash.
        let start = bytes.start - usize::from(self.block.text[..bytes.start].ends_with('\\'));
        let running = self.running_text.get_or_insert(start..bytes.end);
        running.end = running.end.max(bytes.end);
    }

    fn end_running_text(&mut self) {
        let Some(running) = self.running_text.take() else { return };
        let divided = self.divided.get_or_init(|| Divided::new(self.block));
        let (kind, parts) = if self.inside == Inside::Heading {
            (UnitKind::Heading, vec![running])
        } else if self.list_depth > 0 {
            (UnitKind::Item { depth: self.list_depth }, vec![running])
        } else {
            (UnitKind::Sentence, divided.split(&[Grain::Sentence], running))
        };
        for part in parts {
            let bytes = trimmed(&self.block.text, part);
            let text = divided.part(bytes.clone()).visible_text();
            self.units.push(Unit { kind: kind.clone(), bytes, text });
        }
    }
}

fn is_inline(event: &Event) -> bool {
    let tag = match event {
        Event::Start(tag) => tag.to_end(),
        Event::End(tag) => *tag,
        Event::Html(_) | Event::Rule => return false,
        _ => return true,
    };
    matches!(tag, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image)
}
