//! Any text format gives sound Markdown. The input is a file name's extension, a line break, and the file.
#![no_main]

use formats::Page;
use occamflow_fuzz::{check_blocks, url_of};

const FORMATS: [(&str, &str); 7] = [
    ("csv", "text/csv"),
    ("ipynb", "application/x-ipynb+json"),
    ("json", "application/json"),
    ("mdx", "text/markdown"),
    ("txt", "text/plain"),
    ("xhtml", "application/xhtml+xml"),
    ("xml", "application/xml"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for (extension, content_type) in FORMATS {
        if let Some([b'\n', body @ ..]) = bytes.strip_prefix(extension.as_bytes())
            && let Ok(page) = Page::parse(body, Some(content_type), &url_of(&format!("page.{extension}")))
        {
            page.links();
            check_blocks(page.content().blocks);
        }
    }
});
