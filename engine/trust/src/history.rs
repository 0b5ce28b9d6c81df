//! A watched page's history: entries that each name the hash of the one before.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    ContentHash, Domain, Hash, Key, Malformed, Object, PublicKey, SignatureStatus, Stamp, Verdict, check_signature,
    signature::{SIGNATURE_FIELDS, canonical, read_versioned, sign_if_keyed, versioned},
};

/// What one read of a watched page found.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub focus_query: Option<String>,
    #[serde(flatten)]
    pub stamp: Stamp,
    pub content_hash: ContentHash,
}

/// The fields that chain entries together.
#[derive(Serialize, Deserialize)]
struct Link {
    seq: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    prev: Option<Hash>,
    hash: Hash,
    /// Stands for all entries up to `seq`, whose last had this `hash`.
    #[serde(default)]
    checkpoint: bool,
}

impl Link {
    fn of(entry: &Object) -> Result<Self, Malformed> {
        read_versioned(entry, "history entry")
    }

    /// The `seq` and `prev` of the entry after `last`.
    fn after(last: Option<&Self>) -> (u64, Option<Hash>) {
        last.map_or((0, None), |last| (last.seq.saturating_add(1), Some(last.hash)))
    }
}

fn hash_of(entry: &Object) -> Hash {
    Hash::of(canonical(entry, &[&SIGNATURE_FIELDS[..], &["hash"]].concat()))
}

/// The entry that follows `last`, signed if there is a key.
pub fn next_entry(last: Option<&Object>, observation: &Observation, key: Option<&Key>) -> Result<Object, Malformed> {
    let (seq, prev) = Link::after(last.map(Link::of).transpose()?.as_ref());
    let mut entry = versioned(observation);
    entry.insert("seq".into(), seq.into());
    if let Some(prev) = prev {
        entry.insert("prev".into(), json!(prev));
    }
    entry.insert("hash".into(), json!(hash_of(&entry)));
    Ok(sign_if_keyed(Domain::History, entry, key))
}

/// What opens a history in place of every entry up to `last_omitted`. Without one, a history must start at its start.
pub fn checkpoint(last_omitted: &Object, key: Option<&Key>) -> Result<Object, Malformed> {
    let link = Link { checkpoint: true, prev: None, ..Link::of(last_omitted)? };
    Ok(sign_if_keyed(Domain::History, versioned(&link), key))
}

/// The verdict on a history, and the index of the first entry that is invalid or, if none is, not verified.
pub fn verify(entries: &[Object], key: Option<&PublicKey>) -> Result<(Verdict, Option<usize>), Malformed> {
    if entries.is_empty() {
        return Err(Malformed::shape("a history has at least one entry"));
    }
    let mut last = None;
    let mut first_unproven = None;
    for (index, entry) in entries.iter().enumerate() {
        let link = Link::of(entry)?;
        let chained = if link.checkpoint {
            index == 0
        } else {
            (link.seq, link.prev) == Link::after(last.as_ref()) && link.hash == hash_of(entry)
        };
        let status = check_signature(Domain::History, entry, key)?;
        if !chained || status == SignatureStatus::Invalid {
            return Ok((Verdict::HistoryInvalid, Some(index)));
        }
        if status != SignatureStatus::Verified {
            first_unproven.get_or_insert(index);
        }
        last = Some(link);
    }
    Ok((if first_unproven.is_some() { Verdict::HistoryChainOk } else { Verdict::HistoryVerified }, first_unproven))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::Index};

    use super::*;
    use crate::testing::{key, seeded, stamp};

    fn history(url: &str, signed: &[bool]) -> Vec<Object> {
        let mut entries = Vec::new();
        for (number, signed) in signed.iter().enumerate() {
            let content_hash = ContentHash(Hash::of(number.to_string()));
            let observation = Observation { url: url.into(), focus_query: None, stamp: stamp(), content_hash };
            entries.push(next_entry(entries.last(), &observation, signed.then(key).as_ref()).unwrap());
        }
        entries
    }

    fn verdict(entries: &[Object]) -> Verdict {
        verify(entries, Some(key().public())).unwrap().0
    }

    #[test]
    fn a_checkpoint_stands_for_the_start_and_nothing_else() {
        let entries = history("a", &[true; 4]);
        let start = [checkpoint(&entries[1], Some(&key())).unwrap()];
        assert_eq!(verdict(&[&start, &entries[2..]].concat()), Verdict::HistoryVerified);
        assert_eq!(verdict(&[&start, &entries[3..]].concat()), Verdict::HistoryInvalid);
        assert_eq!(verdict(&[&entries[..1], &start, &entries[2..]].concat()), Verdict::HistoryInvalid);
        assert_eq!(verify(&entries, None), Ok((Verdict::HistoryChainOk, Some(0))));
    }

    proptest! {
        #![proptest_config(seeded(48))]

        #[test]
        fn only_the_untouched_chain_holds(signed in prop::collection::vec(prop::bool::weighted(0.8), 2..7), at: Index) {
            let entries = history("a", &signed);
            let all_signed = !signed.contains(&false);
            prop_assert_eq!(verdict(&entries), if all_signed { Verdict::HistoryVerified } else { Verdict::HistoryChainOk });

            let at = at.index(entries.len() - 1);
            let [mut dropped, mut swapped, mut edited, mut spliced] = [(); 4].map(|()| entries.clone());
            dropped.remove(at);
            swapped.swap(at, at + 1);
            edited[at + 1].insert("ts".into(), json!("1999-01-01T00:00:00Z"));
            spliced[at] = history("b", &signed).swap_remove(at);
            for tampered in [dropped, swapped, edited, spliced] {
                prop_assert_eq!(verdict(&tampered), Verdict::HistoryInvalid);
            }
        }
    }
}
