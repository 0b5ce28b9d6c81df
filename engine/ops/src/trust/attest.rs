//! `attest` reports the verdict on each claim, with its evidence and its page's receipt.

use std::sync::Arc;

use claim::Verdict;
use doc::{text::shortened, tokens};
use flow::{Call, Either, Failure, Item, Json, List, Object, Operator, Work, object, on_cpu};
use futures_util::future::join_all;
use indexmap::IndexSet;
use runtime::{DEFAULT_BUDGET, Notes, Signed, reply_type};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    cite::Source,
    judge::{Claim, Judged, judge, parse_claims},
};

const STATUSES: [&str; 5] = ["supported", "contradicted", "related", "unsupported", "unknown"];
/// The model reads no more.
const MAX_TEXT_CHARS: usize = 2000;
/// Of the deciding sentences, where they stand in for blocks that have no room.
const MAX_EXCERPT_CHARS: usize = 200;
/// What a claim's row takes without its blocks and proofs.
const ROW_TOKENS: usize = 110;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Each `{claim, sourceUrl}`.
    #[schemars(length(min = 1, max = 50))]
    claims: Vec<Object>,
    /// Quote whole blocks, with proofs that `verify` takes, in place of the deciding sentences.
    #[serde(default)]
    prove: bool,
}

reply_type!(Attestation: supported, contradicted, related, unsupported, unknown, perClaim, receipts);

pub struct Attest;

impl Operator for Attest {
    const NAME: &'static str = "attest";
    const ABOUT: &'static str = "Reports whether each claim's page backs it. It judges the pages that `judge` has not.";
    type Settings = Settings;
    type Input = List<Either<Judged, Signed>>;
    type Output = Attestation;

    fn run(pages: Self::Input, settings: Settings, call: Arc<Call>) -> Work<Attestation> {
        Work::io(async move {
            let claims = parse_claims(&settings.claims)?;
            let pages = join_all(pages.0.into_iter().map(|page| judged(page, &claims, &call))).await;
            on_cpu(move || Ok(attest(&claims, &pages, settings.prove))).await
        })
    }
}

async fn judged(page: Item<Either<Judged, Signed>>, claims: &[Claim], call: &Call) -> Item<Judged> {
    let outcome = match page.outcome {
        Ok(Either::Left(judged)) => Ok(judged),
        Ok(Either::Right(signed)) => judge(signed, claims.to_vec(), call).await,
        Err(failure) => Err(failure),
    };
    Item { arguments: page.arguments, outcome }
}

fn attest(claims: &[Claim], pages: &[Item<Judged>], prove: bool) -> Attestation {
    let unread = json!({ "status": "unknown", "reason": "the page was not read" });
    let mut verdicts = vec![object(unread); claims.len()];
    let mut receipts = Object::new();
    let mut notes = Notes::default();
    let mut room = DEFAULT_BUDGET.saturating_sub(ROW_TOKENS * claims.len());
    for page in pages {
        let url = page.arguments.get("url").and_then(Json::as_str);
        let own = || claims.iter().enumerate().filter(|(_, claim)| Some(claim.page.as_str()) == url);
        let receipt = match &page.outcome {
            Ok(judged) => {
                let source = prove.then(|| Source::new(&judged.signed));
                for (place, verdict) in &judged.verdicts {
                    verdicts[*place] = row(verdict, source.as_ref(), &mut room, &mut notes);
                }
                notes.absorb(&judged.signed.document().notes);
                json!(judged.signed.receipt())
            }
            Err(failure) => {
                own().for_each(|(place, _)| verdicts[place] = unread_row(failure));
                json!(failure.fields.get("receipt"))
            }
        };
        if !receipt.is_null() {
            receipts.extend(own().map(|(_, claim)| (claim.source_url.clone(), receipt.clone())));
        }
    }

    let count = |status: &str| verdicts.iter().filter(|verdict| verdict["status"] == status).count();
    let mut reply: Object = STATUSES.iter().map(|&status| (status.to_owned(), count(status).into())).collect();
    let rows = claims.iter().zip(verdicts).map(|(claim, verdict)| {
        let mut row = object(json!({ "claim": claim.text, "sourceUrl": claim.source_url }));
        row.extend(verdict);
        row
    });
    reply.insert("perClaim".into(), rows.collect());
    if !receipts.is_empty() {
        reply.insert("receipts".into(), receipts.into());
    }
    notes.add_to(&mut reply);
    Attestation(reply)
}

fn unread_row(failure: &Failure) -> Object {
    object(json!({ "status": "unknown", "reason": failure.message, "failureCode": failure.code }))
}

/// With a `source`, it cites whole blocks for as long as there is `room`, in tokens.
fn row(verdict: &Verdict, source: Option<&Source>, room: &mut usize, notes: &mut Notes) -> Object {
    let mut row = object(json!({ "status": verdict.status, "reason": verdict.reason }));
    if let Some(confidence) = verdict.confidence {
        row.insert("confidence".into(), ((f64::from(confidence) * 100.0).round() / 100.0).into());
    }
    let Some(first) = verdict.evidence.first() else { return row };
    let Some(source) = source else {
        row.insert("text".into(), shortened(&verdict.text(), MAX_TEXT_CHARS).into());
        return row;
    };

    let blocks: IndexSet<usize> = verdict.evidence.iter().map(|excerpt| excerpt.block).collect();
    let others: Vec<Object> = blocks.iter().skip(1).map(|block| source.citation(*block)).collect();
    let mut citation = source.citation(first.block);
    if !others.is_empty() {
        citation.insert("otherBlocks".into(), others.into());
    }
    if let Some(left) = room.checked_sub(tokens::count_json(&citation)) {
        *room = left;
        row.extend(citation);
    } else {
        row.insert("blockIndex".into(), first.block.into());
        row.insert("excerpt".into(), shortened(&first.text, MAX_EXCERPT_CHARS).into());
        notes.warn("text_shortened");
        notes.decide("retry", "Not every block and proof had room. Attest fewer claims in a call.");
    }
    row
}
