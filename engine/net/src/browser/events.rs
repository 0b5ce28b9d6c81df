//! The DevTools events that a visit follows, with only the fields that it needs, so that they parse in any version.

use std::collections::BTreeMap;

use chromiumoxide::cdp::browser_protocol::fetch::{HeaderEntry, RequestId};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::wire::RawEvent;

#[derive(Deserialize)]
#[serde(rename_all_fields = "camelCase")]
pub(super) enum Event {
    #[serde(rename = "Fetch.requestPaused")]
    Paused(Paused),
    #[serde(rename = "Fetch.authRequired")]
    AuthRequired { request_id: RequestId, auth_challenge: Challenge },
    #[serde(rename = "Network.requestWillBeSent")]
    Sent {
        request_id: String,
        loader_id: String,
        frame_id: String,
        r#type: String,
        #[serde(rename = "documentURL")]
        document_url: String,
    },
    #[serde(rename = "Network.dataReceived")]
    Received { request_id: String, data_length: usize },
    #[serde(rename = "Network.loadingFinished", alias = "Network.loadingFailed")]
    Ended { request_id: String, error_text: Option<String> },
    #[serde(rename = "Page.frameNavigated")]
    Navigated { frame: Frame },
    #[serde(rename = "Page.navigatedWithinDocument")]
    Moved { frame_id: String, url: Url },
    #[serde(rename = "Page.javascriptDialogOpening")]
    Dialog { r#type: String },
    #[serde(rename = "Page.windowOpen")]
    Popup { url: String },
    #[serde(rename = "Page.downloadWillBegin")]
    Download { url: String },
    #[serde(rename = "Inspector.targetCrashed", alias = "Inspector.detached")]
    Crashed {},
}

impl Event {
    pub fn parse(raw: RawEvent) -> Option<Self> {
        let mut tagged = json!({});
        tagged[raw.method] = raw.params;
        serde_json::from_value(tagged).ok()
    }
}

#[derive(Deserialize)]
pub(super) struct Challenge {
    /// `Server` or `Proxy`.
    pub source: Option<String>,
    pub realm: String,
}

/// A request that waits for our word, before it is sent or once its response has begun.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Paused {
    pub request_id: RequestId,
    pub network_id: Option<String>,
    pub frame_id: String,
    pub resource_type: String,
    pub request: PausedRequest,
    pub response_error_reason: Option<String>,
    pub response_status_code: Option<u16>,
    #[serde(default)]
    pub response_headers: Vec<HeaderEntry>,
}

impl Paused {
    pub fn is_decoration(&self) -> bool {
        match self.resource_type.as_str() {
            "Image" | "Font" | "Media" => true,
            // Chromium's own request for the page's icon.
            "Other" => self.request.headers.get("Accept").is_some_and(|types| types.starts_with("image/")),
            _ => false,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct PausedRequest {
    pub url: String,
    pub headers: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Frame {
    pub id: String,
    pub url: Url,
    pub url_fragment: Option<String>,
}
