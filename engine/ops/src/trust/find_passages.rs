//! `find_passages`: the blocks of a signed page that are nearest to a claim. It judges nothing.

use std::sync::Arc;

use fit::rank;
use flow::{Call, Operator, Work, object};
use runtime::{Signed, reply_type};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::cite::{Quoter, Source};

/// A block with less of the claim than this only happens to share a word.
const LEAST_COVERAGE: f32 = 0.2;

pub struct FindPassages;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// What to look for.
    claim: String,
    /// How many blocks to give at most.
    #[schemars(range(min = 1, max = 20))]
    max_matches: usize,
}

reply_type!(Passages: url, found, matches, receipt, recovery, more, llmsTxt, playbookId);

impl Operator for FindPassages {
    const NAME: &'static str = "find_passages";
    const ABOUT: &'static str = "Finds the blocks of a signed page that are nearest to a claim, each with its proof.";
    type Settings = Settings;
    type Input = Signed;
    type Output = Passages;

    fn run(signed: Signed, Settings { claim, max_matches }: Settings, _: Arc<Call>) -> Work<Passages> {
        Work::cpu(move || {
            let (source, mut quoter) = (Source::new(&signed), Quoter::default());
            let relevance = rank::blocks(&claim, source.blocks);
            let mut best = rank::best_first(&relevance);
            best.retain(|&index| relevance[index].coverage >= LEAST_COVERAGE);
            best.sort_by(|&a, &b| relevance[b].coverage.total_cmp(&relevance[a].coverage));
            let cite = |&index: &usize| {
                let mut citation = quoter.cite(&source, index, &claim);
                citation
                    .insert("score".into(), ((f64::from(relevance[index].coverage) * 100.0).round() / 100.0).into());
                citation
            };
            let matches: Vec<_> = best.iter().take(max_matches).map(cite).collect();

            let document = signed.document();
            let found = !matches.is_empty();
            let mut reply = object(
                json!({ "url": document.origin().urls(), "found": found, "matches": matches, "receipt": signed.receipt() }),
            );
            let mut notes = document.notes.clone();
            if quoter.has_shortened {
                notes.warn("text_shortened");
            }
            notes.add_to(&mut reply);
            Ok(Passages(reply))
        })
    }
}
