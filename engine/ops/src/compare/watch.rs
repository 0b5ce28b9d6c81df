//! `watch`: whether a page has changed since it was last watched, by any process.

use std::sync::Arc;

use doc::{BLOCK_SEPARATOR, tokens};
use flow::{Call, Failure, Json, Object, Operator, Reads, Work, object};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::{
    ContentHash, Hash, Key,
    history::{self, Observation},
};

use super::{
    in_focus,
    watch_log::{self, SCHEMA, Sighting, WatchedBlock},
};
use crate::{
    budget::{DEFAULT_BUDGET, cut_to},
    context::CallContext,
    document::Document,
    join::join,
    trust::Signer,
};

/// More entries than fit the default budget.
const MOST_ENTRIES: u32 = 64;

pub struct Watch;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Watch only the blocks about this. Each query is a watch of its own.
    focus_query: Option<String>,
    /// The session that the page was read with. What each sees is a watch of its own.
    session_profile: Option<String>,
    /// Forget the history, and start from this read.
    #[serde(default)]
    reset: bool,
    /// List the blocks that were added and removed.
    #[serde(default)]
    include_diff: bool,
    /// Add the history.
    #[serde(default)]
    include_history: bool,
}

reply_type!(Watched);

impl Operator for Watch {
    const NAME: &'static str = "watch";
    const ABOUT: &'static str = "Compares a document with its last version, and adds a change to its signed history.";
    const WRITES: bool = true;
    type Settings = Settings;
    type Input = Document;
    type Output = Watched;

    fn run(document: Document, settings: Settings, call: Arc<Call>) -> Work<Watched> {
        Work::cpu(move || watch(document, settings, &call))
    }

    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Private
    }
}

fn watch(
    Document { origin, content, steps, mut notes, .. }: Document,
    settings: Settings,
    call: &Call,
) -> Result<Watched, Failure> {
    let focus_query = settings.focus_query.map(|query| query.trim().to_owned()).filter(|query| !query.is_empty());
    let blocks = in_focus(&content.blocks, focus_query.as_deref());
    let blocks: Vec<_> =
        blocks.into_iter().map(|block| WatchedBlock { text: block.text.clone(), kind: block.kind }).collect();
    notes.warnings.extend(blocks.is_empty().then_some("focus_not_found"));

    // A custom tool that filters the page first watches something else than one that does not.
    let id = Hash::of(json!([origin.url, focus_query, settings.session_profile, steps.get("steps")]).to_string())
        .to_string();
    let markdown = blocks.iter().map(|block| block.text.as_str()).collect::<Vec<_>>().join(BLOCK_SEPARATOR);
    let content_hash = ContentHash(Hash::of(markdown));
    let observation = Observation { url: origin.url.to_string(), focus_query, stamp: Signer::stamp(), content_hash };
    let (services, latest) = (call.services(), if settings.include_history { MOST_ENTRIES } else { 0 });
    let key = services.signer.key_or_warn(&mut notes);
    let recorded = services.store.with(&SCHEMA, |db| {
        let now = jiff::Timestamp::now();
        let during = ((now - call.elapsed()).as_millisecond() + 1, now.as_millisecond());
        watch_log::record(
            db,
            &Sighting { id: &id, observation, blocks: &blocks, during, reset: settings.reset },
            key,
            latest,
        )
    });
    let recorded = recorded.map_err(|error| {
        Failure::new("state_unavailable", format_args!("The database in the state folder cannot be used: {error}"))
    })?;

    let history = settings.include_history.then(|| latest_that_fit(recorded.latest, key)).transpose()?;
    let mut reply = object(json!({
        "url": origin.urls(),
        "changed": recorded.earlier.is_some(),
        "contentHash": recorded.content_hash,
        "diff": recorded.earlier.filter(|_| settings.include_diff).map(|earlier| diff(&earlier, &blocks)),
        "historyLength": recorded.length,
        "historyOmitted": history.as_ref().and_then(|(_, omitted)| *omitted),
        "history": history.map(|(entries, _)| entries),
    }));
    notes.add_to(&mut reply);
    Ok(Watched(reply))
}

/// The end of a history, and how many entries its checkpoint stands for, if it needs one.
fn latest_that_fit(mut entries: Vec<Object>, key: Option<&Key>) -> Result<(Vec<Object>, Option<u64>), Failure> {
    let mut spent = 0;
    let first_over = entries.iter().rposition(|entry| {
        spent += tokens::count_json(entry) + 1;
        spent > DEFAULT_BUDGET
    });
    entries.drain(..first_over.map_or(0, |over| over + 1).min(entries.len().saturating_sub(2)));
    // The checkpoint takes the place of the oldest that is left, so two are left at least.
    let Some(oldest) = entries.first_mut().filter(|oldest| oldest["seq"] != 0) else { return Ok((entries, None)) };
    *oldest = history::checkpoint(oldest, key).map_err(|cause| Failure::new("state_unavailable", cause))?;
    let omitted = oldest["seq"].as_u64().map(|seq| seq + 1);
    Ok((entries, omitted))
}

fn diff(old: &[WatchedBlock], new: &[WatchedBlock]) -> Object {
    let listed = |blocks: &[WatchedBlock], indexes: Vec<usize>| -> Vec<Json> {
        let entry = |index: usize| json!({ "index": index, "type": blocks[index].kind, "text": blocks[index].text });
        indexes.into_iter().map(entry).collect()
    };
    let [removed, added] = unpaired([old, new]);
    let (mut added, mut removed) = (listed(new, added), listed(old, removed));
    let room = if added.is_empty() || removed.is_empty() { DEFAULT_BUDGET } else { DEFAULT_BUDGET / 2 };
    let more = [&mut added, &mut removed].into_iter().filter_map(|blocks| cut_to(blocks, room)).reduce(|a, b| a + b);
    let reordered = (added.is_empty() && removed.is_empty() && more.is_none()).then_some(true);
    object(json!({ "addedBlocks": added, "removedBlocks": removed, "moreChanges": more, "reordered": reordered }))
}

/// The indexes of each version's blocks that the other lacks. The second copy of a text pairs only with a second copy.
fn unpaired(versions: [&[WatchedBlock]; 2]) -> [Vec<usize>; 2] {
    let keys = versions.map(|blocks| {
        let mut copies = FxHashMap::<&str, usize>::default();
        blocks.iter().map(move |block| {
            format!("{} {}", copies.entry(&block.text).and_modify(|seen| *seen += 1).or_default(), block.text)
        })
    });
    let mut unpaired = [Vec::new(), Vec::new()];
    for group in join(keys) {
        if let [alone] = group.places() {
            unpaired[alone.source].push(alone.row);
        }
    }
    unpaired
}

#[cfg(test)]
mod tests {
    use doc::BlockKind;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn the_diff_is_what_remains_after_crossing_out_pairs(texts in prop::array::uniform2(prop::collection::vec("[a-e]", 0..12))) {
            let [old, new] = texts.map(|texts| Vec::from_iter(texts.into_iter().map(|text| WatchedBlock { text, kind: BlockKind::Paragraph })));
            let mut added: Vec<_> = (0..new.len()).collect();
            let cross_out = |&index: &usize| added.iter().position(|&other| new[other] == old[index]).map(|at| added.remove(at)).is_none();
            let removed: Vec<_> = (0..old.len()).filter(cross_out).collect();
            prop_assert_eq!(unpaired([&old, &new]), [removed, added]);
        }
    }
}
