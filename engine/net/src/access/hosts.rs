//! Host names as people list them: `example.com`, `*.example.com`, `localhost:3000`.

use std::fmt;
use std::str::FromStr;

use url::{Host, Url};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPattern {
    pub(crate) host: String,
    pub(crate) subdomains: bool,
    pub(crate) port: Option<u16>,
}

impl HostPattern {
    pub fn with_subdomains(self) -> Self {
        Self { subdomains: true, ..self }
    }

    pub fn matches(&self, url: &Url) -> bool {
        url.host_str().is_some_and(|host| self.covers(host))
            && self.port.is_none_or(|port| url.port_or_known_default() == Some(port))
    }

    pub(crate) fn covers(&self, host: &str) -> bool {
        let prefix = host.trim_end_matches('.').strip_suffix(&self.host);
        prefix.is_some_and(|prefix| prefix.is_empty() || (self.subdomains && prefix.ends_with('.')))
    }

    /// The hosts that both patterns name.
    pub(crate) fn intersect(&self, other: &Self) -> Option<Self> {
        let narrower = if self.covers(&other.host) {
            other
        } else if other.covers(&self.host) {
            self
        } else {
            return None;
        };
        let subdomains = self.subdomains && other.subdomains;
        Some(Self { host: narrower.host.clone(), subdomains, port: self.port.or(other.port) })
    }
}

impl FromStr for HostPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let parent = text.strip_prefix("*.").or_else(|| text.strip_prefix('.'));
        let name = parent.unwrap_or(text);
        let with_port = name.rsplit_once(':').and_then(|(name, port)| Some((name, Some(port.parse().ok()?))));
        let (name, port) = with_port.unwrap_or((name, None));
        match Host::parse(name.trim_end_matches('.')) {
            Ok(host) if !name.contains('*') => {
                let subdomains = parent.is_some() && matches!(host, Host::Domain(_));
                Ok(Self { host: host.to_string(), subdomains, port })
            }
            _ => Err("expected a host such as example.com or *.example.com".into()),
        }
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.subdomains { "*." } else { "" }, self.host)?;
        if let Some(port) = self.port {
            write!(f, ":{port}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_names_its_host_and_no_lookalike() {
        for (pattern, host, expected) in [
            ("Example.COM", "example.com:8080", true),
            ("example.com", "www.example.com", false),
            ("*.example.com", "example.com", true),
            (".example.com", "a.b.example.com.", true),
            ("*.example.com", "badexample.com", false),
            ("*.example.com", "example.com.test", false),
            ("example.com:443", "example.com", true),
            ("example.com:443", "example.com:8443", false),
            ("[::1]", "[::1]:8", true),
            ("bücher.example", "xn--bcher-kva.example", true),
        ] {
            let url = format!("https://{host}/").parse().unwrap();
            assert_eq!(pattern.parse::<HostPattern>().unwrap().matches(&url), expected, "{pattern} {host}");
        }
        assert!(["*", "", "https://example.com/"].iter().all(|text| text.parse::<HostPattern>().is_err()));
    }
}
