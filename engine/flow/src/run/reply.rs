//! A call's reply, from what its last nodes gave.

use indexmap::IndexSet;

use super::branch::first_that_ran;
use crate::{
    Call, Code, Failure, Json, Object, Plan, Value,
    call::{Outcome, State},
    field,
    plan::{Field, Node, resolve_early},
    value::success,
};

/// `outcomes` holds the reply's alternatives, then one for each field.
pub(super) fn reply_of(call: &Call, mut outcomes: Vec<Outcome>) -> Result<Object, Failure> {
    let plan = &call.plan;
    let of_fields = outcomes.split_off(plan.reply.len());
    let chosen = first_that_ran(outcomes.iter().map(|outcome| (&outcome.state, outcome.ran)));
    let mut reply = match outcomes.swap_remove(chosen).state {
        State::Value(value) => success(value.reply()),
        State::Failed(failure) => return Err(failure),
        State::Skipped => return Err(nothing_to_do(plan)),
    };

    let mut failed_fields = Object::new();
    for (field, outcome) in plan.fields.iter().zip(of_fields) {
        let found = match outcome.state {
            State::Value(value) => value_of(field, value),
            State::Failed(failure) => Err(failure),
            State::Skipped => Ok(None),
        };
        match found {
            Ok(Some(value)) => _ = reply.insert(field.name.clone(), value),
            Ok(None) => {}
            Err(failure) => _ = failed_fields.insert(field.name.clone(), failure.summary()),
        }
    }
    if !failed_fields.is_empty() {
        reply.insert("failedFields".into(), failed_fields.into());
        warn(&mut reply, "field_failed");
    }
    let fallbacks = call.take_fallbacks();
    if !fallbacks.is_empty() {
        reply.insert("fallbacks".into(), fallbacks.into());
        warn(&mut reply, "fallback_used");
    }
    Ok(reply)
}

/// `None` if the node leaves the field out as having nothing to say. The check has seen to it that it knows that name,
/// but cannot know those further in.
fn value_of(wanted: &Field, value: Value) -> Result<Option<Json>, Failure> {
    let fields = value.reply();
    if wanted.path.is_empty() {
        return Ok(Some(fields.into()));
    }
    if let Some(found) = field(&fields, &wanted.path) {
        return Ok(Some(found.clone()));
    }
    match wanted.path.split_once('.') {
        Some((outer, inner)) if fields.contains_key(outer) => {
            Err(Failure::new(Code::InvalidArguments, format_args!("`{outer}` has no field `{inner}`")))
        }
        _ => Ok(None),
    }
}

/// Adds to a reply's `warnings`.
pub fn warn(reply: &mut Object, warning: &str) {
    let warnings = reply.entry("warnings").or_insert_with(|| Json::Array(Vec::new()));
    if let Json::Array(warnings) = warnings
        && !warnings.iter().any(|known| known == warning)
    {
        warnings.push(warning.into());
    }
}

fn nothing_to_do(plan: &Plan) -> Failure {
    let tested: IndexSet<_> = plan.nodes.iter().flat_map(Node::tested).collect();
    let names: Vec<_> = tested.iter().map(|name| format!("`{name}`")).collect();
    Failure::new(Code::InvalidArguments, format_args!("There is nothing to do: check {}", names.join(", ")))
}

/// The failure of a call that ran out of time as a whole, with what it was about.
pub(super) fn timeout_of(call: &Call) -> Failure {
    let mut outermost = call.plan.operators().filter(|(node, ..)| node.within.is_none());
    let subject =
        outermost.find_map(|(_, operator, settings)| (operator.subject)(&resolve_early(settings, call.arguments())));
    call.timeout().about(subject.as_ref())
}
