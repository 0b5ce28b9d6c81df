//! `sign`: a receipt for what was read, or for a page that was missing or walled.

use std::sync::Arc;

use flow::{Call, Failure, Json, Object, Operator, Reads, Work};
use runtime::{CallContext, Hashed, Signed, Signer};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trust::Statement;

/// Up to this many blocks, one signature costs less than handing the work to another thread.
const MAX_QUICK_BLOCKS: usize = 256;

pub struct Sign;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Add `receipt.capsule`: the receipt and the Markdown in one string.
    #[serde(default)]
    emit_capsule: bool,
}

impl Operator for Sign {
    const NAME: &'static str = "sign";
    const ABOUT: &'static str = "Signs the hashes, with every step that made the Markdown less than the page.";
    type Settings = Settings;
    type Input = Hashed;
    type Output = Signed;

    fn run(mut hashed: Hashed, Settings { emit_capsule }: Settings, call: Arc<Call>) -> Work<Signed> {
        let is_small = hashed.fingerprint().leaves.len() <= MAX_QUICK_BLOCKS && !emit_capsule;
        let is_quick = is_small && call.services().signer.is_ready();
        let sign = move || {
            let key = call.services().signer.key_or_warn(hashed.notes());
            Ok(Signed::new(hashed, key, Signer::stamp(), emit_capsule))
        };
        if is_quick { Work::Done(sign()) } else { Work::cpu(sign) }
    }

    fn on_failure(failure: Failure, call: Arc<Call>) -> Work<Signed> {
        let Some(statement) = negative(&failure) else { return Work::Done(Err(failure)) };
        Work::cpu(move || match call.services().signer.key() {
            Ok(Some(key)) => Err(failure.field("receipt", json!(statement.sign(key)))),
            Ok(None) => Err(failure),
            Err(_) => Err(failure.field("warnings", json!(["unsigned"]))),
        })
    }

    fn reads(_: &Object, call: &Call) -> Reads {
        Reads::Value(call.services().signer.key().ok().flatten().map(|key| key.public().id()).into())
    }
}

/// What a negative receipt says of this failure. Only a server's own refusal gets one: the rest may be our fault.
pub(super) fn negative(failure: &Failure) -> Option<Statement> {
    if !failure.code.is_refusal() {
        return None;
    }
    let text = |path| flow::field(&failure.fields, path)?.as_str();
    let status = failure.details.get("statusCode").and_then(Json::as_u64).and_then(|status| status.try_into().ok());
    let code = failure.code.to_string();
    Some(Statement::negative(text("url.url")?, text("url.finalUrl")?, text("backend")?, Signer::stamp(), &code, status))
}
