//! `declare_context`: sets the budget that holds when a call names none.

use std::sync::Arc;

use flow::{Call, Object, Operator, Reads, Work, object};
use runtime::{CONTEXT_TOKENS, CallContext, Caller, budget_for, context_tokens, reply_type};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub struct DeclareContext;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The size of the caller's context window.
    #[schemars(range(min = *CONTEXT_TOKENS.start(), max = *CONTEXT_TOKENS.end()))]
    context_tokens: Option<usize>,
    /// A label for the reply. It changes nothing.
    model_id: Option<String>,
    /// Go back to what the connection started with.
    #[serde(default)]
    clear: bool,
}

reply_type!(Capabilities: contextTokens, outputBudgetTokens, modelId);

impl Operator for DeclareContext {
    const NAME: &'static str = "declare_context";
    const ABOUT: &'static str = "Sets this connection's context size, from which its usual budget follows.";
    type Settings = Settings;
    type Input = ();
    type Output = Capabilities;

    fn run((): (), settings: Settings, call: Arc<Call>) -> Work<Capabilities> {
        if let Caller::Mcp(connection) = call.caller()
            && (settings.clear || settings.context_tokens.is_some())
        {
            *connection.context_tokens.lock().expect("no panic while locked") = settings.context_tokens;
        }
        let context = settings.context_tokens.or_else(|| context_tokens(call.caller(), call.services()));
        let budget = budget_for(context, call.caller());
        let reply = json!({ "contextTokens": context, "outputBudgetTokens": budget, "modelId": settings.model_id });
        Work::done(Capabilities(object(reply)))
    }

    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Private
    }
}
