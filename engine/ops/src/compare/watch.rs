//! `watch`: whether a page has changed since it was last watched, by any process.

use std::{num::NonZeroUsize, sync::Arc};

use compare::{Difference, Sameness, compare, may_be_reread};
use doc::{BLOCK_SEPARATOR, Block, tokens};
use flow::{Call, Code, Failure, Json, Need, Object, Operator, Reads, Work, object};
use runtime::{
    CallContext, DEFAULT_BUDGET, Document, Extras, Notes, REVALIDATION, Signer, list_budget,
    lists::first_that_fit,
    reply_type, store_failure,
    watches::{self, Change, Recorded, Sighting},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::{
    ContentHash, Hash, Key,
    history::{self, Observation},
};

use super::{described, in_focus, in_turns};

/// How much of a history is loaded for a reply. Even the default budget holds fewer entries than this.
const MAX_ENTRIES: u32 = 64;
/// How much of a `contentHash` a cursor holds, to tell which change it continues.
const CURSOR_HASH_CHARS: usize = 12;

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
    /// List what was added and removed.
    #[serde(default)]
    include_diff: bool,
    /// Add the history.
    #[serde(default)]
    include_history: bool,
    /// An earlier `nextCursor`: give more of that diff, and record nothing.
    cursor: Option<String>,
}

reply_type!(Watched: url, changed, contentHash, diff, nextCursor, historyLength, historyOmitted, history, recovery, more, llmsTxt, playbookId);

impl Operator for Watch {
    const NAME: &'static str = "watch";
    const ABOUT: &'static str = "Compares a document with its last version, and adds a change to its signed history.";
    const WRITES: bool = true;
    const NEEDS: &'static [Need] = &[Extras::always(Extras::ALL_TEXT), REVALIDATION];
    type Settings = Settings;
    type Input = Document;
    type Output = Watched;

    fn run(document: Document, mut settings: Settings, call: Arc<Call>) -> Work<Watched> {
        settings.focus_query =
            settings.focus_query.map(|query| query.trim().to_owned()).filter(|query| !query.is_empty());
        Work::cpu(move || {
            // A custom tool that filters the page first watches something else than one that does not.
            let filters = document.steps().get("steps");
            let name = json!([document.origin().url, settings.focus_query, settings.session_profile, filters]);
            let id = Hash::of(name.to_string()).to_string();
            let mut notes = document.notes.clone();
            let mut reply = object(json!({ "url": document.origin().urls() }));
            reply.extend(match &settings.cursor {
                Some(cursor) => continue_diff(&id, cursor, &mut notes, &call)?,
                None => watch(&id, &document, &settings, &mut notes, &call)?,
            });
            notes.add_to(&mut reply);
            Ok(Watched(reply))
        })
    }

    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Private
    }
}

fn watch(
    id: &str,
    document: &Document,
    settings: &Settings,
    notes: &mut Notes,
    call: &Call,
) -> Result<Object, Failure> {
    let blocks = in_focus(document.blocks(), settings.focus_query.as_deref());
    if blocks.is_empty() {
        notes.warn("focus_not_found");
    }
    let markdown = blocks.iter().map(|block| block.text.as_str()).collect::<Vec<_>>().join(BLOCK_SEPARATOR);
    let now = jiff::Timestamp::now();
    let sighting = Sighting {
        id,
        observation: Observation {
            url: document.origin().url.to_string(),
            focus_query: settings.focus_query.clone(),
            stamp: Signer::stamp(),
            content_hash: ContentHash(Hash::of(markdown)),
        },
        blocks: &blocks,
        // The millisecond in which the call began may be that in which the call before it ended.
        during: (now - call.elapsed()).as_millisecond() + 2..=now.as_millisecond(),
        reset: settings.reset,
        may_be_reread: &|earlier| may_be_reread(earlier, &blocks, &document.extras().all_text),
    };
    let key = call.services().signer.key_or_warn(notes);
    let wanted_entries = if settings.include_history { MAX_ENTRIES } else { 0 };
    let recorded = watches::record(&call.services().store, &sighting, key, wanted_entries).map_err(store_failure)?;
    let Recorded { change, content_hash, length, latest } = recorded;

    let mut reply = object(json!({ "changed": matches!(change, Change::Page(_)), "contentHash": content_hash }));
    if let Change::Reader(_) = change {
        notes.warn("reader_changed");
        let reason = "An earlier release began this watch, and all that it read is still on the page. \
            What the diff adds may be new, or only newly read.";
        notes.decide("check_diff", reason);
    }
    if let Change::Page(earlier) | Change::Reader(earlier) = &change
        && settings.include_diff
    {
        let diff = Diff::between(earlier.iter().collect(), blocks, &content_hash);
        reply.insert("diff".into(), diff.page(0, notes, call).into());
    }
    reply.insert("historyLength".into(), length.into());
    if settings.include_history {
        reply.extend(latest_that_fit(latest, key)?);
    }
    Ok(reply)
}

