//! `union`, `intersect` and `difference`: the blocks of several documents, joined on their visible text.

use std::sync::Arc;

use compare::{block_key, join};
use flow::{Call, Failure, List, Object, Operator, Reads, Work};
use runtime::{
    Document, Rows, budget_read,
    records::{block_rows, require, sources},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Cap;

/// Each distinct block whose sources `keep` accepts, in order of first appearance.
fn blocks(
    documents: &List<Document>,
    min_read: usize,
    budget: Option<usize>,
    keep: impl Fn(&[usize]) -> bool,
) -> Result<Rows, Failure> {
    require(documents, min_read)?;
    // A source that failed keeps its place, with no blocks.
    let blocks: Vec<_> =
        documents.0.iter().map(|item| item.outcome.as_ref().map_or(&[][..], Document::blocks)).collect();
    let mut records: Vec<Vec<_>> = blocks.iter().map(|blocks| block_rows(blocks).collect()).collect();
    let mut kept = Vec::new();
    for group in join(blocks.iter().map(|blocks| blocks.iter().map(block_key))) {
        let holders: Vec<_> = group.sources().collect();
        if keep(&holders) {
            let mut row = std::mem::take(&mut records[group.first().source][group.first().row]);
            row.insert("in".into(), holders.into());
            kept.push(row);
        }
    }
    let mut rows = Rows::new("blocks", kept, budget);
    rows.notes.set("sources", sources(documents, |document| Some(document)));
    Ok(rows)
}

pub struct Union;

impl Operator for Union {
    const NAME: &'static str = "union";
    const ABOUT: &'static str = "Every distinct block of several documents, with the sources that hold it.";
    type Settings = Cap;
    type Input = List<Document>;
    type Output = Rows;

    fn run(documents: List<Document>, cap: Cap, call: Arc<Call>) -> Work<Rows> {
        Work::cpu(move || blocks(&documents, 1, cap.budget(&call), |_| true))
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}

pub struct Intersect;

#[derive(Deserialize, JsonSchema)]
pub struct Quorum {
    /// How many sources have to hold a block. All, unless stated.
    #[schemars(range(min = 1))]
    at_least: Option<usize>,
    #[serde(flatten)]
    cap: Cap,
}

impl Operator for Intersect {
    const NAME: &'static str = "intersect";
    const ABOUT: &'static str = "The blocks that all, or enough, documents share. Fails if fewer than that were read.";
    type Settings = Quorum;
    type Input = List<Document>;
    type Output = Rows;

    fn run(documents: List<Document>, Quorum { at_least, cap }: Quorum, call: Arc<Call>) -> Work<Rows> {
        let least = at_least.unwrap_or(documents.0.len());
        Work::cpu(move || blocks(&documents, least, cap.budget(&call), |holders| holders.len() >= least))
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}

pub struct Difference;

impl Operator for Difference {
    const NAME: &'static str = "difference";
    const ABOUT: &'static str = "The blocks of the first document that no other has. Fails if one was not read.";
    type Settings = Cap;
    type Input = List<Document>;
    type Output = Rows;

    fn run(documents: List<Document>, cap: Cap, call: Arc<Call>) -> Work<Rows> {
        Work::cpu(move || blocks(&documents, documents.0.len(), cap.budget(&call), |holders| holders == [0]))
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}
