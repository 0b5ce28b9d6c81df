//! The passages of some pages, for a caller to score by meaning.

use std::{cell::LazyCell, ops::Range, sync::Arc};

use doc::{Block, BlockKind, Divided, Grain, Unit, UnitKind};

use crate::{Selection, answer::owns_blocks};

/// A longer sentence would drown the items that it introduces.
const MAX_LEAD_IN_BYTES: usize = 200;

/// A heading, a table row, a list item, or a few sentences or lines of code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    /// Which of the pages.
    pub source: usize,
    /// Which block of the whole page.
    pub block: usize,
    pub kind: BlockKind,
    /// Which bytes of that block's Markdown.
    pub bytes: Range<usize>,
    /// False if a fragment, a selector or a filter cut its block. Its score then only tells that an answer was cut.
    pub is_selected: bool,
    /// What a reader sees of it.
    pub text: String,
    /// The headings above it and the signatures of the entries that it is in, outermost first. For a list or a
    /// table, the sentence that introduces it comes last.
    pub headings: Vec<Arc<str>>,
    /// For a table row, the names of its columns.
    pub table_header: Option<Arc<[String]>>,
}

impl Passage {
    /// A text that stands alone, such as a link's title. It is a page of its own.
    pub fn alone(source: usize, text: String) -> Self {
        Self {
            source,
            block: 0,
            kind: BlockKind::Paragraph,
            bytes: 0..text.len(),
            is_selected: true,
            text,
            headings: Vec::new(),
            table_header: None,
        }
    }

    /// The text under its headings and its table's header, as a model should read it.
    pub fn with_context(&self) -> String {
        let headings = self.headings.join(" > ");
        let header = self.table_header.as_deref().unwrap_or_default().join(" | ");
        let lines = [headings.as_str(), &header, &self.text];
        lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

/// Every passage of these pages, in order. The sentences or lines of a block are joined while their text stays within
/// `max_bytes`; a longer sentence or row is not cut. Hand their scores to [`Scores::by_passage`](crate::Scores::by_passage).
pub fn passages(pages: &[&Selection], max_bytes: usize) -> Vec<Passage> {
    let mut passages = Vec::new();
    for (source, selection) in pages.iter().enumerate() {
        let page = &*selection.page;
        let title = |index| owns_blocks(page, index).then(|| Arc::<str>::from(page.title(index)));
        let titles: Vec<_> = (0..page.blocks.len()).map(title).collect();
        let mut lead_in = None;
        for (index, block) in page.blocks.iter().enumerate() {
            let mut headings: Vec<_> = page.ancestors(index).filter_map(|heading| titles[heading].clone()).collect();
            headings.reverse();
            if matches!(block.kind, BlockKind::List | BlockKind::Table) {
                headings.extend(lead_in);
            }
            let units = units_of(block, max_bytes);
            lead_in = units.last().and_then(lead_in_of);
            passages.extend(joined(units, max_bytes).into_iter().map(|unit| Passage {
                source,
                block: index,
                kind: block.kind,
                bytes: unit.bytes,
                is_selected: selection.cuts[index].is_none(),
                text: unit.text,
                headings: headings.clone(),
                table_header: match unit.kind {
                    UnitKind::Row { header, .. } if !header.is_empty() => Some(header),
                    _ => None,
                },
            }));
        }
    }
    passages
}

/// An item such as "Sundays" says little without "We are closed on:".
fn lead_in_of(last: &Unit) -> Option<Arc<str>> {
    let introduces = last.kind == UnitKind::Sentence && last.text.ends_with([':', '：']);
    (introduces && last.text.len() <= MAX_LEAD_IN_BYTES).then(|| last.text.as_str().into())
}

/// A long list item is prose, and is split as prose is.
fn units_of(block: &Block, max_bytes: usize) -> Vec<Unit> {
    let divided = LazyCell::new(|| Divided::new(block));
    let mut units = Vec::new();
    for unit in block.units() {
        if matches!(unit.kind, UnitKind::Item { .. }) && unit.text.len() > max_bytes {
            let sentences = divided.split(&[Grain::Sentence], unit.bytes).into_iter().map(|bytes| Unit {
                kind: UnitKind::Sentence,
                text: divided.part(bytes.clone()).visible_text(),
                bytes,
            });
            let stretches = joined(sentences.collect(), max_bytes);
            units.extend(stretches.into_iter().map(|stretch| Unit { kind: unit.kind.clone(), ..stretch }));
        } else {
            units.push(unit);
        }
    }
    units
}

fn joined(units: Vec<Unit>, max_bytes: usize) -> Vec<Unit> {
    let mut joined: Vec<Unit> = Vec::new();
    for unit in units {
        if let Some(last) = joined.last_mut()
            && matches!(unit.kind, UnitKind::Sentence | UnitKind::Line)
            && last.kind == unit.kind
            && last.text.len() + unit.text.len() < max_bytes
        {
            last.text.push(if unit.kind == UnitKind::Line { '\n' } else { ' ' });
            last.text.push_str(&unit.text);
            last.bytes.end = unit.bytes.end;
        } else {
            joined.push(unit);
        }
    }
    joined
}
