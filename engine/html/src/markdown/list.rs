//! Lists.

use super::Renderer;
use super::icon::CROSS;
use crate::dom::NodeId;
use doc::markdown::compose;
use doc::markdown::escape::Place;
use doc::{Block, BlockKind};

/// Markdown's list numbers have at most nine digits.
const MAX_NUMBER: u32 = 999_999_999;
/// An unnumbered item of more blocks than this is a card or a post.
const MAX_ITEM_BLOCKS: usize = 5;

struct Item {
    number: Option<u32>,
    task: Option<bool>,
    /// Not an `<li>`: a sublist or text that stands directly in the list.
    is_stray: bool,
    blocks: Vec<Block>,
}

impl<'a> Renderer<'a> {
    pub(super) fn list(&mut self, node: NodeId) {
        if !self.can_nest() {
            return self.flat_list(node);
        }
        let mut items = Vec::new();
        let mut numbers = self.numbers(node);
        let mut rest = self.dom.children(node).peekable();
        while let Some(child) = rest.next() {
            let is_stray = self.dom.tag(child) != "li";
            let number = if is_stray { None } else { numbers(child) };
            let blocks = self.nested(|this| {
                if !is_stray && this.is_crossed_out(child) {
                    this.inline.prefix(format!("{CROSS} "));
                }
                this.node(child);
                this.inline.prefix(String::new());
                while let Some(next) = rest.next_if(|&next| is_stray && this.dom.tag(next) != "li") {
                    this.node(next);
                }
            });
            if !blocks.is_empty() {
                items.push(Item { number, task: self.task(child), is_stray, blocks });
            }
        }
        // Posts, cards and notes are kept in lists too. As one block they could not be ranked or cited apart.
        let stands_alone = |block: &Block| {
            let is_entry = block.entry.is_some() && !block.anchors.is_empty() && self.dom.tag(node) != "ol";
            is_entry || matches!(block.kind, BlockKind::Heading | BlockKind::Footnote)
        };
        let is_layout = |item: &Item| {
            item.blocks.iter().any(stands_alone) || (item.number.is_none() && item.blocks.len() > MAX_ITEM_BLOCKS)
        };
        if items.iter().all(|item| item.is_stray) || items.iter().any(is_layout) {
            return self.blocks.extend(items.into_iter().flat_map(unlisted));
        }
        let mut list = Block::new(BlockKind::List, "");
        let mut marker_width = None;
        for Item { number, task, is_stray, mut blocks } in items {
            match marker_width {
                Some(width) if is_stray => compose::extend_item(&mut list, width, blocks),
                None if is_stray => self.blocks.append(&mut blocks),
                // An item that only holds a sublist belongs to the one before it.
                Some(width) if number.is_none() && blocks.len() == 1 && blocks[0].kind == BlockKind::List => {
                    compose::extend_item(&mut list, width, blocks);
                }
                _ => {
                    let digits = |number: u32| number.max(1).ilog10() as usize + 1;
                    marker_width = Some(number.map_or("- ".len(), |number| digits(number) + ". ".len()));
                    compose::push_item(&mut list, number, task, blocks);
                }
            }
        }
        self.emit(list, node);
    }

    /// Gives each `<li>` in turn its number, in an ordered list.
    fn numbers(&self, list: NodeId) -> impl FnMut(NodeId) -> Option<u32> + use<'a> {
        let dom = self.dom;
        let reversed = dom.attr(list, "reversed").is_some();
        let first =
            || if reversed { dom.children(list).filter(|&child| dom.tag(child) == "li").count() as u32 } else { 1 };
        let mut next = if dom.tag(list) == "ol" { Some(dom.number(list, "start").unwrap_or_else(first)) } else { None };
        move |item| {
            let own = next.map(|next| dom.number(item, "value").unwrap_or(next).min(MAX_NUMBER))?;
            next = Some(if reversed { own.saturating_sub(1) } else { own + 1 });
            Some(own)
        }
    }

    /// Whether the box that opens an item is ticked.
    fn task(&self, item: NodeId) -> Option<bool> {
        let dom = self.dom;
        let mut opening =
            dom.descendants(item).take(6).take_while(|&node| dom.text(node).is_none_or(|text| text.trim().is_empty()));
        let input = opening.find(|&node| dom.tag(node) == "input" && dom.attr(node, "type") == Some("checkbox"))?;
        Some(dom.attr(input, "checked").is_some())
    }

    fn flat_list(&mut self, node: NodeId) {
        let mut numbers = self.numbers(node);
        for child in self.kept_children(node) {
            if self.place == Place::Cell && self.dom.tag(child) == "li" {
                self.boundary();
                self.inline.prefix(numbers(child).map_or_else(|| "• ".to_owned(), |number| format!("{number}. ")));
            }
            self.node(child);
        }
        self.inline.prefix(String::new());
    }
}

/// An item's blocks outside any list. The number of a step stays, in its heading.
fn unlisted(Item { number, mut blocks, .. }: Item) -> Vec<Block> {
    if let (Some(number), Some(Block { level: Some(level), text, .. })) = (number, blocks.first_mut()) {
        let start = usize::from(*level) + 1;
        if !text[start..].contains(|c: char| c.is_ascii_digit()) {
            text.insert_str(start, &format!("{number}. "));
        }
    }
    blocks
}