/// The cursor that lists the change that led to `content_hash`, from its difference number `start` on.
pub fn watch_cursor(content_hash: &str, start: usize) -> String {
    format!("{content_hash:.CURSOR_HASH_CHARS$}.{start}")
}

fn continue_diff(id: &str, cursor: &str, notes: &mut Notes, call: &Call) -> Result<Object, Failure> {
    let malformed = || Failure::invalid_argument("cursor", "is not the nextCursor of a watch");
    let (hash, start) = cursor.trim().split_once('.').ok_or_else(malformed)?;
    let start = start.parse().map_err(|_| malformed())?;
    let change = watches::last_change(&call.services().store, id).map_err(store_failure)?;
    let Some(change) = change.filter(|change| change.content_hash.get(..CURSOR_HASH_CHARS) == Some(hash)) else {
        return Err(Failure::new(Code::StaleCursor, "The watch has recorded another change since, or was reset"));
    };
    let diff = Diff::between(change.before.iter().collect(), change.after.iter().collect(), &change.content_hash);
    Ok(object(json!({
        "changed": true,
        "contentHash": change.content_hash,
        "diff": diff.page(start, notes, call),
        "historyLength": change.length,
    })))
}

/// What was added and what was removed, in turns, so that a page of it shows both sides of a change.
struct Diff<'a> {
    differences: Vec<Difference>,
    content_hash: &'a str,
}

impl<'a> Diff<'a> {
    const OLD: usize = 0;

    fn between(old: Vec<&Block>, new: Vec<&Block>, content_hash: &'a str) -> Self {
        let differences = compare(&[old, new], Sameness::Markdown).differences.into_iter();
        let (removed, added) = differences.partition(|difference| difference.position.source == Self::OLD);
        Self { differences: in_turns(vec![added, removed]), content_hash }
    }

    /// As many as fit, from `start` on.
    fn page(&self, start: usize, notes: &mut Notes, call: &Call) -> Object {
        let rest = self.differences.get(start..).unwrap_or_default();
        let entry = |difference: &Difference| {
            let mut entry = object(json!({ "index": difference.position.row, "type": difference.kind }));
            entry.extend(described(difference));
            Json::from(entry)
        };
        let listed = first_that_fit(rest.iter().map(entry), list_budget(call));
        let more = rest.len() - listed.len();
        if more > 0 {
            notes.set("nextCursor", watch_cursor(self.content_hash, start + listed.len()));
            notes.decide("continue", "There are more changes: repeat the call with nextCursor as cursor.");
        }

        let mut added = Vec::new();
        let mut removed = Vec::new();
        for (entry, difference) in listed.into_iter().zip(rest) {
            if difference.position.source == Self::OLD { removed.push(entry) } else { added.push(entry) }
        }
        object(json!({
            "addedBlocks": added,
            "removedBlocks": removed,
            "moreChanges": NonZeroUsize::new(more),
            "reordered": self.differences.iter().all(|difference| difference.is_moved).then_some(true),
        }))
    }
}

/// The end of a history, and how many entries its checkpoint stands for, if it needs one.
fn latest_that_fit(mut entries: Vec<Object>, key: Option<&Key>) -> Result<Object, Failure> {
    let mut room = DEFAULT_BUDGET;
    let mut kept = 0;
    for entry in entries.iter().rev() {
        let Some(left) = room.checked_sub(tokens::count_json(entry) + 1) else { break };
        room = left;
        kept += 1;
    }
    // The checkpoint takes the place of the oldest that is kept, so two are kept at least.
    entries.drain(..entries.len().saturating_sub(kept.max(2)));

    let mut omitted = None;
    if let Some(oldest) = entries.first_mut()
        && oldest["seq"] != 0
    {
        *oldest = history::checkpoint(oldest, key).map_err(|cause| Failure::new(Code::StateUnavailable, cause))?;
        omitted = oldest["seq"].as_u64().map(|seq| seq + 1);
    }
    Ok(object(json!({ "historyOmitted": omitted, "history": entries })))
}
