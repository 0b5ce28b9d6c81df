//! HTML that another format carries.

use doc::Block;
use html::{dom::Dom, extract::Selection};
use url::Url;

/// All that is visible in it. The blocks have no element that a caller could select.
pub fn blocks(markup: &str, base: &Url) -> Vec<Block> {
    let dom = Dom::parse(markup);
    let mut blocks = html::render(&dom, &Selection::within(&dom, &[dom.body()], &[]), base);
    for block in &mut blocks {
        block.element = None;
    }
    blocks
}
