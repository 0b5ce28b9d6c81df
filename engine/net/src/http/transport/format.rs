//! What a recording adds to plain WARC.

use serde::{Deserialize, Serialize};
use url::Url;

use super::{Exchange, Rung};
use crate::access::{NetError, RecordedFailure};

/// A record of another version is not replayed.
pub(super) const VERSION: &str = "1";
pub(super) const VERSION_FIELD: &str = "Occamflow-Version";
pub(super) const RUNG_FIELD: &str = "Occamflow-Rung";
/// The URL that was asked for, before any redirect.
pub(super) const REQUESTED_FIELD: &str = "Occamflow-Requested-URI";
/// Whatever else in the request can change the answer.
pub(super) const VARIANT_FIELD: &str = "Occamflow-Variant";
/// Present if a secret was masked in the page.
pub(super) const REDACTED_FIELD: &str = "Occamflow-Redacted";

/// An exchange as a recording names it, without secrets.
pub(super) struct Name {
    pub rung: &'static str,
    pub requested: Url,
    pub variant: String,
    pub url: Url,
}

impl Rung {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Browser => "browser",
            Self::Provider => "provider",
        }
    }
}

impl Exchange<'_> {
    pub(super) fn name(self) -> Name {
        let Self { rung, request, url } = self;
        let shown = |url: &Url| {
            let mut url = request.without_secrets(url);
            // Only a page's scripts see the fragment.
            if rung == Rung::Http {
                url.set_fragment(None);
            }
            url
        };
        let variant = if rung == Rung::Http { request.accept.header() } else { "" };
        Name { rung: rung.name(), requested: shown(&request.url), variant: variant.into(), url: shown(url) }
    }
}

/// The block of a `metadata` record that stands for a failure.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StoredFailure {
    pub code: String,
    pub message: String,
    pub retryable: bool,
    pub browser_may_pass: bool,
}

impl From<&NetError> for StoredFailure {
    fn from(error: &NetError) -> Self {
        Self {
            code: error.code().to_string(),
            message: error.to_string(),
            retryable: error.is_retryable(),
            browser_may_pass: error.browser_may_pass(),
        }
    }
}

impl From<StoredFailure> for NetError {
    fn from(StoredFailure { code, message, retryable, browser_may_pass }: StoredFailure) -> Self {
        let code = code.parse().unwrap_or(codes::Code::NetworkError);
        Self::Recorded(RecordedFailure { code, message, is_retryable: retryable, browser_may_pass })
    }
}
