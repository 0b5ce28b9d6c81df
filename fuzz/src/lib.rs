//! What has to hold for any page, whatever its format.

use doc::{Block, DIALECT, markdown_of, tokens};
use fit::{Request, Selection, fit};
use pulldown_cmark::{Event, Parser};
use url::Url;

const CAP: usize = 128;

pub fn url_of(file_name: &str) -> Url {
    format!("https://example.com/a/{file_name}").parse().unwrap()
}

/// Their Markdown holds no raw HTML, and can be fitted to a cap.
pub fn check_blocks(blocks: Vec<Block>) {
    let markdown = markdown_of(&blocks);
    for event in Parser::new_ext(&markdown, DIALECT) {
        if let Event::Html(html) | Event::InlineHtml(html) = event {
            assert_eq!(&*html, "<br>", "in {markdown:?}");
        }
    }
    let fitted = fit(&Selection::new(blocks), &Request { cap: Some(CAP), ..Request::default() }).unwrap();
    assert_eq!(tokens::count(&markdown_of(&fitted.blocks)), fitted.compile.tokens);
    assert!(fitted.compile.tokens <= CAP);
}
