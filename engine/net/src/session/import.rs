//! Making a session from what browsers and their tools export.

use std::collections::BTreeMap;

use super::file::{SessionFile, decode, parse_json};
use super::state::{Cookie, State};
use crate::access::HostPattern;

#[derive(Default)]
pub struct Import {
    /// A Netscape cookies.txt, a Playwright state file, or a JSON list of cookies.
    pub export: Vec<u8>,
    /// The hosts to keep; if empty, all that the export names.
    pub hosts: Vec<HostPattern>,
    pub headers: BTreeMap<String, String>,
    /// Whether occam_browse may click and type with the session.
    pub allow_actions: bool,
}

impl Import {
    pub(super) fn into_file(self) -> Result<SessionFile, String> {
        let text = decode(&self.export);
        let state = match text.trim_start().chars().next() {
            Some('{') => parse_json(&text)?,
            Some('[') => State { cookies: parse_json(&text)?, ..State::default() },
            _ => State { cookies: parse_cookies_txt(&text)?, ..State::default() },
        };
        if self.hosts.is_empty() && !self.headers.is_empty() {
            return Err("headers need the hosts that they are for".into());
        }
        let hosts = if self.hosts.is_empty() { hosts_in(&state) } else { self.hosts };
        let state = state.within(&hosts);
        if state.cookies.is_empty() && state.origins.is_empty() && self.headers.is_empty() {
            return Err("the file has no unexpired cookie and no local storage for its hosts".into());
        }
        Ok(SessionFile::new(&hosts, self.headers, state, self.allow_actions))
    }
}

fn hosts_in(state: &State) -> Vec<HostPattern> {
    let of_origins = state.origins.iter().filter_map(|stored| stored.origin.host_str()?.parse().ok());
    let mut hosts: Vec<HostPattern> = state.cookies.iter().filter_map(Cookie::scope).chain(of_origins).collect();
    // Of two patterns for one host, the one with subdomains sorts first and is kept.
    hosts.sort_by_key(|host| (host.host.clone(), !host.subdomains));
    hosts.dedup_by(|later, first| later.host == first.host);
    hosts
}

fn parse_cookies_txt(text: &str) -> Result<Vec<Cookie>, String> {
    const HTTP_ONLY: &str = "#HttpOnly_";
    let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
    let mut cookies = Vec::new();
    for (line, number) in lines.zip(1..) {
        let http_only = line.starts_with(HTTP_ONLY);
        let is_comment = line.starts_with('#') && !http_only;
        if line.is_empty() || is_comment {
            continue;
        }
        let Some(cookie) = parse_row(line.trim_start_matches(HTTP_ONLY), http_only) else {
            return Err(format!("line {number} is not: domain, subdomains, path, secure, expiry, name, value"));
        };
        cookies.push(cookie);
    }
    Ok(cookies)
}

fn parse_row(row: &str, http_only: bool) -> Option<Cookie> {
    // Pasting turns tabs into spaces.
    let fields: Vec<_> = if row.contains('\t') { row.split('\t').collect() } else { row.split_whitespace().collect() };
    let [domain, subdomains, path, secure, expires, name, value @ ..] = &fields[..] else { return None };
    let flag = |text: &str| text.trim().to_lowercase().parse::<bool>().ok();
    let scope: HostPattern = domain.parse().ok()?;
    let domain = if flag(subdomains)? { format!(".{}", scope.host) } else { scope.host };
    let expires = match *expires {
        "" => None,
        time => Some(time.trim().parse::<f64>().ok().filter(|time| time.is_finite())?),
    };
    Some(Cookie {
        name: name.to_string(),
        value: value.join(" "),
        domain,
        path: Some(path.to_string()),
        expires,
        http_only,
        secure: flag(secure)?,
        same_site: None,
    })
}
