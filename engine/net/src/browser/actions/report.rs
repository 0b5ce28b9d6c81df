//! What became of a visit's actions.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::access::Endpoint;

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The index of the action that failed, and why. None after it was tried.
    pub failure: Option<(usize, Miss)>,
    pub dismissed_alert: bool,
    /// The page still grew when a `scroll` reached its limit.
    pub scroll_was_cut: bool,
}

/// Why an action failed.
#[derive(Clone, Debug, Deserialize)]
pub struct Miss {
    pub reason: Reason,
    /// The first few labels, or options, that the action could have named.
    #[serde(default)]
    pub targets: Vec<String>,
    /// How many of those there are.
    #[serde(default)]
    pub count: usize,
    /// Of a pop-up or a download.
    #[serde(skip)]
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    #[error("nothing that is shown has that label")]
    NoTarget,
    #[error("several things have that label")]
    Ambiguous,
    #[error("that is not a CSS selector")]
    BadSelector,
    #[error("the field has no such option")]
    NoOption,
    #[error("its target is disabled")]
    Disabled,
    #[error("something else lies over its target")]
    Covered,
    #[error("the text did not appear")]
    TextNotSeen,
    #[error("the page asked to confirm or enter something in a dialog, which was dismissed")]
    Dialog,
    #[error("the page opened another window, which is not read")]
    Popup,
    #[error("the page started a download, which is not saved")]
    Download,
    #[error("what is open is not a web page")]
    NotAPage,
}

impl Miss {
    /// With the address that was to be opened, if it is one that can be read.
    pub(crate) fn opening(reason: Reason, url: &str) -> Self {
        let url = Url::parse(url).ok().filter(|url| Endpoint::of(url).is_ok() && url.password().is_none());
        Self { url: url.map(String::from), ..reason.into() }
    }
}

impl From<Reason> for Miss {
    fn from(reason: Reason) -> Self {
        Self { reason, targets: Vec::new(), count: 0, url: None }
    }
}
