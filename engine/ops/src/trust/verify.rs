//! The checks that need no network: `present`, then `check_receipt`, `prove` or `check_citation`; and `check_history`.

use std::sync::Arc;

use flow::{Call, Data, Failure, Json, NoSettings, Object, Operator, Reads, Work, object};
use runtime::{CallContext, Verification, receipt_failure, reply_type};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::{Citation, Hash, Malformed, Presented, PublicKey, Verdict, history, merkle::Tree};

/// A well-formed receipt, and the one key that is trusted to have signed it.
#[derive(Clone)]
pub struct Exhibit {
    pub presented: Presented,
    key: Option<PublicKey>,
}

impl Exhibit {
    pub fn verdict(&self) -> Result<Verdict, Failure> {
        self.presented.verify(self.key.as_ref()).map_err(receipt_failure)
    }

    /// What the receipt says is repeated only once its signature holds.
    pub fn conclude(&self, verdict: Verdict, more: Json) -> Verification {
        let trust::Statement { kind, url, stamp, failure_code, .. } = &self.presented.statement;
        let mut fields = match verdict {
            Verdict::UnknownKey | Verdict::SignatureInvalid => Object::new(),
            _ => object(json!({ "kind": kind, "url": url, "ts": stamp.ts, "failureCode": failure_code })),
        };
        fields.extend(object(more));
        Verification { verdict, fields }
    }
}

impl Data for Exhibit {
    const NAME: &'static str = "Exhibit";
    const FIELDS: &'static [&'static str] = &["unverified"];

    fn reply(self) -> Object {
        object(json!({ "unverified": self.presented.statement }))
    }
}

pub struct Present;

#[derive(Deserialize, JsonSchema)]
pub struct PresentSettings {
    /// A receipt, its id, its bare `signed`, a capsule, or a whole reply.
    receipt: Json,
    /// The text that the receipt is said to cover.
    markdown: Option<String>,
    /// The signer's PEM. Default: this machine's key.
    public_key: Option<String>,
}

impl Operator for Present {
    const NAME: &'static str = "present";
    const ABOUT: &'static str = "Reads a receipt in any of its forms, and chooses the key to check it with.";
    type Settings = PresentSettings;
    type Input = ();
    type Output = Exhibit;

    fn run((): (), mut settings: PresentSettings, call: Arc<Call>) -> Work<Exhibit> {
        Work::cpu(move || {
            call.services().receipts.expand(&mut settings.receipt)?;
            let mut presented = Presented::parse(&settings.receipt).map_err(receipt_failure)?;
            if let Some(markdown) = settings.markdown {
                presented = presented.with_markdown(markdown);
            }
            Ok(Exhibit { presented, key: call.services().signer.trusted_key(settings.public_key.as_deref())? })
        })
    }

    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Private
    }
}

pub struct CheckReceipt;

impl Operator for CheckReceipt {
    const NAME: &'static str = "check_receipt";
    const ABOUT: &'static str = "Checks a receipt's signature, and any Markdown that came with it.";
    type Settings = NoSettings;
    type Input = Exhibit;
    type Output = Verification;

    fn run(exhibit: Exhibit, _: NoSettings, _: Arc<Call>) -> Work<Verification> {
        Work::cpu(move || {
            let verdict = exhibit.verdict()?;
            let content_checked =
                if verdict.is_verified() { Some(exhibit.presented.markdown().is_some()) } else { None };
            Ok(exhibit.conclude(verdict, json!({ "contentChecked": content_checked })))
        })
    }
}

pub struct Prove;

#[derive(Deserialize, JsonSchema)]
pub struct ProveSettings {
    /// Which block, counting from 0.
    block_index: usize,
}

reply_type!(Proof: blockIndex, leaf, proof);

impl Operator for Prove {
    const NAME: &'static str = "prove";
    const ABOUT: &'static str = "Gives one block's inclusion proof, from a receipt's `blockLeaves`.";
    type Settings = ProveSettings;
    type Input = Exhibit;
    type Output = Proof;

    fn run(
        Exhibit { presented, .. }: Exhibit,
        ProveSettings { block_index }: ProveSettings,
        _: Arc<Call>,
    ) -> Work<Proof> {
        Work::cpu(move || {
            let refuse = |cause| receipt_failure(Malformed::shape(cause));
            let leaves = presented.leaves().ok_or_else(|| {
                refuse("a proof needs all of the receipt's `blockLeaves`: read with json_blocks, in a budget that holds them")
            })?;
            if !presented.content_matches() {
                return Err(refuse("the receipt's `blockLeaves` or Markdown are not those that it signs"));
            }
            let proof = Tree::new(leaves).proof(block_index).ok_or_else(|| {
                Failure::invalid_argument(
                    "block_index",
                    format_args!("must be below the receipt's {} blocks", leaves.len()),
                )
            })?;
            Ok(Proof(object(json!({ "blockIndex": block_index, "leaf": leaves[block_index], "proof": proof }))))
        })
    }
}

pub struct CheckCitation;

#[derive(Deserialize, JsonSchema)]
pub struct CitationSettings {
    /// Which block, counting from 0.
    block_index: u64,
    /// The block's whole text.
    block_text: String,
    /// Its inclusion proof, in hex. That of a page's only block is empty.
    #[serde(default)]
    #[schemars(length(max = 64))]
    proof: Vec<String>,
}

impl Operator for CheckCitation {
    const NAME: &'static str = "check_citation";
    const ABOUT: &'static str = "Checks that a block stood on the page that a receipt signs.";
    type Settings = CitationSettings;
    type Input = Exhibit;
    type Output = Verification;

    fn run(exhibit: Exhibit, settings: CitationSettings, _: Arc<Call>) -> Work<Verification> {
        Work::cpu(move || {
            let proof: Result<Vec<Hash>, _> = settings.proof.iter().map(|hash| hash.parse()).collect();
            let proof = proof.map_err(|cause| receipt_failure(Malformed::shape(format!("in `proof`, {cause}"))))?;
            let citation = Citation { block_index: settings.block_index, text: settings.block_text, proof };
            let verdict = exhibit.presented.verify_citation(&citation, exhibit.key.as_ref());
            Ok(exhibit.conclude(verdict.map_err(receipt_failure)?, json!({ "blockIndex": citation.block_index })))
        })
    }
}

pub struct CheckHistory;

#[derive(Deserialize, JsonSchema)]
pub struct HistorySettings {
    /// A watch's `history`, or the reply that holds it.
    receipt: Json,
    /// The signer's PEM. Default: this machine's key.
    public_key: Option<String>,
}

impl Operator for CheckHistory {
    const NAME: &'static str = "check_history";
    const ABOUT: &'static str = "Checks the hash chain and the signatures of a watch's history.";
    type Settings = HistorySettings;
    type Input = ();
    type Output = Verification;

    fn run((): (), HistorySettings { receipt, public_key }: HistorySettings, call: Arc<Call>) -> Work<Verification> {
        Work::cpu(move || {
            let key = call.services().signer.trusted_key(public_key.as_deref())?;
            let entries = Vec::<Object>::deserialize(receipt.get("history").unwrap_or(&receipt)).map_err(|_| {
                receipt_failure(Malformed::shape("expected the `history` of a watch: a list of entries"))
            })?;
            let (verdict, blamed) = history::verify(&entries, key.as_ref()).map_err(receipt_failure)?;
            let blame = if verdict == Verdict::HistoryInvalid { "brokenAt" } else { "firstUnproven" };
            Ok(Verification { verdict, fields: object(json!({ "entries": entries.len(), blame: blamed })) })
        })
    }

    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Private
    }
}
