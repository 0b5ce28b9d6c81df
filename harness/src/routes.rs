//! A `[[serve]]` table, and the route that it becomes.

use std::{
    collections::BTreeMap,
    num::NonZeroU8,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    check::Checker,
    content::{Content, gzip},
    matcher::{Matcher, Strings},
    problem::{Problem, Result},
    site::{Fault, Request, Route},
    snapshot::Snapshots,
    values::Values,
};

/// A route of the fixture server. The first route of a path that applies answers.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Route")]
pub struct RouteSpec {
    /// `/doc` with any query, `/doc?page=2` with exactly that one, or a prefix such as `/docs/*`.
    pub path: String,
    /// 2 serves on 127.0.0.2, as `{base2}`, and so on.
    host: Option<NonZeroU8>,
    /// The body.
    body: Option<Content>,
    /// The body, from a file beside the case.
    file: Option<String>,
    /// The body, as JSON.
    json: Option<Value>,
    /// The Content-Type; HTML by default, JSON for `json`.
    #[serde(rename = "type")]
    content_type: Option<String>,
    /// 200 by default.
    status: Option<u16>,
    /// Response headers, each a string or a list of strings.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Strings>")]
    headers: IndexMap<String, Strings>,
    /// How long to wait before answering.
    #[serde(default)]
    delay_ms: u64,
    /// Sends the body with `Content-Encoding: gzip`.
    #[serde(default)]
    gzip: bool,
    /// After half of the body, stalls for ever or cuts the connection.
    fault: Option<Fault>,
    /// Answers only this method.
    method: Option<String>,
    /// Answers only a request whose `{method, path, query, headers, body, json}` matches.
    when: Option<Matcher>,
    /// Answers only so many times.
    times: Option<usize>,
}

/// The first problem that a route's `when` has met. The fixture server cannot fail a case, so it is kept for the end.
#[derive(Clone, Default)]
pub struct WhenProblem(Arc<Mutex<Option<Problem>>>);

impl WhenProblem {
    fn note(&self, problem: Problem) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(problem);
    }

    pub fn take(&self) -> Option<Problem> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl RouteSpec {
    /// The last number of the loopback address.
    pub fn host(&self) -> u8 {
        self.host.map_or(1, u8::from)
    }

    pub fn build(&self, values: &Values, here: &Path, when_problem: &WhenProblem) -> Result<Route> {
        if !self.path.starts_with('/') {
            return Err(Problem::malformed("a route's path starts with /"));
        }
        let (body, default_type) = match (&self.body, self.file.clone(), self.json.clone()) {
            (None, None, None) => (Vec::new(), "text/html"),
            (Some(body), None, None) => (body.bytes(values, here)?, "text/html; charset=utf-8"),
            // No charset, so that the file's own declaration counts.
            (None, Some(file), None) => (Content::File { file }.bytes(values, here)?, "text/html"),
            (None, None, Some(json)) => (Content::Json { json }.bytes(values, here)?, "application/json"),
            _ => return Err(Problem::malformed("a route takes only one of body, file and json")),
        };
        let mut route = Route {
            body: if self.gzip { gzip(&body) } else { body }.into(),
            status: StatusCode::from_u16(self.status.unwrap_or(200)).map_err(Problem::malformed)?,
            delay: Duration::from_millis(self.delay_ms),
            fault: self.fault,
            times: self.times,
            applies: Some(Arc::new(self.condition(values, when_problem.clone())?)),
            ..Route::default()
        };
        for (name, texts) in &self.headers {
            let name = HeaderName::try_from(name).map_err(Problem::malformed)?;
            for text in texts.as_slice() {
                route.headers.append(&name, header_value(&values.fill_text(text)?)?);
            }
        }
        let content_type = header_value(self.content_type.as_deref().unwrap_or(default_type))?;
        route.headers.entry(header::CONTENT_TYPE).or_insert(content_type);
        if self.gzip {
            route.headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        Ok(route)
    }

    fn condition(&self, values: &Values, when_problem: WhenProblem) -> Result<impl Fn(&Request) -> bool + use<>> {
        let method = self.method.as_deref().map(|name| name.to_ascii_uppercase().parse::<Method>());
        let method = method.transpose().map_err(Problem::malformed)?;
        let when = self.when.clone().map(|matcher| (matcher, values.clone()));
        Ok(move |request: &Request| {
            method.as_ref().is_none_or(|method| *method == request.method)
                && when.as_ref().is_none_or(|(matcher, values)| {
                    let checker = Checker { values, snapshots: &Snapshots::default(), views: None };
                    checker.holds(matcher, "", &request.to_value()).unwrap_or_else(|problem| {
                        when_problem.note(problem);
                        false
                    })
                })
        })
    }
}

fn header_value(text: &str) -> Result<HeaderValue> {
    HeaderValue::from_bytes(text.as_bytes()).map_err(|_| Problem::malformed(format!("{text:?} cannot be a header")))
}
