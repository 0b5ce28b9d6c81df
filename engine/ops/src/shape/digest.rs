//! `digest`: several signed excerpts as one reply.

use std::sync::Arc;

use doc::{text::shortened, tokens};
use flow::{Call, Code, Failure, Item, Json, List, Object, Operator, Work, object};
use runtime::{MAX_FAILURES_LISTED, MAX_TITLE_CHARS, Notes, Signed, combine, matches_hash, reply_type};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::Hash;

pub struct MakeDigest;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Add all excerpts as one text. `share` has to leave room for it.
    #[serde(default)]
    include_combined: bool,
    /// An earlier `contentHash` of the digest. If it still holds, the reply has no items.
    if_none_match: Option<String>,
    /// Only count the pages whose excerpt is empty, and all but the first few that failed.
    #[serde(default)]
    only_contributing: bool,
}

reply_type!(Digest: items, combined, contentHash, stats, unchanged);

impl Operator for MakeDigest {
    const NAME: &'static str = "digest";
    const ABOUT: &'static str = "Lists signed excerpts with their totals. It fails only if every source did.";
    type Settings = Settings;
    type Input = List<Signed>;
    type Output = Digest;

    fn run(sources: List<Signed>, settings: Settings, _: Arc<Call>) -> Work<Digest> {
        Work::cpu(move || digest(&sources, &settings))
    }
}

fn digest(sources: &List<Signed>, settings: &Settings) -> Result<Digest, Failure> {
    let fitted: Vec<_> = sources.values().map(Signed::fitted).collect();
    if fitted.is_empty() {
        return Err(all_failed(sources));
    }
    let excerpts = fitted.iter().map(|fitted| (fitted.document().origin(), fitted.markdown()));
    let combined = settings.include_combined.then(|| combine(excerpts));
    let listed = listed(sources, settings.only_contributing);

    let mut stats = sources.stats();
    let excerpt_tokens: usize = fitted.iter().map(|fitted| fitted.compile().tokens).sum();
    stats.insert("tokens".into(), (excerpt_tokens + combined.as_deref().map_or(0, tokens::count)).into());
    if listed.len() < sources.0.len() {
        stats.insert("unlisted".into(), (sources.0.len() - listed.len()).into());
    }

    let mut notes = Notes::default();
    let is_miss = |focus: &Json| focus["status"] == "miss";
    if fitted.iter().all(|fitted| fitted.document().notes.get("focus").is_some_and(is_miss)) {
        notes.warn("focus_not_found");
    }
    notes.explain(fitted[0].document().shortfall());
    if fitted.iter().any(|fitted| fitted.compile().truncated) {
        notes.decide("read_more", "The budget cut some pages: raise max_tokens, or read one with occam_transcode.");
    }

    let items: Vec<_> = listed.iter().map(|&source| item(&sources.0[source], &listed)).collect();
    let outcomes: Vec<_> = items.iter().map(|item| [item.get("url"), item.get("contentHash")]).collect();
    let hash = Hash::of(json!(outcomes).to_string());
    let mut reply = if matches_hash(settings.if_none_match.as_deref(), hash) {
        object(json!({ "unchanged": true, "contentHash": hash, "stats": stats }))
    } else {
        object(json!({ "items": items, "combined": combined, "contentHash": hash, "stats": stats }))
    };
    notes.add_to(&mut reply);
    Ok(Digest(reply))
}

/// The indexes of the sources that get an item.
fn listed(sources: &List<Signed>, only_contributing: bool) -> Vec<usize> {
    let mut failures = 0;
    let mut listed = Vec::new();
    for (index, source) in sources.0.iter().enumerate() {
        let contributes = match &source.outcome {
            Ok(signed) => !signed.fitted().blocks().is_empty(),
            Err(_) => {
                failures += 1;
                failures <= MAX_FAILURES_LISTED
            }
        };
        if contributes || !only_contributing {
            listed.push(index);
        }
    }
    listed
}

fn item(source: &Item<Signed>, listed: &[usize]) -> Object {
    let signed = match &source.outcome {
        Ok(signed) => signed,
        Err(failure) => {
            let receipt = failure.fields.get("receipt");
            return object(
                json!({ "url": url_of(source), "ok": false, "failure": failure.summary(), "receipt": receipt }),
            );
        }
    };
    let compile = signed.fitted().compile();
    let mut item = object(json!({
        "url": signed.document().origin().requested,
        "ok": true,
        "title": shortened(signed.document().title(), MAX_TITLE_CHARS),
        "excerpt": signed.fitted().markdown(),
        "contentHash": signed.fingerprint().content,
        "tokens": compile.tokens,
        "truncated": compile.truncated.then_some(true),
    }));
    signed.document().notes.clone().add_to(&mut item);
    // These are indexes of sources, of which not all may have an item.
    if let Some(Json::Array(sources)) = item.shift_remove("sharedWith") {
        let place = |source: &Json| listed.binary_search(&(source.as_u64()? as usize)).ok();
        let items: Vec<_> = sources.iter().filter_map(place).collect();
        if !items.is_empty() {
            item.insert("sharedWith".into(), items.into());
        }
    }
    if let Some(receipt) = signed.receipt() {
        item.insert("receipt".into(), json!(receipt));
    }
    item
}

/// Of a source that failed.
fn url_of(source: &Item<Signed>) -> Option<&Json> {
    source.arguments.get("url").or_else(|| flow::field(&source.outcome.as_ref().err()?.fields, "url.url"))
}

fn all_failed(sources: &List<Signed>) -> Failure {
    let message = match sources.failures().next() {
        Some(first) => format!("No source could be read. The first: {}", first.message),
        None => "There is no source to read".to_owned(),
    };
    let causes = sources.0.iter().zip(sources.failures());
    let causes: Vec<_> =
        causes.map(|(source, failure)| json!({ "url": url_of(source), "code": failure.code })).collect();
    let failure = Failure::new(Code::DigestFailed, message).detail("sources", causes);
    if sources.failures().any(Failure::is_retryable) { failure.retryable() } else { failure }
}
