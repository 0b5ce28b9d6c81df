//! `claim_sources` lists the pages that some claims cite, and `judge` judges the claims that cite one page.

use std::sync::Arc;

use claim::{Case, Page, Verdict};
use flow::{Arguments, Call, Data, Failure, Json, List, Object, Operator, Work, object, on_cpu};
use indexmap::IndexSet;
use runtime::{CallContext, Signed, parse_url};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

const MAX_CLAIM_CHARS: usize = 2000;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Each `{claim, sourceUrl}`.
    #[schemars(length(min = 1, max = 50))]
    claims: Vec<Object>,
}

#[derive(Clone)]
pub struct Claim {
    pub text: String,
    pub source_url: String,
    /// The same for every spelling and fragment of one page's URL.
    pub page: String,
}

pub fn parse_claims(claims: &[Object]) -> Result<Vec<Claim>, Failure> {
    let claims = claims.iter().enumerate().map(|(index, fields)| {
        let refuse = |problem: String| Failure::invalid_argument("claims", format_args!("item {index} {problem}"));
        let field = |name: &str| fields.get(name).and_then(Json::as_str).filter(|text| !text.trim().is_empty());
        let text = field("claim").ok_or_else(|| refuse("needs a `claim`".into()))?;
        let source_url =
            field("sourceUrl").or(field("source_url")).ok_or_else(|| refuse("needs a `sourceUrl`".into()))?;
        if text.chars().count() > MAX_CLAIM_CHARS {
            return Err(refuse(format!("has a claim past the limit of {MAX_CLAIM_CHARS} characters")));
        }
        Ok(Claim { text: text.to_owned(), source_url: source_url.to_owned(), page: page_of(source_url) })
    });
    claims.collect()
}

fn page_of(url: &str) -> String {
    parse_url(url).map_or(url.into(), |url| url[..url::Position::AfterQuery].to_owned())
}

pub struct ClaimSources;

impl Operator for ClaimSources {
    const NAME: &'static str = "claim_sources";
    const ABOUT: &'static str = "Lists the pages that some claims cite, each once.";
    type Settings = Settings;
    type Input = ();
    type Output = List<Arguments>;

    fn run((): (), settings: Settings, _: Arc<Call>) -> Work<List<Arguments>> {
        Work::Done(parse_claims(&settings.claims).map(|claims| {
            let pages: IndexSet<_> = claims.into_iter().map(|claim| claim.page).collect();
            pages.into_iter().map(|url| Arguments(object(json!({ "url": url })))).collect()
        }))
    }
}

/// A page, and what it says of the claims that cite it.
#[derive(Clone)]
pub struct Judged {
    pub signed: Arc<Signed>,
    /// Each with its claim's place among all.
    pub verdicts: Vec<(usize, Verdict)>,
}

impl Data for Judged {
    const NAME: &'static str = "Judged";
    const FIELDS: &'static [&'static str] = &["statuses"];

    fn reply(self) -> Object {
        object(json!({ "statuses": self.verdicts.iter().map(|(_, verdict)| verdict.status).collect::<Vec<_>>() }))
    }

    fn bytes(&self) -> usize {
        self.signed.bytes()
    }
}

pub struct Judge;

impl Operator for Judge {
    const NAME: &'static str = "judge";
    const ABOUT: &'static str = "Judges the claims that cite a page, with a local entailment model. It fails closed.";
    type Settings = Settings;
    type Input = Signed;
    type Output = Judged;

    fn run(signed: Signed, settings: Settings, call: Arc<Call>) -> Work<Judged> {
        Work::io(async move { judge(signed, parse_claims(&settings.claims)?, &call).await })
    }
}

pub async fn judge(signed: Signed, claims: Vec<Claim>, call: &Call) -> Result<Judged, Failure> {
    let (mut signed, places, cases) = on_cpu(move || {
        let url = page_of(&signed.document().origin().requested);
        let page = Page::new(signed.document().title(), signed.fitted().blocks());
        let own = claims.iter().enumerate().filter(|(_, claim)| claim.page == url);
        let (places, cases): (Vec<_>, _) = own.map(|(place, claim)| (place, Case::new(&page, &claim.text))).unzip();
        Ok((signed, places, cases))
    })
    .await?;

    let judged = claim::judge(cases, &call.services().models, call.deadline()).await;
    if let Some(reason) = judged.missing_model {
        signed.notes().warn(runtime::MODEL_UNAVAILABLE);
        signed.notes().decide("read_passages", format!("Only claims that a page repeats were judged: {reason}."));
    }
    if judged.verdicts.iter().any(|verdict| verdict.reason == claim::NOT_REACHED) {
        signed.notes().decide("retry", "Attest the claims that were not reached in another call.");
    }
    Ok(Judged { signed: Arc::new(signed), verdicts: places.into_iter().zip(judged.verdicts).collect() })
}
