//! Any HTML gives Markdown that holds no raw HTML and can be fitted to a cap.
#![no_main]

use doc::{markdown_of, tokens};
use fit::{Request, Selection, fit};
use formats::Page;
use pulldown_cmark::{Event, Options, Parser};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(page) = Page::parse(bytes, Some("text/html"), &"https://example.com/a/".parse().unwrap()) else { return };
    let _ = (page.verdict(), page.links(), page.refresh_target());
    let blocks = page.content().blocks;
    let markdown = markdown_of(&blocks);
    let dialect =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH;
    for event in Parser::new_ext(&markdown, dialect) {
        if let Event::Html(html) | Event::InlineHtml(html) = event {
            assert_eq!(&*html, "<br>", "in {markdown:?}");
        }
    }
    let fitted = fit(&Selection::new(blocks), &Request { cap: Some(128), ..Request::default() }).unwrap();
    assert_eq!(tokens::count(&markdown_of(&fitted.blocks)), fitted.compile.tokens);
    assert!(fitted.compile.tokens <= 128);
});
