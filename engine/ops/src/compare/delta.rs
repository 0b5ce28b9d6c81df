//! `compare`: makes a second read cost only what changed.

use std::{num::NonZeroUsize, sync::Arc};

use doc::{diff::diff, tokens};
use flow::{Call, Failure, Json, Object, Operator, Reads, Work, object};
use runtime::{CallContext, Signed, allowance, lists::first_that_fit, matches_hash, parse_hash};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::Hash;

use super::in_turns;

pub struct Compare;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// An earlier `contentHash`. If it still holds, the reply has no text.
    if_none_match: Option<String>,
    /// An earlier `contentHash` that this process gave, or a list of block hashes.
    diff_against: Option<Json>,
    /// With a diff, send the added blocks' text instead of the Markdown.
    #[serde(default)]
    delta_only: bool,
}

impl Operator for Compare {
    const NAME: &'static str = "compare";
    const ABOUT: &'static str = "Compares with an earlier read, and remembers this one's block hashes for the next.";
    type Settings = Settings;
    type Input = Signed;
    type Output = Signed;

    fn run(signed: Signed, settings: Settings, call: Arc<Call>) -> Work<Signed> {
        if settings.diff_against.is_some() {
            Work::cpu(move || compare(signed, &settings, &call))
        } else {
            Work::Done(compare(signed, &settings, &call))
        }
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        let is_known = |against| matches!(base(against, call), Ok(Some(_)));
        Reads::Value(settings.get("diff_against").map(is_known).into())
    }
}

/// The block hashes of the earlier version, if they are known.
fn base(against: &Json, call: &Call) -> Result<Option<Arc<Vec<Hash>>>, Failure> {
    let malformed = || Failure::invalid_argument("diff_against", "is a contentHash or a list of block hashes");
    match against {
        Json::String(content) => Ok(parse_hash(content).and_then(|hash| call.services().memory.blocks_of(hash))),
        Json::Array(blocks) => {
            let hashes: Option<Vec<_>> = blocks.iter().map(|hash| parse_hash(hash.as_str()?)).collect();
            Ok(Some(hashes.ok_or_else(malformed)?.into()))
        }
        _ => Err(malformed()),
    }
}

fn compare(mut signed: Signed, settings: &Settings, call: &Call) -> Result<Signed, Failure> {
    let old = settings.diff_against.as_ref().map(|against| base(against, call)).transpose()?;
    call.services().memory.remember_blocks(signed.fingerprint());
    if matches_hash(settings.if_none_match.as_deref(), signed.fingerprint().content) {
        signed.mark_unchanged();
        return Ok(signed);
    }
    match old {
        Some(Some(old)) => add_diff(&mut signed, &old, settings.delta_only, call),
        Some(None) => signed.notes().warn("diff_base_unknown"),
        None => {}
    }
    Ok(signed)
}

fn add_diff(signed: &mut Signed, old: &[Hash], delta_only: bool, call: &Call) {
    let new = &signed.fingerprint().leaves;
    let blocks = signed.fitted().blocks();
    let changes = diff(old, new);
    let added = changes.added.iter().map(|&at| json!({ "index": at, "hash": new[at], "type": blocks[at].kind }));
    let added: Vec<_> = added.collect();
    let removed: Vec<_> = changes.removed.iter().map(|&at| json!({ "index": at, "hash": old[at] })).collect();
    // The diff has what the reply's allowance leaves beside the page.
    let room = allowance(call).map(|allowance| allowance.room_in_a_read());

    if delta_only {
        let mut with_text = added.clone();
        for (entry, &at) in with_text.iter_mut().zip(&changes.added) {
            entry["text"] = blocks[at].text.as_str().into();
        }
        let delta = json!({ "addedBlocks": with_text, "removedBlocks": removed });
        // Part of a delta cannot rebuild the page, so if it is too large the Markdown stays.
        if room.is_none_or(|room| tokens::count_json(&delta) + signed.fitted().sidecar_tokens() <= room) {
            signed.notes().set("diff", delta);
            return signed.mark_delta_only();
        }
    }

    let mut entries = in_turns(vec![added, removed]);
    let all = entries.len();
    if let Some(room) = room {
        let left = room.saturating_sub(signed.fitted().sent_tokens());
        entries = first_that_fit(entries.iter().cloned(), left);
    }
    let more = all - entries.len();
    let (added, removed): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.get("type").is_some());
    let diff = json!({ "addedBlocks": added, "removedBlocks": removed, "moreChanges": NonZeroUsize::new(more) });
    let notes = signed.notes();
    notes.set("diff", object(diff));
    if more > 0 {
        notes.warn("diff_truncated");
        notes.decide("use_markdown", "The diff lists only the first changes; the Markdown is the whole new version.");
    }
}
