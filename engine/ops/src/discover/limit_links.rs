//! `limit_links`: keeps the first links, and counts the rest.

use std::sync::Arc;

use doc::tokens;
use flow::{Call, Object, Operator, Reads, Work};
use schemars::JsonSchema;
use serde::Deserialize;

use super::links::{Link, Links};
use crate::budget::usual_budget;

pub struct LimitLinks;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// How many to keep.
    #[schemars(range(min = 1, max = 1000))]
    max_links: usize,
    /// Also stop at the caller's usual token budget, for links that go into the reply.
    #[serde(default)]
    within_budget: bool,
}

impl Operator for LimitLinks {
    const NAME: &'static str = "limit_links";
    const ABOUT: &'static str = "Keeps the first links, and says how many it left out.";
    type Settings = Settings;
    type Input = Links;
    type Output = Links;

    fn run(mut links: Links, settings: Settings, call: Arc<Call>) -> Work<Links> {
        Work::cpu(move || {
            let mut kept = links.links.len().min(settings.max_links);
            if let Some(mut room) = usual_budget(&call).filter(|_| settings.within_budget) {
                let fits = |link: &&Link| room.checked_sub(tokens::count_json(link)).map(|left| room = left).is_some();
                kept = links.links[..kept].iter().take_while(fits).count();
            }
            links.omitted += links.links.drain(kept..).len();
            Ok(links)
        })
    }

    fn reads(_: &Object, call: &Call) -> Reads {
        Reads::Value(usual_budget(call).into())
    }
}
