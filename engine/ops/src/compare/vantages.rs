//! `vantages`: the reads that a crosscheck compares.

use std::sync::Arc;

use flow::{Arguments, Call, Failure, Json, List, Operator, Work, object};
use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub struct Vantages;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// One page, to be read from each vantage.
    url: Option<String>,
    /// `http`, `browser` or both, as a list or with a comma. Default: both.
    vantages: Option<Json>,
    /// Mirrors, in place of `url`.
    #[schemars(length(min = 2, max = 8))]
    urls: Option<Vec<String>>,
    /// Repeat each read signed in.
    session_profile: Option<String>,
}

impl Operator for Vantages {
    const NAME: &'static str = "vantages";
    const ABOUT: &'static str = "Lists the reads of a page from several vantages, or of its mirrors.";
    type Settings = Settings;
    type Input = ();
    type Output = List<Arguments>;

    fn run((): (), settings: Settings, _: Arc<Call>) -> Work<List<Arguments>> {
        Work::Done(reads(settings))
    }
}

fn reads(Settings { url, vantages, urls, session_profile }: Settings) -> Result<List<Arguments>, Failure> {
    let signed_out: Vec<_> = match (url, urls) {
        (Some(url), None) => {
            backends(vantages)?.iter().map(|backend| json!({ "url": url, "backend_policy": backend })).collect()
        }
        (None, Some(_)) if vantages.is_some() => {
            return Err(Failure::invalid_argument("vantages", "goes with `url`, not `urls`"));
        }
        (None, Some(urls)) => urls.iter().map(|url| json!({ "url": url })).collect(),
        _ => return Err(Failure::invalid_argument("url", "or `urls` is required, but not both")),
    };
    let mut reads = signed_out.clone();
    if let Some(session) = session_profile {
        for mut read in signed_out {
            read["session_profile"] = session.as_str().into();
            reads.push(read);
        }
    }
    if reads.len() < 2 {
        return Err(Failure::invalid_argument(
            "vantages",
            "must name both http and browser, unless there is a session",
        ));
    }
    Ok(reads.into_iter().map(|read| Arguments(object(read))).collect())
}

fn backends(vantages: Option<Json>) -> Result<IndexSet<String>, Failure> {
    let refuse = || Failure::invalid_argument("vantages", "must be http, browser, or both with a comma");
    let names: Vec<String> = match vantages.unwrap_or_else(|| "http,browser".into()) {
        Json::String(names) => names.split(',').map(str::to_owned).collect(),
        list => serde_json::from_value(list).map_err(|_| refuse())?,
    };
    let names: IndexSet<_> = names.iter().map(|name| name.trim().to_lowercase()).collect();
    if names.iter().all(|name| name == "http" || name == "browser") { Ok(names) } else { Err(refuse()) }
}
