//! `crosscheck`: whether several reads show the same text, and where they do not.

use std::{num::NonZeroUsize, sync::Arc};

use compare::{Comparison, Difference, Sameness, compare};
use flow::{Call, Failure, Item, Json, List, Object, Operator, Reads, Work, object};
use runtime::{Notes, Signed, budget_read, list_budget, lists::first_that_fit, reply_type};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{described, in_focus, in_turns};

pub struct Crosscheck;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Compare only the blocks about this.
    focus_query: Option<String>,
}

reply_type!(Verdict as "Comparison"; verdict, agreement, sources, differences, moreDifferences, minorDifferences, moreMinorDifferences);

impl Operator for Crosscheck {
    const NAME: &'static str = "crosscheck";
    const ABOUT: &'static str =
        "Joins several reads on their visible text, and lists what not all of them have in the same place.";
    type Settings = Settings;
    type Input = List<Signed>;
    type Output = Verdict;

    fn run(sources: List<Signed>, settings: Settings, call: Arc<Call>) -> Work<Verdict> {
        Work::cpu(move || crosscheck(&sources, settings.focus_query.as_deref(), list_budget(&call)))
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        budget_read(settings, call)
    }
}

fn crosscheck(sources: &List<Signed>, focus_query: Option<&str>, budget: usize) -> Result<Verdict, Failure> {
    // Without its signed-in vantages, the verdict would answer another question than the one asked.
    if let Some(failure) = sources.failures().find(|failure| failure.code.is_about_session()) {
        return Err(failure.clone());
    }
    let versions: Vec<_> = sources.values().map(|signed| in_focus(signed.fitted().blocks(), focus_query)).collect();
    let Comparison { shared, differences } = compare(&versions, Sameness::VisibleText);
    let (minor, differences): (Vec<_>, Vec<_>) = differences.into_iter().partition(|difference| difference.is_minor);
    let compared = shared + differences.len();

    let is_walled = sources.failures().any(|failure| failure.code.is_wall());
    let verdict = if is_walled && !versions.is_empty() {
        "access_divergent"
    } else if versions.len() < 2 || compared == 0 {
        "inconclusive"
    } else if differences.is_empty() {
        "consensus"
    } else {
        "divergent"
    };
    // Rounded down, so that only full agreement is 1.
    let agreement = if versions.len() < 2 { 0.0 } else { (shared * 1000 / compared.max(1)) as f64 / 1000.0 };

    // Minor differences get an eighth of the budget.
    let listed = list(&differences, sources, budget * 7 / 8);
    let listed_minor = list(&minor, sources, budget / 8);

    let mut reply = object(json!({
        "verdict": verdict,
        "agreement": agreement,
        "sources": sources.0.iter().map(source).collect::<Vec<_>>(),
        "differences": listed,
        "moreDifferences": NonZeroUsize::new(differences.len() - listed.len()),
        "minorDifferences": if listed_minor.is_empty() { None } else { Some(&listed_minor) },
        "moreMinorDifferences": NonZeroUsize::new(minor.len() - listed_minor.len()),
    }));

    let mut notes = Notes::default();
    for signed in sources.values() {
        notes.absorb(&signed.document().notes);
    }
    if focus_query.is_some() && !versions.is_empty() && compared == 0 {
        notes.warn("focus_not_found");
    }
    if listed.len() < differences.len() {
        notes.decide("narrow", "Not every difference is listed. A focus_query compares one topic.");
    }
    notes.add_to(&mut reply);
    Ok(Verdict(reply))
}

/// As many as fit, with the sources taking turns, so that both sides of the first differences are shown.
fn list(differences: &[Difference], sources: &List<Signed>, room: usize) -> Vec<Json> {
    // Only the sources that were read are versions.
    let read: Vec<_> = (0..sources.0.len()).filter(|&source| sources.0[source].outcome.is_ok()).collect();
    let by_version = differences.chunk_by(|a, b| a.position.source == b.position.source);
    let in_turns = in_turns(by_version.map(|own| own.iter().collect()).collect());
    let entry = |difference: &&Difference| {
        let mut entry = described(difference);
        entry.insert("in".into(), difference.holders.iter().map(|&version| read[version]).collect());
        Json::from(entry)
    };
    first_that_fit(in_turns.iter().map(entry), room)
}

fn source(Item { arguments, outcome }: &Item<Signed>) -> Object {
    let signed_in = arguments.contains_key("session_profile").then_some(true);
    object(match outcome {
        Ok(signed) => json!({
            "url": signed.document().origin().requested,
            "backend": signed.document().origin().backend,
            "signedIn": signed_in,
            "ok": true,
            "receipt": signed.receipt(),
        }),
        Err(failure) => json!({
            "url": arguments.get("url"),
            "backend": failure.fields.get("backend").or(arguments.get("backend_policy")).unwrap_or(&"http".into()),
            "signedIn": signed_in,
            "ok": false,
            "failure": failure.summary(),
            "receipt": failure.fields.get("receipt"),
        }),
    })
}
