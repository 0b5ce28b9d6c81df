//! `digest`: several signed excerpts as one reply.

use std::sync::Arc;

use doc::tokens;
use flow::{Call, Decision, Failure, Item, Json, List, Object, Operator, Work, object};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::Hash;

use super::compare;
use crate::document::{Notes, Origin, Signed};

pub struct MakeDigest;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Add all excerpts as one text. `share` has to leave room for it.
    #[serde(default)]
    include_combined: bool,
    /// An earlier `contentHash` of the digest. If it still holds, the reply has no items.
    if_none_match: Option<String>,
}

reply_type!(Digest);

impl Operator for MakeDigest {
    const NAME: &'static str = "digest";
    const ABOUT: &'static str = "Lists signed excerpts with their totals. It fails only if every source did.";
    type Settings = Settings;
    type Input = List<Signed>;
    type Output = Digest;

    fn run(sources: List<Signed>, settings: Settings, _: Arc<Call>) -> Work<Digest> {
        Work::cpu(move || digest(sources, &settings))
    }
}

/// The excerpts that have text, each under its address.
pub fn combine<'a>(excerpts: impl Iterator<Item = (&'a Origin, impl AsRef<str>)>) -> String {
    let filled = excerpts.filter(|(_, excerpt)| !excerpt.as_ref().is_empty());
    let parts = filled.map(|(origin, excerpt)| format!("Source: <{}>\n\n{}", origin.url, excerpt.as_ref()));
    parts.collect::<Vec<_>>().join("\n\n---\n\n")
}

fn digest(sources: List<Signed>, settings: &Settings) -> Result<Digest, Failure> {
    let fitted = || sources.values().map(|signed| &signed.hashed.fitted);
    if fitted().next().is_none() {
        return Err(all_failed(sources));
    }
    let combined =
        settings.include_combined.then(|| combine(fitted().map(|fitted| (&fitted.document.origin, &fitted.markdown))));
    let mut stats = sources.stats();
    let spent =
        fitted().map(|fitted| fitted.compile.tokens).sum::<usize>() + combined.as_deref().map_or(0, tokens::count);
    stats.insert("tokens".into(), spent.into());

    let mut notes = Notes::default();
    if fitted().all(|fitted| fitted.document.notes.fields.get("focusMatched") == Some(&Json::Bool(false))) {
        notes.warnings.push("focus_not_found");
    }
    if fitted().any(|fitted| fitted.compile.truncated) {
        let reason = "The budget cut the items marked truncated: raise max_tokens, or read one with occam_transcode.";
        notes.decisions.push(Decision::new("read_more", reason));
    }
    let items: Vec<_> = sources.0.into_iter().map(item).collect();
    let outcomes: Vec<_> = items.iter().map(|item| [item.get("url"), item.get("contentHash")]).collect();
    let hash = Hash::of(json!(outcomes).to_string());
    let mut reply = object(match compare::matches(settings.if_none_match.as_deref(), hash) {
        true => json!({ "unchanged": true, "contentHash": hash, "stats": stats }),
        false => json!({ "items": items, "combined": combined, "contentHash": hash, "stats": stats }),
    });
    notes.add_to(&mut reply);
    Ok(Digest(reply))
}

fn item(Item { arguments, outcome }: Item<Signed>) -> Object {
    match outcome {
        Ok(Signed { hashed, receipt }) => {
            let (document, compile) = (hashed.fitted.document, hashed.fitted.compile);
            let mut item = object(json!({
                "url": document.origin.requested,
                "ok": true,
                "title": document.content.title,
                "excerpt": hashed.fitted.markdown,
                "contentHash": hashed.fingerprint.content,
                "tokens": compile.tokens,
                "truncated": compile.truncated.then_some(true),
            }));
            document.notes.add_to(&mut item);
            item.extend(object(json!({ "receipt": receipt })));
            item
        }
        Err(failure) => {
            let reply = Json::from(failure.into_reply());
            let url = arguments.get("url").unwrap_or(&reply["url"]["url"]);
            object(json!({ "url": url, "ok": false, "failure": reply["failure"], "receipt": reply["receipt"] }))
        }
    }
}

fn all_failed(sources: List<Signed>) -> Failure {
    let items: Vec<_> = sources.0.into_iter().map(|source| Json::from(item(source))).collect();
    let causes: Vec<_> =
        items.iter().map(|item| json!({ "url": item["url"], "code": item["failure"]["code"] })).collect();
    let message = items.first().and_then(|item| item["failure"]["message"].as_str());
    let message = message
        .map_or("There is no source to read".into(), |first| format!("No source could be read. The first: {first}"));
    let failure = Failure::new("digest_failed", message).detail("sources", causes);
    if items.iter().any(|item| item["failure"]["retryable"] == true) { failure.retryable() } else { failure }
}
