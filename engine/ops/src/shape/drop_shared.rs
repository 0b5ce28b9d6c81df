//! `drop_shared`: leaves a block that several documents hold only in the first of them.

use std::{collections::BTreeSet, sync::Arc};

use compare::{block_key, join};
use flow::{Call, List, NoSettings, Operator, Work};
use runtime::Document;

pub struct DropShared;

impl Operator for DropShared {
    const NAME: &'static str = "drop_shared";
    const ABOUT: &'static str = "Leaves a block that several documents hold only in the first; needed headings stay.";
    type Settings = NoSettings;
    type Input = List<Document>;
    type Output = List<Document>;

    fn run(mut documents: List<Document>, _: NoSettings, _: Arc<Call>) -> Work<List<Document>> {
        Work::cpu(move || {
            let first_holders = first_holders(&documents);
            for (item, holders) in documents.0.iter_mut().zip(first_holders) {
                if let Ok(document) = &mut item.outcome {
                    drop_shared(document, &holders);
                }
            }
            Ok(documents)
        })
    }
}

/// For each block of each item, the first item that has it, if that is an earlier one.
fn first_holders(documents: &List<Document>) -> Vec<Vec<Option<usize>>> {
    let blocks: Vec<_> =
        documents.0.iter().map(|item| item.outcome.as_ref().map_or(&[][..], Document::blocks)).collect();
    let mut holders: Vec<_> = blocks.iter().map(|blocks| vec![None; blocks.len()]).collect();
    for group in join(blocks.iter().map(|blocks| blocks.iter().map(block_key))) {
        let first = group.first().source;
        for later in group.positions().iter().filter(|position| position.source != first) {
            holders[later.source][later.row] = Some(first);
        }
    }
    holders
}

fn drop_shared(document: &mut Document, first_holders: &[Option<usize>]) {
    if first_holders.iter().all(Option::is_none) {
        return;
    }
    // A heading says nothing by itself, so only other blocks are worth looking up in another item.
    let bodies = document.blocks().iter().zip(first_holders).filter(|(block, _)| block.level.is_none());
    let shared_with: BTreeSet<_> = bodies.filter_map(|(_, holder)| *holder).collect();
    let dropped = document.drop_duplicates(DropShared::NAME, |nth| first_holders[nth].is_some());
    if dropped > 0 {
        document.notes.set("duplicateBlocks", dropped);
    }
    if !shared_with.is_empty() {
        document.notes.set("sharedWith", shared_with);
    }
}
