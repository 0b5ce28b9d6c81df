//! A page as the sentences, table rows and stretches of code that can back a claim.

use doc::{Block, Unit, UnitKind, text::sentences};

use crate::stance::{Context, Stance, disowns_itself, quotations, retracts};

/// Lines of code are joined up to this length, since one alone says little.
const MAX_CODE_BYTES: usize = 240;

pub struct Passage {
    pub block: usize,
    /// A row has each cell after its column's name.
    pub text: String,
    pub kind: Kind,
    pub stance: Stance,
    /// The passage that is the heading above it.
    pub heading: Option<usize>,
}

#[derive(PartialEq)]
pub enum Kind {
    Heading,
    Sentence,
    Code,
    Row { label: String },
}

pub fn passages(blocks: &[Block]) -> Vec<Passage> {
    let mut passages: Vec<Passage> = Vec::new();
    let mut context = Context::default();
    let mut heading = None;
    for (index, block) in blocks.iter().enumerate() {
        let first = passages.len();
        let is_disowned = context.disowns(block);
        for unit in block.units() {
            let is_struck = unit.kind != UnitKind::Line && block.text[unit.bytes.clone()].contains("~~");
            for (text, kind) in parts(unit, block) {
                if let Some(last) = passages.last_mut() {
                    if kind == Kind::Sentence && retracts(&text) {
                        last.stance = Stance::Disowned;
                    }
                    if kind == Kind::Code
                        && last.kind == kind
                        && last.block == index
                        && last.text.len() + text.len() < MAX_CODE_BYTES
                    {
                        last.text = format!("{}\n{text}", last.text);
                        continue;
                    }
                }
                let is_asserted = !(is_disowned || is_struck || kind != Kind::Code && disowns_itself(&text));
                let stance = if is_asserted { Stance::Asserted } else { Stance::Disowned };
                passages.push(Passage { block: index, text, kind, stance, heading });
            }
        }
        mark_quoted(&mut passages[first..]);
        if block.level.is_some() && passages.len() > first {
            passages[first].heading = None;
            heading = Some(first);
        }
    }
    passages
}

fn parts(unit: Unit, block: &Block) -> Vec<(String, Kind)> {
    match unit.kind {
        UnitKind::Heading => vec![(unit.text, Kind::Heading)],
        UnitKind::Sentence => vec![(unit.text, Kind::Sentence)],
        UnitKind::Item { .. } => {
            sentences(&unit.text).iter().map(|text| (text.trim().into(), Kind::Sentence)).collect()
        }
        UnitKind::Line => vec![(unit.text, Kind::Code)],
        UnitKind::Header => Vec::new(),
        UnitKind::Row { cells, header } => {
            let mut fields: Vec<String> = block.caption.iter().cloned().collect();
            for (column, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
                match header.get(column).filter(|name| !name.is_empty()) {
                    Some(name) => fields.push(format!("{name}: {cell}")),
                    None => fields.push(cell.clone()),
                }
            }
            let separator = if header.is_empty() && cells.len() == 2 { ": " } else { "; " };
            vec![(fields.join(separator), Kind::Row { label: cells.into_iter().next().unwrap_or_default() })]
        }
    }
}

/// A quotation may run over several sentences of a block.
fn mark_quoted(block: &mut [Passage]) {
    let text: String = block.iter().flat_map(|passage| [passage.text.as_str(), " "]).collect();
    let quotations = quotations(&text);
    let mut start = 0;
    for passage in block {
        let end = start + passage.text.len();
        let overlapping = quotations[quotations.partition_point(|quotation| quotation.end <= start)..].iter();
        let overlapping = overlapping.take_while(|quotation| quotation.start < end);
        let quoted: usize = overlapping.map(|quotation| quotation.end.min(end) - quotation.start.max(start)).sum();
        if passage.kind == Kind::Sentence && passage.stance == Stance::Asserted && 2 * quoted > passage.text.len() {
            passage.stance = Stance::Quoted;
        }
        start = end + 1;
    }
}
