//! `atlas`: reports what `tally` has counted.

use std::{num::NonZeroUsize, sync::Arc};

use flow::{Call, Object, Operator, Reads, Work, object};
use runtime::{CallContext, list_budget, lists::first_that_fit, reply_type};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub struct ReadAtlas;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// List only hosts with no success, and mostly challenges, logins or 4xx.
    #[serde(default)]
    only_walled: bool,
}

reply_type!(Hosts: hosts, moreHosts);

impl Operator for ReadAtlas {
    const NAME: &'static str = "atlas";
    const ABOUT: &'static str = "Lists how this process's reads of each host have gone, worst first.";
    type Settings = Settings;
    type Input = ();
    type Output = Hosts;

    fn run((): (), Settings { only_walled }: Settings, call: Arc<Call>) -> Work<Hosts> {
        Work::cpu(move || {
            let mut hosts = call.services().atlas.hosts();
            hosts.retain(|host| host.walled || !only_walled);
            let listed = first_that_fit(hosts.iter().map(|host| json!(host)), list_budget(&call));
            let more = hosts.len() - listed.len();
            Ok(Hosts(object(json!({ "hosts": listed, "moreHosts": NonZeroUsize::new(more) }))))
        })
    }

    fn reads(_: &Object, _: &Call) -> Reads {
        Reads::Private
    }
}
