//! The user name and password of a URL, kept apart from it so that nothing repeats them.

use std::fmt;

use archive::remove_credentials;
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::header::HeaderValue;
use url::{Origin, Url};

use super::secret_values::of_authorization;

#[derive(Clone)]
pub struct Login {
    origin: Origin,
    /// The value of an `Authorization` header (RFC 7617).
    basic: String,
}

impl Login {
    pub(crate) fn take_from(url: &mut Url) -> Option<Self> {
        if url.username().is_empty() && url.password().is_none() {
            return None;
        }
        let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let pair: Vec<u8> = percent_decode_str(&pair).collect();
        remove_credentials(url);
        Some(Self { origin: url.origin(), basic: format!("Basic {}", BASE64_STANDARD.encode(pair)) })
    }

    pub(crate) fn authorization_for(&self, url: &Url) -> Option<HeaderValue> {
        if url.origin() != self.origin {
            return None;
        }
        let mut header = HeaderValue::try_from(&self.basic).ok()?;
        header.set_sensitive(true);
        Some(header)
    }

    pub(crate) fn secrets(&self) -> Vec<String> {
        of_authorization(&self.basic)
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Login")
    }
}
