//! `compare`: makes a second read cost only what changed.

use std::sync::Arc;

use doc::diff::diff;
use fit::sidecar::{self, Sidecars};
use flow::{Call, Failure, Json, Object, Operator, Reads, Work, object};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::Hash;

use super::DEFAULT_BUDGET;
use crate::{context::CallContext, document::Signed};

/// About 8 MB of hashes.
pub const REMEMBERED_BLOCKS: usize = 250_000;
/// What remembering a version takes beside its hashes, counted in hashes.
const ENTRY_WEIGHT: usize = 8;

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

/// Whether an `if_none_match` names this hash. As in HTTP, one that is malformed just does not match.
pub fn matches(if_none_match: Option<&str>, hash: Hash) -> bool {
    if_none_match.and_then(parse_hash) == Some(hash)
}

fn parse_hash(text: &str) -> Option<Hash> {
    text.trim().to_ascii_lowercase().parse().ok()
}

/// The block hashes of the earlier version, if they are known.
fn base(against: &Json, call: &Call) -> Result<Option<Arc<Vec<Hash>>>, Failure> {
    let malformed = || Failure::invalid_argument("diff_against", "is a contentHash or a list of block hashes");
    match against {
        Json::String(content) => Ok(parse_hash(content).and_then(|hash| call.services().budgets.versions.get(&hash))),
        Json::Array(blocks) => {
            let hashes: Option<Vec<_>> = blocks.iter().map(|hash| parse_hash(hash.as_str()?)).collect();
            Ok(Some(hashes.ok_or_else(malformed)?.into()))
        }
        _ => Err(malformed()),
    }
}

fn compare(mut signed: Signed, settings: &Settings, call: &Call) -> Result<Signed, Failure> {
    let old = settings.diff_against.as_ref().map(|against| base(against, call)).transpose()?;
    let (content, leaves) = (signed.hashed.fingerprint.content, &signed.hashed.fingerprint.leaves);
    call.services().budgets.versions.insert(content, leaves.clone(), leaves.len() + ENTRY_WEIGHT);
    if matches(settings.if_none_match.as_deref(), content) {
        let fitted = &mut signed.hashed.fitted;
        (fitted.withheld, fitted.sidecars) = (true, Sidecars::default());
        fitted.document.notes.fields.insert("unchanged".into(), true.into());
        if let Some(receipt) = &mut signed.receipt {
            (receipt.block_leaves, receipt.capsule) = (None, None);
        }
        return Ok(signed);
    }
    match old {
        Some(Some(old)) => add_diff(&mut signed, &old, settings.delta_only),
        Some(None) => signed.hashed.fitted.document.notes.warnings.push("diff_base_unknown"),
        None => {}
    }
    Ok(signed)
}

fn add_diff(signed: &mut Signed, old: &[Hash], delta_only: bool) {
    let (new, fitted) = (&signed.hashed.fingerprint.leaves, &mut signed.hashed.fitted);
    let (blocks, notes) = (&fitted.document.content.blocks, &mut fitted.document.notes);
    let changes = diff(old, new);
    let added =
        changes.added.iter().map(|&index| json!({ "index": index, "hash": new[index], "type": blocks[index].kind }));
    let removed = changes.removed.iter().map(|&index| json!({ "index": index, "hash": old[index] }));
    let (mut added, mut removed): (Vec<_>, Vec<_>) =
        (added.take(DEFAULT_BUDGET).collect(), removed.take(DEFAULT_BUDGET).collect());
    let room = DEFAULT_BUDGET - sidecar::truncate(&mut added, DEFAULT_BUDGET);
    sidecar::truncate(&mut removed, room);
    let left = changes.added.len() + changes.removed.len() - added.len() - removed.len();
    // Part of a delta cannot rebuild the page, so then the Markdown stays.
    if left > 0 {
        notes.warnings.push("diff_truncated");
    } else if delta_only {
        added
            .iter_mut()
            .zip(changes.added)
            .for_each(|(block, index)| block["text"] = blocks[index].text.as_str().into());
        notes.fields.insert("deltaOnly".into(), true.into());
        fitted.withheld = true;
    }
    let diff = json!({ "addedBlocks": added, "removedBlocks": removed, "moreChanges": (left > 0).then_some(left) });
    notes.fields.insert("diff".into(), object(diff).into());
}
