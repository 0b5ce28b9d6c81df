//! Trying a playbook on a page of its site.

use html::Html;
use serde::Serialize;
use url::Url;

use crate::{Facts, Recipe};

/// What the content and the facts must each score.
const MIN_SCORE: f64 = 0.5;
/// Content of this many characters scores in full.
const ENOUGH_CHARS: f64 = 100.0;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GateResult {
    passes_gate: bool,
    score: f64,
}

impl GateResult {
    /// Also says what is wrong, if the playbook does not pass.
    pub fn of(recipe: &Recipe, html: &Html, url: &Url) -> (Self, Option<String>) {
        let trials = try_on(recipe, html, url);
        let score = trials.iter().map(|(score, _)| score).sum::<f64>() / trials.len() as f64;
        let problem = trials.into_iter().find(|(score, _)| *score < MIN_SCORE).map(|(_, problem)| problem);
        (Self { passes_gate: problem.is_none(), score: (score * 100.0).round() / 100.0 }, problem)
    }
}

/// A score for each thing that the playbook sets out to do, with what to say if it is too low.
fn try_on(recipe: &Recipe, html: &Html, url: &Url) -> Vec<(f64, String)> {
    let mut trials = Vec::new();
    let schema = recipe.schema_for(url);
    if recipe.shapes_content() || schema.is_none() {
        let chars = |content: doc::Content| {
            content.blocks.iter().map(|block| block.visible_text().chars().count()).sum::<usize>()
        };
        let found = recipe.content_of(html).map_or(0, chars);
        // A short page is not the playbook's fault.
        let enough = ENOUGH_CHARS.min(chars(html.content_without(&[])).max(1) as f64);
        let field = if recipe.content.is_empty() { "extract" } else { "extract.contentSelectors" };
        trials.push(((found as f64 / enough).min(1.0), format!("`{field}` leaves {found} characters of the page")));
    }
    if let Some(schema) = schema {
        trials.push(match Facts::of(schema, html) {
            Ok(facts) => {
                (facts.confidence(), format!("`knowledge_schema` finds nothing for {}", facts.missing.join(", ")))
            }
            Err(problem) => (0.0, problem),
        });
    }
    trials
}
