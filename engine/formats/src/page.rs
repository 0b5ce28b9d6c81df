//! A response body of any format, parsed once, and everything that can be asked of it.

use std::sync::LazyLock;

use doc::{Block, Content, Link};
use html::{Html, Verdict, dom::NodeId};
use url::Url;

use crate::PageError;
use crate::body::Body;
use crate::readers::{self, Parsed};

#[derive(Debug)]
pub struct Page(Parsed);

impl Page {
    /// Reads a body of any supported format. Without a `content_type`, the address and the first bytes tell which.
    pub fn parse(body: &[u8], content_type: Option<&str>, url: &Url) -> Result<Self, PageError> {
        readers::parse(&Body::new(body, content_type, url)).map(Self)
    }

    pub fn html(&self) -> Option<&Html> {
        match &self.0 {
            Parsed::Html(html) => Some(html),
            _ => None,
        }
    }

    pub fn verdict(&self) -> Verdict {
        match &self.0 {
            Parsed::Html(html) => html.verdict(),
            Parsed::Whole(content) if content.blocks.is_empty() => Verdict::Thin,
            _ => Verdict::Usable,
        }
    }

    /// The main content, rendered anew unless it was kept.
    pub fn content(&self) -> Content {
        match &self.0 {
            Parsed::Html(html) => html.content(),
            _ => self.keep_content().clone(),
        }
    }

    /// The main content, held for a page that will be asked for it again.
    pub fn keep_content(&self) -> &Content {
        static NOTHING: LazyLock<Content> = LazyLock::new(Content::default);
        match &self.0 {
            Parsed::Html(html) => html.keep_content(),
            Parsed::Whole(content) => content,
            Parsed::Unread => &NOTHING,
        }
    }

    /// Where an immediate meta refresh leads, if that is to another page.
    pub fn refresh_target(&self) -> Option<Url> {
        self.html()?.refresh_target()
    }

    /// Every link of the page, navigation included, in page order.
    pub fn links(&self) -> Vec<Link> {
        match &self.0 {
            Parsed::Html(html) => html.links(),
            _ => self.keep_content().blocks.iter().flat_map(Block::links).collect(),
        }
    }

    /// A selector that finds exactly the element that a block came from.
    pub fn selector_of(&self, element: u32) -> Option<String> {
        Some(self.html()?.selector_of(NodeId(element)))
    }
}

impl From<Content> for Page {
    fn from(content: Content) -> Self {
        Self(Parsed::Whole(content.into()))
    }
}
