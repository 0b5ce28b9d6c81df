//! Any HTML gives sound Markdown, and says what it holds back.
#![no_main]

use formats::Page;
use occamflow_fuzz::{check_blocks, url_of};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(page) = Page::parse(bytes, Some("text/html"), &url_of("")) else { return };
    let _ = (page.verdict(), page.links(), page.refresh_target());
    if let Some(html) = page.html() {
        let _ = (html.held_back(), html.more(), html.consent_refusal(), html.next_page());
    }
    check_blocks(page.content().blocks);
});
