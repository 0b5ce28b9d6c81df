//! `playbook_gate`: tries a playbook on the page that was fetched with it.

use std::sync::Arc;

use flow::{Call, Failure, NoSettings, Operator, Work};
use html::Html;
use serde::Serialize;
use serde_json::json;
use url::Url;

use super::{Playbook, facts::Facts, recipe::Recipe};
use crate::read::Attempt;

/// What the content and the facts must each score.
const PASS: f64 = 0.5;
/// Content of this many characters scores in full.
const ENOUGH_CHARS: f64 = 100.0;

pub struct Gate;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GateResult {
    passes_gate: bool,
    score: f64,
}

impl Operator for Gate {
    const NAME: &'static str = "playbook_gate";
    const ABOUT: &'static str =
        "Passes on the playbook that a page was fetched with, if it finds that page's content and facts.";
    type Settings = NoSettings;
    type Input = Attempt;
    type Output = Playbook;

    fn run(attempt: Attempt, _: NoSettings, _: Arc<Call>) -> Work<Playbook> {
        Work::cpu(move || {
            let (page, url) = (attempt.page()?, &attempt.origin.final_url);
            let failed = |problem: &str| {
                Failure::new("playbook_verify_failed", format_args!("The playbook was not saved: {problem}"))
            };
            let playbook = attempt.route.playbook.as_ref().ok_or_else(|| failed("the page was fetched without one"))?;
            let recipe = playbook
                .recipe_at(url)
                .ok_or_else(|| failed("the page redirects to a host that `hosts` does not cover"))?;
            let trials = try_on(recipe, page.html().ok_or_else(|| failed("the page is not HTML"))?, url);
            let score = trials.iter().map(|(score, _)| score).sum::<f64>() / trials.len() as f64;
            let problem = trials.iter().find(|(score, _)| *score < PASS).map(|(_, problem)| problem);
            let gate = GateResult { passes_gate: problem.is_none(), score: (score * 100.0).round() / 100.0 };
            match problem {
                Some(problem) => Err(failed(problem).field("verify", json!(gate))),
                None => Ok(Playbook { gate: Some(gate), ..playbook.clone() }),
            }
        })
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
