//! Parts of a URL that name the visitor and not the page.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;
use url::Url;

/// A shorter value is more likely a page number or a category than a session id.
const MIN_TOKEN_LENGTH: usize = 8;

/// The session ids of PHP, Java, ASP and ColdFusion, and the marks of campaigns and ad clicks.
static WELL_KNOWN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)^(phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|utm_\w+|gclid|fbclid|msclkid)$")
        .expect("a valid pattern")
});
static IN_PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new("(?i);jsessionid=[^/;]*").expect("a valid pattern"));

/// The URL without its section, the well-known tracking parameters and those named in `learned`.
pub fn strip(url: &Url, learned: &BTreeSet<String>) -> Url {
    let mut stripped = net::page_address(url);
    if url.path().contains(';') {
        stripped.set_path(&IN_PATH.replace_all(url.path(), ""));
    }
    if url.query().is_some() {
        let is_tracking = |name| WELL_KNOWN.is_match(name) || learned.contains(name);
        let kept: Vec<_> = parameters(url).filter(|parameter| !is_tracking(split(parameter).0)).collect();
        let query = kept.join("&");
        stripped.set_query(if query.is_empty() { None } else { Some(&query) });
    }
    stripped
}

/// Given the URL of a page that has proved to be a copy: its parameters that look like session ids, and that the
/// canonical URL does without.
pub fn session_parameters<'a>(copy: &'a Url, canonical: &Url) -> Vec<&'a str> {
    let is_token = |value: &str| value.len() >= MIN_TOKEN_LENGTH && value.bytes().any(|byte| byte.is_ascii_digit());
    let needed: Vec<_> = parameters(canonical).map(|parameter| split(parameter).0).collect();
    if copy.path() != canonical.path() {
        return Vec::new();
    }
    let sessions = parameters(copy).map(split).filter(|(name, value)| is_token(value) && !needed.contains(name));
    sessions.map(|(name, _)| name).collect()
}

/// As they are written, since a server may tell one encoding from another.
fn parameters(url: &Url) -> impl Iterator<Item = &str> {
    url.query().into_iter().flat_map(|query| query.split('&'))
}

fn split(parameter: &str) -> (&str, &str) {
    parameter.split_once('=').unwrap_or((parameter, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(path: &str) -> Url {
        format!("https://a.example{path}").parse().unwrap()
    }

    #[test]
    fn only_what_names_the_visitor_is_stripped() {
        let learned = BTreeSet::from(["s".to_owned()]);
        assert_eq!(strip(&url("/a;JSESSIONID=1F?PHPSESSID=2&s=3&utm_source=x#top"), &learned), url("/a"));
        assert_eq!(strip(&url("/a;v=2?sid=7&s=3&q=a+b%20c&flag"), &learned), url("/a;v=2?sid=7&q=a+b%20c&flag"));
    }

    #[test]
    fn a_page_number_is_never_taken_for_a_session_id() {
        let copy = url("/list?page=1&item=20270102&visit=9f8e7d6c5b&sort=alphabetical");
        assert_eq!(session_parameters(&copy, &url("/list?item=20270102")), ["visit"]);
    }
}
