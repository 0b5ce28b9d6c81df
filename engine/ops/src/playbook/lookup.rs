//! `playbook`: finds the playbook of a URL's site, before anything is fetched.

use std::sync::Arc;

use flow::{Call, Code, Failure, Json, Object, Operator, Reads, Work};
use playbook::Shelf;
use runtime::{CallContext, Playbook, Route, parse_url, url_argument};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;

pub struct Lookup;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The page to be read.
    url: Option<String>,
    /// A host, in place of `url`.
    host: Option<String>,
    /// `off` reads as if there were no playbook.
    #[serde(default)]
    policy: Policy,
    /// Fail if the site has no playbook that can be read.
    #[serde(default)]
    required: bool,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Policy {
    #[default]
    Auto,
    Off,
}

impl Operator for Lookup {
    const NAME: &'static str = "playbook";
    const ABOUT: &'static str = "Finds the site's playbook, for `acquire` to take along. Fetches nothing.";
    type Settings = Settings;
    type Input = ();
    type Output = Playbook;

    fn run((): (), settings: Settings, call: Arc<Call>) -> Work<Playbook> {
        let is_bare = call.services().playbooks.is_bare();
        let find = move || {
            let url = match (&settings.url, &settings.host) {
                (Some(url), None) => url_argument("url", url)?,
                (None, Some(host)) if !host.contains("://") => {
                    url_argument("host", &format!("https://{}", host.trim()))?
                }
                (None, Some(host)) => url_argument("host", host)?,
                _ => return Err(Failure::invalid_argument("url", "or `host` is required, and not both")),
            };
            let services = call.services();
            let found = if is_bare { None } else { services.playbook_for(&url) };
            if settings.required {
                let found = found.as_ref().ok_or_else(|| not_found(&services.playbooks, &url))?;
                if let Some(objection) = found.objection().filter(|objection| objection.is_about_schema) {
                    return Err(Failure::new(Code::PlaybookSchemaInvalid, objection.reason));
                }
            }
            Ok(Playbook { is_off: settings.policy == Policy::Off, ..Playbook::new(url, found) })
        };
        if is_bare { Work::Done(find()) } else { Work::cpu(find) }
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        let services = call.services();
        Reads::Value(match settings.get("url").and_then(Json::as_str).and_then(|url| parse_url(url).ok()) {
            Some(url) => {
                json!(services.playbook_for(&url).map(|found| (found.stamp(), found.signature)))
            }
            None => services.playbooks.files().iter().map(|file| json!(file.recipe.json)).collect(),
        })
    }

    fn subject(settings: &Object) -> Option<Object> {
        Route::subject(settings)
    }
}

/// A file so broken that it names no host may be the one that was meant.
pub fn not_found(shelf: &Shelf, url: &Url) -> Failure {
    let broken = shelf.files().into_iter().find_map(|file| {
        let issue = file.recipe.issues.fault()?;
        let names_no_host = file.recipe.json.is_empty() || issue.field.starts_with("hosts");
        if !names_no_host {
            return None;
        }
        Some(format!("; {} was skipped, as {issue}", file.path.file_name()?.display()))
    });
    let host = url.host_str().unwrap_or("this address");
    Failure::new(Code::PlaybookNotFound, format_args!("No playbook is for {host}{}", broken.unwrap_or_default()))
}
