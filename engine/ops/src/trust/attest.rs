//! `claim_sources` lists the pages that some claims cite, and `attest` judges each claim by its page.

use std::sync::Arc;

use claim::{Judge, Judgement};
use flow::{Arguments, Call, Failure, Item, Json, List, Object, Operator, Work, object, on_cpu};
use futures_util::future::try_join_all;
use indexmap::IndexSet;
use runtime::{Notes, Signed, parse_url, reply_type};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::cite::{Quoter, Source};

const LONGEST_CLAIM: usize = 2000;
const STATUSES: [&str; 5] = ["supported", "contradicted", "related", "unsupported", "unknown"];

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Each `{claim, sourceUrl}`.
    #[schemars(length(min = 1, max = 50))]
    claims: Vec<Object>,
}

struct Claim<'a> {
    text: &'a str,
    source_url: &'a str,
    /// The same for every spelling and fragment of one page's URL.
    page: String,
}

impl Settings {
    fn claims(&self) -> Result<Vec<Claim<'_>>, Failure> {
        let claims = self.claims.iter().enumerate().map(|(index, fields)| {
            let refuse = |problem: String| Failure::invalid_argument("claims", format_args!("item {index} {problem}"));
            let field = |name: &str| fields.get(name).and_then(Json::as_str).filter(|text| !text.trim().is_empty());
            let text = field("claim").ok_or_else(|| refuse("needs a `claim`".into()))?;
            let source_url =
                field("sourceUrl").or(field("source_url")).ok_or_else(|| refuse("needs a `sourceUrl`".into()))?;
            if text.chars().count() > LONGEST_CLAIM {
                return Err(refuse(format!("has a claim past the limit of {LONGEST_CLAIM} characters")));
            }
            let page =
                parse_url(source_url).map_or(source_url.into(), |url| url[..url::Position::AfterQuery].to_owned());
            Ok(Claim { text, source_url, page })
        });
        claims.collect()
    }
}

pub struct ClaimSources;

impl Operator for ClaimSources {
    const NAME: &'static str = "claim_sources";
    const ABOUT: &'static str = "Lists the pages that some claims cite, each once.";
    type Settings = Settings;
    type Input = ();
    type Output = List<Arguments>;

    fn run((): (), settings: Settings, _: Arc<Call>) -> Work<List<Arguments>> {
        Work::Done(settings.claims().map(|claims| {
            let pages: IndexSet<_> = claims.into_iter().map(|claim| claim.page).collect();
            pages.into_iter().map(|url| Arguments(object(json!({ "url": url })))).collect()
        }))
    }
}

reply_type!(Attestation: supported, contradicted, related, unsupported, unknown, perClaim, receipts);

pub struct Attest;

impl Operator for Attest {
    const NAME: &'static str = "attest";
    const ABOUT: &'static str = "Judges whether each claim's page backs it. A heuristic that fails closed.";
    type Settings = Settings;
    type Input = List<Signed>;
    type Output = Attestation;

    fn run(pages: List<Signed>, settings: Settings, _: Arc<Call>) -> Work<Attestation> {
        let (count, shared) = (pages.0.len(), Arc::new((settings, pages)));
        Work::io(async move {
            // Reading a page closely costs more than fetching it, so each gets a thread.
            let judged = (0..count).map(|index| {
                let shared = shared.clone();
                on_cpu(move || Ok(judge(&shared.0.claims()?, &shared.1.0[index])))
            });
            let judgements = try_join_all(judged).await?;
            on_cpu(move || Ok(attest(&shared.0.claims()?, &shared.1, judgements))).await
        })
    }
}

/// The claims that cite a page, each with its place among all.
fn citing<'a>(claims: &'a [Claim], page: &Item<Signed>) -> impl Iterator<Item = (usize, &'a Claim<'a>)> {
    let url = page.arguments.get("url").and_then(Json::as_str);
    claims.iter().enumerate().filter(move |(_, claim)| Some(claim.page.as_str()) == url)
}

fn judge(claims: &[Claim], page: &Item<Signed>) -> Vec<Judgement> {
    let Ok(signed) = &page.outcome else { return Vec::new() };
    let mut judge = Judge::new(signed.document().title(), signed.fitted().blocks());
    citing(claims, page).map(|(_, claim)| judge.judge(claim.text)).collect()
}

fn attest(claims: &[Claim], pages: &List<Signed>, judgements: Vec<Vec<Judgement>>) -> Attestation {
    let unread = json!({ "status": "unknown", "reason": "the page was not read" });
    let mut verdicts = vec![object(unread); claims.len()];
    let (mut receipts, mut notes, mut quoter) = (Object::new(), Notes::default(), Quoter::default());
    for (page, judgements) in pages.0.iter().zip(judgements) {
        let own = || citing(claims, page);
        let receipt = match &page.outcome {
            Ok(signed) => {
                let document = signed.document();
                let source = Source::new(signed);
                for ((index, claim), judgement) in own().zip(judgements) {
                    verdicts[index] = object(json!({ "status": judgement.status, "reason": judgement.reason }));
                    verdicts[index]
                        .extend(judgement.block.into_iter().flat_map(|block| quoter.cite(&source, block, claim.text)));
                }
                notes.absorb(&document.notes);
                json!(signed.receipt())
            }
            Err(failure) => {
                let verdict = json!({ "status": "unknown", "reason": failure.message, "failureCode": failure.code });
                own().for_each(|(index, _)| verdicts[index] = object(&verdict));
                json!(failure.fields.get("receipt"))
            }
        };
        if !receipt.is_null() {
            receipts.extend(own().map(|(_, claim)| (claim.source_url.to_owned(), receipt.clone())));
        }
    }

    let count = |status: &str| verdicts.iter().filter(|verdict| verdict["status"] == status).count();
    let mut reply: Object = STATUSES.iter().map(|&status| (status.to_owned(), count(status).into())).collect();
    let rows = claims.iter().zip(verdicts).map(|(claim, verdict)| {
        Json::from_iter(
            object(json!({ "claim": claim.text, "sourceUrl": claim.source_url })).into_iter().chain(verdict),
        )
    });
    reply.insert("perClaim".into(), rows.collect());
    reply.extend((!receipts.is_empty()).then(|| ("receipts".into(), receipts.into())));
    if quoter.has_shortened {
        notes.warn("text_shortened");
    }
    notes.add_to(&mut reply);
    Attestation(reply)
}
