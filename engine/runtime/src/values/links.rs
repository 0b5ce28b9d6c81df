//! The links that a page, a sitemap or a search gives.

use doc::{Block, Feed, text::shortened};
use fit::rank::{self, Relevance};
use flow::{Object, object};
use indexmap::{IndexMap, map::Entry};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Document, Origin, Rows, records::words_of};

const MAX_URL_BYTES: usize = 2048;
const MAX_TITLE_CHARS: usize = 150;
const MAX_SNIPPET_CHARS: usize = 400;
/// What a reader has no use for.
const ASSET_EXTENSIONS: &str = "7z apk avi avif bmp css deb dmg eot exe gif gz ico iso jpeg jpg mov mp3 mp4 msi ogg \
    png rar rpm svg tar tgz ttf wav webm webp woff woff2 xz zip";
const MAX_EXTENSION_BYTES: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub url: Url,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
}

impl Link {
    /// Of an operator that has a use for a page that is only a menu: a `thin_extract` then carries the page's links.
    pub const OF_THIN_PAGE: &str = "links_of_thin_page";

    /// Those that a failure carries, with the address of their page.
    pub fn of_thin_page(failure_fields: &Object) -> Option<(Url, Vec<Self>)> {
        let reached = flow::field(failure_fields, "url.finalUrl")?.as_str()?.parse().ok()?;
        Some((reached, Vec::deserialize(failure_fields.get("links")?).ok()?))
    }

    /// `None` for what cannot be fetched. A section's fragment goes, since a link stands for a whole page.
    pub fn new(url: Url, title: &str, snippet: &str) -> Option<Self> {
        let url = net::page_address(&url);
        if !matches!(url.scheme(), "http" | "https") || url.as_str().len() > MAX_URL_BYTES {
            return None;
        }
        Some(Self { url, title: label(title, MAX_TITLE_CHARS), snippet: label(snippet, MAX_SNIPPET_CHARS) })
    }

    /// A repeated URL keeps its first place, and the first title that it has anywhere.
    pub fn distinct(links: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut distinct = IndexMap::<Url, Self>::new();
        for link in links {
            match distinct.entry(link.url.clone()) {
                Entry::Occupied(mut first) if first.get().title.is_none() => first.get_mut().title = link.title,
                Entry::Occupied(_) => {}
                Entry::Vacant(place) => _ = place.insert(link),
            }
        }
        distinct.into_values().collect()
    }

    /// The other pages that a page leads to: its feed's entries, the links in its blocks, and then `others`.
    pub fn of_page(origin: &Origin, feed: Option<&Feed>, blocks: &[Block], others: &[doc::Link]) -> Vec<Self> {
        let entries = feed.iter().flat_map(|feed| &feed.items);
        let entries = entries.filter_map(|item| Self::new(item.link.parse().ok()?, &item.title, ""));
        let written = blocks.iter().flat_map(Block::links).chain(others.iter().cloned());
        let links = entries.chain(written.filter_map(|link| Self::new(link.url, &link.text, "")));
        let own = [&origin.url, &origin.final_url].map(net::page_address);
        Self::distinct(links.filter(|link| !own.contains(&link.url) && !is_asset(link.url.path())))
    }

    /// How well each link's title, snippet and path match a query.
    pub fn relevance(links: &[Self], query: &str) -> Vec<Relevance> {
        // A crawl without a focus comes here with every link of every page.
        if query.is_empty() {
            return vec![Relevance::default(); links.len()];
        }
        rank::texts(query, &links.iter().map(Self::words).collect::<Vec<_>>())
    }

    /// Its title, its snippet and the words of its path.
    pub fn words(&self) -> String {
        words_of(&object(self)).into_owned()
    }

    /// `site` is the URL that was asked for, and where its redirects ended.
    pub fn rows(links: Vec<Self>, site: [&Url; 2], budget: Option<usize>) -> Rows {
        let row = |link: Self| {
            let is_on_site = site.iter().any(|home| is_on_site(&link.url, home));
            let mut row = object(link);
            row.insert(Rows::SAME_SITE.into(), is_on_site.into());
            row
        };
        Rows::new("links", links.into_iter().map(row), budget)
    }
}

impl Document {
    /// Those in its blocks first. The operator that asks has to declare its need of [`super::Extras::LINKS`].
    pub fn all_links(&self) -> Vec<Link> {
        Link::of_page(self.origin(), self.feed(), self.blocks(), &self.extras().links)
    }
}

fn label(text: &str, max_chars: usize) -> Option<String> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    (!text.is_empty()).then(|| shortened(&text, max_chars))
}

fn is_asset(path: &str) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else { return false };
    extension.len() <= MAX_EXTENSION_BYTES
        && ASSET_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}

/// With or without `www.`, and on its subdomains.
fn is_on_site(url: &Url, home: &Url) -> bool {
    let site = home.host_str().unwrap_or_default().trim_start_matches("www.");
    let subdomain = url.host_str().and_then(|host| host.strip_suffix(site));
    url.port() == home.port() && subdomain.is_some_and(|name| name.is_empty() || name.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_extension_is_an_asset() {
        for extension in ASSET_EXTENSIONS.split(' ') {
            assert!(is_asset(&format!("/files/a.{extension}")), "{extension}");
        }
        assert!(!is_asset("/files/a.html"));
    }
}
