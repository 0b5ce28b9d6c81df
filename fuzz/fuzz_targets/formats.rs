//! Any CSV, JSON, notebook, XHTML or page of a PDF gives Markdown that holds no raw HTML. The first byte says which.
#![no_main]

use doc::{DIALECT, markdown_of};
use formats::{Format, Page};
use pulldown_cmark::{Event, Parser};

const TYPES: [&str; 4] = ["text/csv", "application/json", "application/x-ipynb+json", "application/xhtml+xml"];

/// Around a page's drawing commands, so that the input reaches our layout and not only the PDF parser.
const PDF: [&str; 2] = [
    "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
     3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<<\
     /P<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/C<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>endobj\n",
    "\nendstream endobj\ntrailer<</Root 1 0 R>>",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&kind, body)) = bytes.split_first() else { return };
    let content = match TYPES.get(usize::from(kind) % (TYPES.len() + 1)) {
        Some(content_type) => {
            Page::parse(body, Some(content_type), &"https://example.com/a/".parse().unwrap()).map(|page| page.content())
        }
        None => {
            let head = format!("{}4 0 obj<</Length {}>>stream\n", PDF[0], body.len());
            Format::read_in_child(Format::Pdf.name(), [head.as_bytes(), body, PDF[1].as_bytes()].concat())
        }
    };
    let Ok(content) = content else { return };
    let markdown = markdown_of(&content.blocks);
    for event in Parser::new_ext(&markdown, DIALECT) {
        if let Event::Html(html) | Event::InlineHtml(html) = event {
            assert_eq!(&*html, "<br>", "in {markdown:?}");
        }
    }
});
