//! `browse`: a page as it is after some clicks and keys.

use std::sync::Arc;

use flow::{Call, Object, Operator, Reads, Work};
use net::Policy;
use runtime::{Attempt, Route};
use schemars::JsonSchema;
use serde::Deserialize;

pub struct Browse;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The page to open.
    url: String,
    /// Each is `click LABEL`, `type LABEL = TEXT`, `select LABEL = OPTION`, `press KEY`, `scroll` or `wait TEXT`.
    #[schemars(length(min = 1, max = 20))]
    actions: Vec<String>,
    /// A saved session that was imported with `--allow-actions`.
    session_profile: Option<String>,
}

impl Operator for Browse {
    const NAME: &'static str = "browse";
    const ABOUT: &'static str = "Opens a URL in a fresh browser context, and does actions on it. It is never cached.";
    const WRITES: bool = true;
    type Settings = Settings;
    type Input = ();
    type Output = Attempt;

    fn run((): (), settings: Settings, call: Arc<Call>) -> Work<Attempt> {
        Work::io(async move {
            let route = Route::new(settings.url, settings.session_profile, &call).await?;
            Route { policy: Policy::Browser, ..route }.browse(&settings.actions, &call).await
        })
    }

    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Private
    }

    fn subject(settings: &Object) -> Option<Object> {
        Route::subject(settings)
    }
}
