//! `sitemap`: the pages that a site lists for machines, as sitemaps.org describes.

use std::{
    collections::{HashSet, VecDeque},
    io::Read,
    sync::Arc,
};

use bytes::Bytes;
use flow::{Call, Failure, Object, Operator, Reads, Work, on_cpu};
use formats::Page;
use futures_util::{StreamExt, stream::FuturesOrdered};
use html::dom::Dom;
use net::{NetError, Request};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::links::{Link, Links, Source};
use crate::{
    context::CallContext,
    read::{Route, net_failure},
};

const MOST_FILES: usize = 50;
const MOST_LINKS: usize = 100_000;
const FILES_AT_ONCE: usize = 4;

pub struct Sitemap;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Any page of the site, or a sitemap.
    url: String,
    /// `robots` reads only the sitemaps that robots.txt names; `sitemap` also looks in the usual places.
    #[serde(default)]
    source: Place,
    /// The saved session to read with.
    session_profile: Option<String>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Place {
    #[default]
    Sitemap,
    Robots,
}

impl Operator for Sitemap {
    const NAME: &'static str = "sitemap";
    const ABOUT: &'static str = "The pages in a site's sitemaps, through indexes and gzip, shortest paths first.";
    type Settings = Settings;
    type Input = ();
    type Output = Links;

    fn run((): (), settings: Settings, call: Arc<Call>) -> Work<Links> {
        Work::io(async move {
            let request = Route::new(settings.url, settings.session_profile, &call).await?.request;
            let mut walk = Walk {
                request: &request,
                call: &call,
                asked: HashSet::new(),
                found: None,
                trouble: None,
                partial: false,
            };
            walk.search(settings.source).await;
            let Walk { found, trouble, partial, .. } = walk;
            let not_found = || Failure::new("sitemap_not_found", "The site has no sitemap where one was looked for");
            let (home, mut pages) = found.ok_or_else(|| trouble.unwrap_or_else(not_found))?;
            on_cpu(move || {
                pages.sort_by_cached_key(|link| link.url.path().trim_end_matches('/').matches('/').count());
                Ok(Links { partial, ..Links::new(Source::Site([request.url, home]), pages) })
            })
            .await
        })
    }

    fn reads(settings: &Object, call: &Call) -> Reads {
        Route::reads(settings, call)
    }

    fn subject(settings: &Object) -> Option<Object> {
        Route::subject(settings)
    }
}

struct Walk<'a> {
    request: &'a Request,
    call: &'a Call,
    asked: HashSet<Url>,
    /// Where the first sitemap was, and the pages of all.
    found: Option<(Url, Vec<Link>)>,
    /// The first failure that says more than "not there".
    trouble: Option<Failure>,
    partial: bool,
}

impl Walk<'_> {
    /// Tries the likely places in turn, until one has pages.
    async fn search(&mut self, place: Place) {
        let url = &self.request.url;
        let guesses = |paths: &[&str]| {
            paths.iter().filter(|_| place == Place::Sitemap).flat_map(|path| url.join(path)).collect::<Vec<_>>()
        };
        let is_sitemap = [".xml", ".gz"].iter().any(|end| url.path().ends_with(end)) || url.path().contains("sitemap");
        // A site that lives in a folder of its host keeps its sitemap there.
        let in_folder = url.path().rfind('/') > Some(0);
        let near = if is_sitemap {
            guesses(&[""])
        } else if in_folder {
            guesses(&["sitemap.xml"])
        } else {
            Vec::new()
        };
        if self.read(near).await {
            return;
        }
        let declared = match self.call.services().net.robots(self.request).await {
            Ok(robots) => robots.sitemaps().to_vec(),
            Err(error) => {
                self.trouble.get_or_insert(net_failure(error));
                Vec::new()
            }
        };
        let usual = guesses(&["/sitemap.xml", "/sitemap_index.xml"]).into_iter().map(|url| vec![url]);
        for files in [declared].into_iter().chain(usual) {
            if self.read(files).await {
                return;
            }
        }
    }

    /// Reads these files and those that they name. Says whether there were pages.
    async fn read(&mut self, files: Vec<Url>) -> bool {
        let (mut waiting, mut reading) = (VecDeque::from(files), FuturesOrdered::new());
        self.partial = false;
        loop {
            let pages = self.found.as_ref().map_or(0, |(_, pages)| pages.len());
            let has_room = self.asked.len() < MOST_FILES && pages < MOST_LINKS && reading.len() < FILES_AT_ONCE;
            if has_room && let Some(url) = waiting.pop_front() {
                if self.asked.insert(url.clone()) {
                    reading.push_back(fetch(self.request.for_url(url), self.call));
                }
                continue;
            }
            match reading.next().await {
                Some(Ok(Some(File { url, sitemaps, pages }))) => {
                    waiting.extend(sitemaps);
                    if !pages.is_empty() {
                        self.found.get_or_insert((url, Vec::new())).1.extend(pages);
                    }
                }
                Some(missing) => {
                    self.partial = true;
                    self.trouble = self.trouble.take().or(missing.err());
                }
                None => break,
            }
        }
        self.partial |= !waiting.is_empty();
        self.found.is_some()
    }
}

struct File {
    url: Url,
    sitemaps: Vec<Url>,
    pages: Vec<Link>,
}

async fn fetch(request: Request, call: &Call) -> Result<Option<File>, Failure> {
    let net = &call.services().net;
    let (response, limit) = (net.fetch(&request).await.map_err(net_failure)?, net.config().max_response_bytes);
    if !response.is_success() {
        return Ok(None);
    }
    on_cpu(move || Ok(unpacked(response.body, limit)?.map(|body| parse(&body, response.url)))).await
}

/// `None` for a damaged archive.
fn unpacked(body: Bytes, limit: usize) -> Result<Option<Bytes>, Failure> {
    if !body.starts_with(&[0x1f, 0x8b]) {
        return Ok(Some(body));
    }
    let mut unpacked = Vec::new();
    match flate2::read::MultiGzDecoder::new(&body[..]).take(limit as u64 + 1).read_to_end(&mut unpacked) {
        Ok(length) if length > limit => Err(net_failure(NetError::TooLarge(limit))),
        outcome => Ok(outcome.ok().map(|_| unpacked.into())),
    }
}

/// A sitemap is XML, a feed, or a URL on each line.
fn parse(body: &[u8], url: Url) -> File {
    let text = String::from_utf8_lossy(body);
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let page = |address: &str, title: &str| Link::new(address.parse().ok()?, title, "");
    let (sitemaps, pages) = if !text.starts_with('<') {
        (Vec::new(), text.lines().filter_map(|line| page(line, "")).collect())
    } else if text.contains("<loc") {
        // The HTML parser forgives the bare `&` that many sitemaps have, but knows no CDATA.
        let dom = Dom::parse(&text.replace("<![CDATA[", "").replace("]]>", ""));
        let listed = |entry| {
            let locations = dom.elements("loc").filter(|&loc| dom.ancestors(loc).any(|outer| dom.tag(outer) == entry));
            locations.flat_map(|loc| url.join(&dom.text_content(loc))).collect::<Vec<_>>()
        };
        (listed("sitemap"), listed("url").into_iter().filter_map(|url| Link::new(url, "", "")).collect())
    } else {
        let feed = Page::parse(body, None, &url).ok().and_then(|page| page.content().feed).unwrap_or_default();
        (Vec::new(), feed.items.iter().filter_map(|item| page(&item.link, &item.title)).collect())
    };
    File { url, sitemaps, pages }
}
