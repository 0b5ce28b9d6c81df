//! The budget that holds for a call, and what its whole reply may cost.

use flow::{Call, Json, Object, Reads};

use super::{CallContext, Caller, Services};
use crate::reply::bound::{Allowance, MAX_REPLY_BYTES};

/// MCP clients divert larger replies to a file. Lists that have no budget of their own stop here too.
pub const DEFAULT_BUDGET: usize = 8000;

/// The size of the caller's context, if that is known.
pub fn context_tokens(caller: &Caller, services: &Services) -> Option<usize> {
    let declared = match caller {
        Caller::Mcp(connection) => *connection.context_tokens.lock().expect("no panic while locked"),
        Caller::CommandLine(_) => None,
    };
    declared.or(services.context_tokens)
}

/// A fifth of the context. Without one, the command line has no budget.
pub fn budget_for(context_tokens: Option<usize>, caller: &Caller) -> Option<usize> {
    match (context_tokens, caller) {
        (Some(tokens), _) => Some((tokens / 5).clamp(512, 16_384)),
        (None, Caller::Mcp(_)) => Some(DEFAULT_BUDGET),
        (None, Caller::CommandLine(_)) => None,
    }
}

/// The call's `max_tokens`.
pub(crate) fn given_budget(call: &Call) -> Option<usize> {
    Some(call.arguments().get("max_tokens")?.as_u64()? as usize)
}

/// The budget that holds when a call names none.
pub fn usual_budget(call: &Call) -> Option<usize> {
    budget_for(context_tokens(call.caller(), call.services()), call.caller())
}

/// Where a list stops that has no `max_tokens`.
pub fn list_budget(call: &Call) -> usize {
    usual_budget(call).unwrap_or(DEFAULT_BUDGET).min(DEFAULT_BUDGET)
}

/// The share of the cache key of an operator whose `max_tokens` falls back on the usual budget.
pub fn budget_read(settings: &Object, call: &Call) -> Reads {
    // Only a reply over MCP has an allowance, which can make a cap smaller.
    let is_mcp = matches!(call.caller(), Caller::Mcp(_));
    let usual = if settings.contains_key("max_tokens") { None } else { usual_budget(call) };
    Reads::Value(serde_json::json!([is_mcp, usual]))
}

/// What the call's reply may cost. `None` on the command line, where no model pays for it.
pub fn allowance(call: &Call) -> Option<Allowance> {
    allowance_with(given_budget(call), call)
}

/// The same for an operator, whose own `max_tokens` may not be an argument of the call.
pub fn allowance_with(max_tokens: Option<usize>, call: &Call) -> Option<Allowance> {
    allowance_of(max_tokens, call.arguments(), call.caller(), call.services())
}

pub(crate) fn allowance_of(
    max_tokens: Option<usize>,
    arguments: &Object,
    caller: &Caller,
    services: &Services,
) -> Option<Allowance> {
    let Caller::Mcp(_) = caller else { return None };
    Some(Allowance {
        budget: max_tokens.or(budget_for(context_tokens(caller, services), caller))?,
        urls: arguments.iter().map(|(name, value)| urls_in(name, value)).sum(),
        bytes: max_tokens.is_none().then_some(MAX_REPLY_BYTES),
    })
}

/// How many URLs an argument names, as `url`, `urls` or the `sourceUrl` of a claim does.
fn urls_in(name: &str, value: &Json) -> usize {
    match value {
        // Some clients send a list as a string.
        Json::String(text) if ["url", "urls", "Url"].iter().any(|end| name.ends_with(end)) => {
            if text.starts_with('[') || text.contains(' ') { text.matches("://").count() } else { 1 }
        }
        Json::String(text) if name == "claims" => text.matches("://").count(),
        Json::Array(items) => items.iter().map(|item| urls_in(name, item)).sum(),
        Json::Object(fields) => fields.iter().map(|(name, value)| urls_in(name, value)).sum(),
        _ => 0,
    }
}
