//! `open_index`: a site's index, built or refreshed as far as a short wait allows.

use std::{sync::Arc, time::Duration};

use flow::{Call, Code, Data, Failure, Object, Operator, Reads, Work, object};
use runtime::{
    CallContext, Route,
    sites::{SiteIndex, Wanted},
};
use serde_json::json;
use tokio::time::Instant;

const MAX_WAIT: Duration = Duration::from_secs(10);
/// The likeliest pages come first. If by now one has the whole question, the others are not waited for.
const SHORT_WAIT: Duration = Duration::from_secs(2);

pub struct OpenIndex;

#[derive(Clone)]
pub struct Opened {
    pub(super) site: SiteIndex,
    pub(super) wanted: Wanted,
}

impl Data for Opened {
    const NAME: &'static str = "SiteIndex";
    const FIELDS: &'static [&'static str] = &["root"];

    fn reply(self) -> Object {
        object(json!({ "root": self.site.root() }))
    }
}

impl Operator for OpenIndex {
    const NAME: &'static str = "open_index";
    const ABOUT: &'static str = "Has a site's index built or refreshed behind the call, and waits up to 10 s for that.";
    type Settings = Wanted;
    type Input = ();
    type Output = Opened;

    fn run((): (), wanted: Wanted, call: Arc<Call>) -> Work<Opened> {
        Work::io(async move { open(wanted, &call).await })
    }

    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Private
    }

    fn subject(settings: &Object) -> Option<Object> {
        Route::subject(settings)
    }
}

pub(super) async fn open(wanted: Wanted, call: &Call) -> Result<Opened, Failure> {
    if call.privacy().is_signed_in() {
        return Err(Failure::invalid_argument("url", "has a password, and an index holds only public pages"));
    }
    if !call.services().net.config().transport.is_live() {
        let message = "A site's index outlasts the call, so it is not recorded, replayed, or filled from saved pages";
        return Err(Failure::new(Code::InvalidArguments, message));
    }
    // The search needs the other half.
    let deadline = Instant::now() + call.deadline().saturating_duration_since(Instant::now()) / 2;
    let mut filling = wanted.open(call.toolbox(), call.caller()).await?;
    if !filling.wait(Some(deadline), SHORT_WAIT).await? {
        let has_answer = match &wanted.focus_query {
            Some(question) if !filling.is_stale() => filling.site.has_whole_match(question).await.unwrap_or(false),
            _ => false,
        };
        if !has_answer {
            filling.wait(Some(deadline), MAX_WAIT).await?;
        }
    }
    Ok(Opened { site: filling.site, wanted })
}
