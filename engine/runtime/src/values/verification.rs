//! `Verification`: the verdict on a receipt, citation, history or dataset.

use flow::{Data, Object, object};
use serde_json::json;
use trust::Verdict;

use crate::reply::Notes;

/// A verdict, and what goes with it.
#[derive(Clone)]
pub struct Verification {
    pub verdict: Verdict,
    pub fields: Object,
}

impl Data for Verification {
    const NAME: &'static str = "Verification";
    const FIELDS: &'static [&'static str] = &[
        "verified",
        "verdict",
        "kind",
        "url",
        "ts",
        "failureCode",
        "contentChecked",
        "blockIndex",
        "entries",
        "brokenAt",
        "firstUnproven",
        "refetch",
        "blocksRemaining",
        "blocksChecked",
        "liveContentHash",
        "rowCount",
        "file",
    ];

    fn reply(self) -> Object {
        let mut reply = object(json!({ "verified": self.verdict.is_verified(), "verdict": self.verdict }));
        reply.extend(self.fields);
        let mut notes = Notes::default();
        if self.verdict == Verdict::UnknownKey {
            let reason =
                "Another key signed this. Get its PEM from the signer (`occamflow keys export`) and pass that.";
            notes.decide("pass_public_key", reason);
        }
        notes.add_to(&mut reply);
        reply
    }
}
