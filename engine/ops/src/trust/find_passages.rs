//! `find_passages`: the blocks of a signed page that are nearest to a claim. It judges nothing.

use std::sync::Arc;

use fit::rank::{self, Relevance};
use flow::{Call, Operator, Work, object};
use runtime::{Document, Signed, reply_type};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::cite::{Quoter, Source};

/// A block that is less near to the claim than this only happens to share a word or a topic.
const MIN_NEARNESS: f32 = 0.2;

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
            let source = Source::new(&signed);
            let mut quoter = Quoter::default();
            let document = signed.document();
            // Scores are by block of the whole page.
            let relevance = if source.blocks == document.selection().whole() {
                Document::scores([document], &claim).of_blocks(0).to_vec()
            } else {
                rank::blocks(&claim, source.blocks)
            };
            let mut best = rank::best_first(&relevance);
            best.retain(|&index| nearness(relevance[index]) >= MIN_NEARNESS);
            best.sort_by(|&a, &b| nearness(relevance[b]).total_cmp(&nearness(relevance[a])));
            let cite = |&index: &usize| {
                let mut citation = quoter.cite(&source, index, &claim);
                let score = (f64::from(nearness(relevance[index])) * 100.0).round() / 100.0;
                citation.insert("score".into(), score.into());
                citation
            };
            let matches: Vec<_> = best.iter().take(max_matches).map(cite).collect();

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

/// From 0 to 1: how much of the claim a block has, in its words and, if that is known, in its meaning.
fn nearness(relevance: Relevance) -> f32 {
    relevance.probability.map_or(relevance.coverage, |probability| relevance.coverage.midpoint(probability))
}
