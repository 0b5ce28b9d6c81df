//! Tells the format of a body and reads it into blocks. Pure functions.

mod charset;
mod error;
mod feed;
mod format;
mod markdown;
mod page;
#[cfg(feature = "pdf")]
pub mod pdf;
#[cfg(test)]
mod tests;
mod text;

use memchr::memmem;
use url::Url;

pub(crate) use self::charset::decode;
pub use self::error::PageError;
pub use self::format::Format;
pub(crate) use self::markdown::markdown;
pub use self::page::Page;
pub(crate) use self::text::{plain_text, source};
use doc::{Block, Content};
use html::dom::Dom;
use html::extract::Selection;

/// Each element or line costs a few hundred bytes on its way to a block, however short it is.
const MAX_PARTS: usize = 1_000_000;

/// Refuses text with too many lines, or markup with too many elements, before it is parsed.
pub(crate) fn check_size(text: &str, format: Format) -> Result<(), PageError> {
    let bytes = text.as_bytes();
    let tags =
        |open: &str| memmem::find_iter(bytes, open).filter(|at| bytes.get(at + open.len()) != Some(&b'/')).count();
    let parts = match format {
        _ if bytes.len() <= MAX_PARTS => 0,
        Format::Html | Format::Json => tags("<"),
        Format::Xml => tags("<") + tags("&lt;"),
        Format::Markdown | Format::Text => text.lines().count(),
        Format::Source(_) | Format::Pdf => 0,
    };
    if parts > MAX_PARTS { Err(PageError::TooManyParts(MAX_PARTS)) } else { Ok(()) }
}

pub(crate) fn json(text: &str, url: &Url) -> Content {
    let feed = text.contains("jsonfeed.org").then(|| feed::read(text, url)).flatten();
    feed.unwrap_or_else(|| source(&text::json_lines(text), "json"))
}

pub(crate) fn xml(text: &str, url: &Url) -> Content {
    feed::read(text, url).unwrap_or_else(|| source(text, "xml"))
}

/// The blocks of HTML that another format carries. They have no element that a caller could select.
fn fragment(markup: &str, base: &Url) -> Vec<Block> {
    let dom = Dom::parse(markup);
    let mut blocks = html::render(&dom, &Selection::within(&dom, &[dom.body()], &[]), base);
    blocks.iter_mut().for_each(|block| block.element = None);
    blocks
}
