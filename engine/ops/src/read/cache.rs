//! `cache`: replays a stored reply, or has this call's reply stored.

use std::sync::Arc;

use flow::{Call, Json, Object, Operator, Reads, Value, Work};
use runtime::{CallContext, MODEL_UNAVAILABLE, TOOLCHAIN, cache};
use schemars::JsonSchema;
use serde::Deserialize;

pub struct Cache;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The age in seconds up to which a stored reply will do. Zero turns the cache off.
    ttl_s: u64,
}

impl Operator for Cache {
    const NAME: &'static str = "cache";
    const ABOUT: &'static str = "Answers the whole call with a stored reply, or has its reply stored. Put it first.";
    const SHAPES_REPLY: bool = false;
    type Settings = Settings;
    type Input = Value;
    type Output = Value;

    fn run(input: Value, settings: Settings, call: Arc<Call>) -> Work<Value> {
        Work::cpu(move || {
            if settings.ttl_s == 0 {
                return Ok(input);
            }
            let Some(key) = key_of(&call) else { return Ok(input) };
            let now_ms = || jiff::Timestamp::now().as_millisecond();
            match cache::replay(&call.services().store, &key, settings.ttl_s, now_ms()) {
                Ok(Some(reply)) => call.answer(reply),
                Ok(None) => call.on_reply(move |call, reply| {
                    // The budget or the playbook may have changed while the page was on its way, or a row signed in.
                    let services = call.services();
                    if key_of(call).as_ref() == Some(&key)
                        && !is_second_best(reply)
                        && let Err(error) = cache::keep(&services.store, &key, reply, now_ms(), services.cache_capacity)
                    {
                        tracing::warn!("a reply could not be cached: {error}");
                    }
                }),
                Err(error) => tracing::warn!("the cache cannot be read: {error}"),
            }
            Ok(input)
        })
    }

    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Value(TOOLCHAIN.into())
    }
}

/// A reply that had to do without its models would stand in the way of the better one.
fn is_second_best(reply: &Object) -> bool {
    reply.get("warnings").and_then(Json::as_array).is_some_and(|warnings| warnings.contains(&MODEL_UNAVAILABLE.into()))
}

/// `None` if the reply must not be stored.
fn key_of(call: &Call) -> Option<String> {
    if call.privacy().is_signed_in() { None } else { call.fingerprint() }
}
