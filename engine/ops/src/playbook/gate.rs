//! `playbook_gate`: tries a playbook on the page that was fetched with it.

use std::sync::Arc;

use flow::{Call, Code, Failure, NoSettings, Operator, Work};
use playbook::GateResult;
use runtime::{Attempt, Playbook};
use serde_json::json;

pub struct Gate;

impl Operator for Gate {
    const NAME: &'static str = "playbook_gate";
    const ABOUT: &'static str =
        "Passes on the playbook that a page was fetched with, if it finds that page's content and facts.";
    type Settings = NoSettings;
    type Input = Attempt;
    type Output = Playbook;

    fn run(attempt: Attempt, _: NoSettings, _: Arc<Call>) -> Work<Playbook> {
        Work::cpu(move || {
            let page = attempt.page()?;
            let url = &attempt.origin.final_url;
            let failed = |problem: &str| {
                Failure::new(Code::PlaybookVerifyFailed, format_args!("The playbook was not saved: {problem}"))
            };
            let playbook = attempt.route.playbook.as_ref().ok_or_else(|| failed("the page was fetched without one"))?;
            let recipe = playbook
                .recipe_at(url)
                .ok_or_else(|| failed("the page redirects to a host that `hosts` does not cover"))?;
            let html = page.html().ok_or_else(|| failed("the page is not HTML"))?;
            let (gate, problem) = GateResult::of(recipe, html, url);
            match problem {
                Some(problem) => Err(failed(&problem).field("verify", json!(gate))),
                None => Ok(Playbook { gate: Some(gate), ..playbook.clone() }),
            }
        })
    }
}
