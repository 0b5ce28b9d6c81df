//! `dataset`: a row for each read, bound in their order by a signed manifest.

use std::sync::Arc;

use flow::{Call, Item, List, NoSettings, Object, Operator, Reads, Work, object};
use runtime::{CallContext, Notes, Signed, Signer, reply_type};
use serde_json::json;
use trust::manifest::Rows;

use super::sign::Sign;

pub struct MakeDataset;

reply_type!(Dataset: status, rows, manifest);

impl Operator for MakeDataset {
    const NAME: &'static str = "dataset";
    const ABOUT: &'static str = "Makes a row of each read, and signs a manifest that binds the rows in their order.";
    type Settings = NoSettings;
    type Input = List<Signed>;
    type Output = Dataset;

    fn run(reads: List<Signed>, _: NoSettings, call: Arc<Call>) -> Work<Dataset> {
        Work::cpu(move || {
            let rows: Vec<_> = reads.0.iter().map(row).collect();
            let all = Rows::from_iter(&rows);
            let mut notes = Notes::default();
            let manifest = all.manifest(Signer::stamp(), call.services().signer.key_or_warn(&mut notes));
            let mut reply = object(json!({ "status": all.status(), "rows": rows, "manifest": manifest }));
            notes.add_to(&mut reply);
            Ok(Dataset(reply))
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        Sign::reads(settings, call)
    }
}

fn row(Item { arguments, outcome }: &Item<Signed>) -> Object {
    object(match outcome {
        Ok(signed) => json!({
            "url": signed.document().origin().requested,
            "ok": true,
            "contentHash": signed.fingerprint().content,
            "receipt": signed.receipt(),
        }),
        Err(failure) => {
            let receipt = failure.fields.get("receipt");
            json!({ "url": arguments.get("url"), "ok": false, "failureCode": failure.code, "receipt": receipt })
        }
    })
}
