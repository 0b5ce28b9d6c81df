//! The last few pages that are likely to be asked for again, so that paging through one parses it once.
//!
//! A page is found by its very bytes, so this is never stale and shows nobody anything that they did not fetch.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use formats::Page;
use url::{Position, Url};

use crate::state::Recent;

const MAX_PAGES: usize = 8;
/// Of bodies and their Markdown.
const MAX_BYTES: usize = 16 << 20;

/// By URL, less its fragment.
static PARSED: LazyLock<Recent<String, (Body, Arc<Page>)>> = LazyLock::new(|| Recent::new(MAX_BYTES));

/// What a page is parsed from.
#[derive(Clone, PartialEq)]
pub struct Body {
    pub content_type: Option<String>,
    pub bytes: Bytes,
}

impl Body {
    /// The page that was kept for this very body.
    pub fn recall(&self, url: &Url) -> Option<Arc<Page>> {
        let entry = PARSED.get(&key(url)).filter(|entry| entry.0 == *self)?;
        tracing::debug!("the page is unchanged, and is not parsed again");
        Some(entry.1.clone())
    }

    pub fn keep(&self, url: &Url, page: &Arc<Page>, markdown_bytes: usize) {
        let weight = (self.bytes.len() + markdown_bytes).max(MAX_BYTES / MAX_PAGES);
        PARSED.insert(key(url), (self.clone(), page.clone()), weight);
    }
}

fn key(url: &Url) -> String {
    url[..Position::AfterQuery].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_page_is_parsed_again_only_when_it_has_changed() {
        let url: Url = "https://x.test/long".parse().unwrap();
        let body = |text: &'static str| Body { content_type: None, bytes: Bytes::from(text) };
        let page = Arc::new(Page::parse(b"<p>one", None, &url).unwrap());
        body("<p>one").keep(&url, &page, 3);
        assert!(Arc::ptr_eq(&page, &body("<p>one").recall(&url).unwrap()));
        assert!(body("<p>two").recall(&url).is_none());
        assert!(Body { content_type: Some("text/plain".into()), ..body("<p>one") }.recall(&url).is_none());
    }
}
