//! URLs as callers write them.

use flow::Failure;
use url::Url;

/// A URL as people type it. Without a scheme it is https, or http for this machine, where that is the custom.
pub fn parse_url(typed: &str) -> Result<Url, url::ParseError> {
    let typed = typed.trim();
    // Mail and Markdown put a URL in angle brackets.
    let typed = typed.strip_prefix('<').and_then(|inner| inner.strip_suffix('>')).unwrap_or(typed);
    // `host:8080` would parse as a scheme and a path.
    let after_colon = typed.split_once(':').and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
    let has_port = after_colon.is_some_and(|port| port.parse::<u16>().is_ok());
    match Url::parse(typed) {
        Ok(url) if !has_port => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) if !typed.starts_with(['/', '.']) => {
            let url = Url::parse(&format!("https://{typed}"))?;
            match url.host_str() {
                Some("localhost" | "127.0.0.1" | "[::1]") => Url::parse(&format!("http://{typed}")),
                Some(host) if host.contains(['.', ':']) && url.username().is_empty() => Ok(url),
                _ => Err(url::ParseError::RelativeUrlWithoutBase),
            }
        }
        other => other,
    }
}

/// The same, for an argument or setting of this name.
pub fn url_argument(name: &str, typed: &str) -> Result<Url, Failure> {
    parse_url(typed).map_err(|cause| Failure::invalid_argument(name, format_args!("is not a URL: {cause}")))
}
