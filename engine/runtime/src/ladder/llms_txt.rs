//! The llms.txt that stands for a page: that of its folder, of a folder above it, or of the site.

use std::time::Instant;

use flow::Call;
use formats::Format;
use url::Url;

use super::{attempt::Attempt, route::Route};

/// Deep enough for `/en/stable/docs/`. Each folder costs a request.
const MAX_FOLDERS: usize = 3;

pub async fn nearest(route: &Route, call: &Call) -> Option<Attempt> {
    // The page itself may still be needed.
    let deadline = Instant::now() + route.time_left() / 4;
    for path in candidates(&route.request.url) {
        let request = net::Request { deadline, ..route.request.on_same_site(&path) };
        if let Ok(mut attempt) = route.over_http(request, call).await
            && is_llms_txt(&attempt)
        {
            attempt.notes.set("llmsTxt", true);
            attempt.steps.insert("prefer_llms_txt".into(), true.into());
            return Some(attempt);
        }
    }
    None
}

/// Nearest first. A last segment without a dot may be a folder, as in `/docs`.
fn candidates(url: &Url) -> Vec<String> {
    let mut folders: Vec<_> = url.path().split('/').collect();
    folders.pop_if(|last| last.contains('.'));
    folders.retain(|folder| !folder.is_empty());
    let path_at = |depth: usize| format!("/{}", [&folders[..depth], &["llms.txt"]].concat().join("/"));
    (0..=folders.len().min(MAX_FOLDERS)).rev().map(path_at).collect()
}

/// Many sites answer every path with a page of HTML.
fn is_llms_txt(attempt: &Attempt) -> bool {
    let starts_like_text = attempt.body.bytes.trim_ascii_start().first().is_some_and(|&first| first != b'<');
    attempt.status == 200 && starts_like_text && matches!(attempt.format(), Some(Format::Markdown | Format::Text))
}
