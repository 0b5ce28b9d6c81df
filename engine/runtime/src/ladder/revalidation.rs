//! Conditional requests for a page that is read again and again, as a watched one is.
//!
//! The page's last body is kept in the cache, and stands in when the server answers 304. So all that follows is the
//! same as after a whole response, whatever has become of the playbook, the focus or this program meanwhile.

use std::{sync::Arc, time::Instant};

use base64::{Engine, prelude::BASE64_STANDARD};
use flow::{Call, Need, object, on_cpu};
use net::{NetError, Request, Response, Validators};
use serde::{Deserialize, Serialize};

use super::{Attempt, Route};
use crate::{
    call::{CallContext, Toolbox},
    state::cache,
};

/// An operator that declares this has the reads before it made conditional.
pub const REVALIDATION: Need = Need { extra: "revalidation", with: None };

#[derive(Serialize, Deserialize)]
struct Kept {
    validators: Validators,
    content_type: Option<String>,
    /// In base64.
    body: String,
}

pub(super) async fn over_http(route: &Route, call: &Call) -> Result<Attempt, NetError> {
    // What a session sees is never stored. A recording needs whole answers, and a replay is no news of the page.
    let is_live = call.services().net.config().transport.is_live();
    if !call.needs(REVALIDATION.extra) || route.request.is_signed_in() || !is_live {
        return route.over_http(route.request.clone(), call).await;
    }
    let started = Instant::now();
    let key = format!("body {:?} {}", route.request.accept, route.request.url);
    let kept = recall(call.toolbox().clone(), key.clone()).await;
    let validators = kept.as_ref().map(|(kept, _)| kept.validators.clone());
    let attempt = route.over_http(Request { validators, ..route.request.clone() }, call).await?;
    match kept {
        Some((kept, body)) if attempt.status == 304 => {
            let response = Response::new(attempt.origin.final_url, 200, Default::default(), body.into());
            let mut attempt = route.attempt("http", response, started, call).await;
            attempt.body.content_type = kept.content_type;
            Ok(attempt)
        }
        _ => {
            keep(call.toolbox().clone(), key, &attempt).await;
            Ok(attempt)
        }
    }
}

async fn recall(toolbox: Arc<Toolbox>, key: String) -> Option<(Kept, Vec<u8>)> {
    let load = move || {
        let entry = cache::replay(&toolbox.services.store, &key, u64::MAX, i64::MAX).ok()??;
        let kept: Kept = serde_json::from_value(entry.into()).ok()?;
        let body = BASE64_STANDARD.decode(&kept.body).ok()?;
        Some((kept, body))
    };
    on_cpu(move || Ok(load())).await.ok()?
}

async fn keep(toolbox: Arc<Toolbox>, key: String, attempt: &Attempt) {
    let Some(validators) = attempt.validators.clone() else { return };
    let body = attempt.body.clone();
    let store = move || {
        let kept = Kept { validators, content_type: body.content_type, body: BASE64_STANDARD.encode(body.bytes) };
        let now = jiff::Timestamp::now().as_millisecond();
        Ok(cache::keep(&toolbox.services.store, &key, &object(kept), now, toolbox.services.cache_capacity))
    };
    if let Ok(Err(error)) = on_cpu(store).await {
        tracing::debug!("the page will be fetched whole again: {error}");
    }
}
