//! Responses that are taken from Chromium as bytes, and not rendered.

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide::cdp::browser_protocol::fetch::{RequestId, TakeResponseBodyAsStreamParams};
use chromiumoxide::cdp::browser_protocol::io::ReadParams;
use reqwest::header::CONTENT_SECURITY_POLICY;

use super::devtools::DevTools;
use crate::access::NetError;
use crate::http::Response;

/// Such a page runs no script, ours included, so it is no more than its bytes.
pub(super) fn forbids_scripts(head: &Response) -> bool {
    let policies = head.headers.get_all(CONTENT_SECURITY_POLICY).iter().filter_map(|value| value.to_str().ok());
    let mut directives = policies.flat_map(|policy| policy.split([';', ','])).map(str::trim);
    head.is_success()
        && directives.any(|directive| directive.starts_with("sandbox") && !directive.contains("allow-scripts"))
}

/// Whether Chromium would download the response or wrap it in a viewer, when its own bytes are what is wanted.
pub(super) fn is_file(head: &Response) -> bool {
    let has = |name, word| head.header(name).map(|value| value.to_lowercase().contains(word));
    head.status == 200
        && (has("content-type", "html") == Some(false) || has("content-disposition", "attachment") == Some(true))
}

pub(super) async fn read_file(
    page: DevTools,
    request: RequestId,
    head: Response,
    limit: usize,
) -> Result<Response, NetError> {
    let stream = page.call(TakeResponseBodyAsStreamParams::new(request)).await?.stream;
    let mut body = Vec::new();
    loop {
        let chunk = page.call(ReadParams { size: Some(1 << 20), ..ReadParams::new(stream.clone()) }).await?;
        match chunk.base64_encoded {
            Some(true) => BASE64_STANDARD.decode_vec(chunk.data, &mut body).map_err(NetError::render)?,
            _ => body.extend(chunk.data.bytes()),
        }
        if body.len() > limit {
            return Err(NetError::TooLarge(limit));
        } else if chunk.eof {
            return Ok(Response { body: body.into(), ..head });
        }
    }
}
