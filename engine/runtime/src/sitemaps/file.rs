//! One sitemap file, as sitemaps.org describes it: XML, an index, a feed or a URL on each line, gzipped or not.

use std::io::Read;

use formats::Page;
use quick_xml::{Reader, escape::resolve_xml_entity, events::Event};
use url::Url;

/// The protocol's limit, before compression.
pub const MAX_SITEMAP_BYTES: usize = 50 << 20;

#[derive(Default)]
pub struct SitemapFile {
    pub sitemaps: Vec<Url>,
    pub pages: Vec<ListedPage>,
    /// The file breaks off, and only what came before that is here.
    pub is_damaged: bool,
}

pub struct ListedPage {
    pub url: Url,
    /// Only a feed has titles.
    pub title: String,
    /// Its `lastmod`, as it is written.
    pub modified: Option<String>,
}

#[derive(Debug)]
pub struct TooLarge;

pub fn is_gzip(body: &[u8]) -> bool {
    body.starts_with(&[0x1f, 0x8b])
}

impl SitemapFile {
    /// `url` is where the file is, and `max_bytes` the most that an archive may unpack to.
    pub fn parse(body: &[u8], url: &Url, max_bytes: usize) -> Result<Self, TooLarge> {
        if !is_gzip(body) {
            return Ok(Self::of_text(body, url));
        }
        let mut unpacked = Vec::new();
        match flate2::read::MultiGzDecoder::new(body).take(max_bytes as u64 + 1).read_to_end(&mut unpacked) {
            Ok(length) if length > max_bytes => Err(TooLarge),
            Ok(_) => Ok(Self::of_text(&unpacked, url)),
            Err(_) => {
                // A URL that is cut short would name another page.
                let whole = unpacked.iter().rposition(|byte| b"\n>".contains(byte)).map_or(0, |last| last + 1);
                Ok(Self { is_damaged: true, ..Self::of_text(&unpacked[..whole], url) })
            }
        }
    }

    fn of_text(body: &[u8], url: &Url) -> Self {
        let (text, ..) = encoding_rs::UTF_8.decode(body);
        let text = text.trim_start();
        let listed = |address: &str, title: &str| {
            Some(ListedPage { url: address.parse().ok()?, title: title.into(), modified: None })
        };
        if !text.starts_with('<') {
            return Self { pages: text.lines().filter_map(|line| listed(line, "")).collect(), ..Self::default() };
        }
        if let Some(file) = Self::of_xml(text, url) {
            return file;
        }
        let feed = Page::parse(body, None, url).ok().and_then(|page| page.content().feed).unwrap_or_default();
        Self {
            pages: feed.items.iter().filter_map(|item| listed(&item.link, &item.title)).collect(),
            ..Self::default()
        }
    }

    /// `None` if the root is not a sitemap's.
    fn of_xml(text: &str, url: &Url) -> Option<Self> {
        let mut reader = Reader::from_str(text);
        // Many sitemaps have a bare `&` in their URLs.
        reader.config_mut().allow_dangling_amp = true;
        let mut file = Self::default();
        let mut path: Vec<Element> = Vec::new();
        let mut location = String::new();
        let mut has_root = false;
        let mut modified = None;
        let mut finished_pages = 0;
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag)) => {
                    let element = Element::named(tag.local_name().as_ref());
                    if !has_root && element != Element::Root {
                        return None;
                    }
                    has_root = true;
                    path.push(element);
                    location.clear();
                }
                Ok(Event::Text(part)) => location.push_str(&part),
                Ok(Event::CData(part)) => location.push_str(&part),
                Ok(Event::GeneralRef(name)) => match (name.resolve_char_ref(), resolve_xml_entity(&name)) {
                    (Ok(Some(character)), _) => location.push(character),
                    (_, Some(character)) => location.push_str(character),
                    _ => location.extend(["&", &name, ";"]),
                },
                Ok(Event::End(_)) => {
                    file.add(&path, location.trim(), url);
                    match path.pop() {
                        Some(Element::Modified) => modified = Some(location.trim().to_owned()),
                        Some(Element::Page) => {
                            if let Some(page) = file.pages.get_mut(finished_pages) {
                                page.modified = modified;
                            }
                            modified = None;
                            finished_pages = file.pages.len();
                        }
                        _ => {}
                    }
                }
                Ok(Event::Eof) | Err(_) => break,
                Ok(_) => {}
            }
        }
        file.is_damaged = !path.is_empty();
        has_root.then_some(file)
    }

    /// The `loc` of an image or a video lies deeper than a page's, and so is left out.
    fn add(&mut self, path: &[Element], location: &str, base: &Url) {
        let [.., entry, Element::Location] = path else { return };
        match (entry, base.join(location)) {
            _ if location.is_empty() => {}
            (Element::Page, Ok(url)) => self.pages.push(ListedPage { url, title: String::new(), modified: None }),
            (Element::Sitemap, Ok(url)) => self.sitemaps.push(url),
            _ => {}
        }
    }
}

#[derive(PartialEq)]
enum Element {
    Root,
    Page,
    Sitemap,
    Location,
    Modified,
    Other,
}

impl Element {
    fn named(name: &str) -> Self {
        match name.to_ascii_lowercase().as_str() {
            "urlset" | "sitemapindex" => Self::Root,
            "url" => Self::Page,
            "sitemap" => Self::Sitemap,
            "loc" => Self::Location,
            "lastmod" => Self::Modified,
            _ => Self::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use flate2::{Compression, read::GzEncoder};

    use super::*;

    #[test]
    fn an_archive_that_breaks_off_gives_its_whole_urls_and_no_others() {
        let urls: Vec<Url> = (100..120).map(|page| format!("https://example.com/{page}").parse().unwrap()).collect();
        let lines: String = urls.iter().map(|url| format!("{url}\n")).collect();
        let entries: String = urls.iter().map(|url| format!("<url><loc>{url}</loc></url>")).collect();
        for text in [lines, format!("<urlset>{entries}</urlset>")] {
            let mut archive = Vec::new();
            GzEncoder::new(text.as_bytes(), Compression::none()).read_to_end(&mut archive).unwrap();
            let mut found = Vec::new();
            for length in 2..archive.len() {
                let file = SitemapFile::parse(&archive[..length], &urls[0], MAX_SITEMAP_BYTES).unwrap();
                found = file.pages.into_iter().map(|page| page.url).collect();
                assert!(file.is_damaged && urls.starts_with(&found), "cut at {length}: {found:?}");
            }
            assert_eq!(found, urls);
        }
    }
}
