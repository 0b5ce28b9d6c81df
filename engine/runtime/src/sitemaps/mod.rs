//! The pages that a site lists for machines, as sitemaps.org describes.

mod file;

use std::collections::{HashMap, HashSet, VecDeque};

use flow::{Call, Code, Failure, on_cpu};
use futures_util::{StreamExt, stream::FuturesOrdered};
use net::{NetError, Request};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use self::file::{MAX_SITEMAP_BYTES, SitemapFile, TooLarge, is_gzip};
use crate::{
    call::CallContext,
    ladder::reserve,
    reply::{net_failure, with_status},
    values::Link,
};

const MAX_FILES: usize = 50;
const MAX_LINKS: usize = 100_000;
const MAX_FILES_AT_ONCE: usize = 4;
/// For the memory that reading a file will take: its text, and the URLs in it.
const COST_PER_BYTE: usize = 3;
const USUAL_GZIP_RATIO: usize = 30;

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lookup {
    #[default]
    Sitemap,
    Robots,
}

/// What a site's sitemaps list.
pub struct Listing {
    /// Where the first sitemap was.
    pub home: Url,
    pub pages: Vec<Link>,
    /// The `lastmod` of the pages that have one.
    pub modified: HashMap<Url, String>,
    /// Some sitemap could not be read, so pages may be missing.
    pub is_partial: bool,
}

/// `request` is for any page of the site, or for a sitemap.
pub async fn list(request: &Request, lookup: Lookup, call: &Call) -> Result<Listing, Failure> {
    let mut walk = Walk {
        request,
        call,
        asked: HashSet::new(),
        found: None,
        modified: HashMap::new(),
        trouble: None,
        partial: false,
    };
    walk.search(lookup).await;
    let is_partial = walk.partial || walk.trouble.is_some();
    let not_found = || Failure::new(Code::SitemapNotFound, "The site has no sitemap where one was looked for");
    let (home, pages) = walk.found.ok_or_else(|| walk.trouble.unwrap_or_else(not_found))?;
    Ok(Listing { home, pages, modified: walk.modified, is_partial })
}

struct Walk<'a> {
    request: &'a Request,
    call: &'a Call,
    asked: HashSet<Url>,
    /// Where the first sitemap was, and the pages of all.
    found: Option<(Url, Vec<Link>)>,
    modified: HashMap<Url, String>,
    /// The first failure that says more than "not there".
    trouble: Option<Failure>,
    partial: bool,
}

impl Walk<'_> {
    /// Tries the likely places in turn, until one has pages.
    async fn search(&mut self, lookup: Lookup) {
        let url = &self.request.url;
        let guesses = |paths: &[&str]| match lookup {
            Lookup::Sitemap => paths.iter().flat_map(|path| url.join(path)).collect(),
            Lookup::Robots => Vec::new(),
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
            Ok(robots) if robots.is_unreachable() => {
                let message = "The server failed to serve robots.txt, which may name sitemaps";
                self.trouble.get_or_insert(Failure::new(Code::NetworkError, message).retryable());
                Vec::new()
            }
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
        let mut waiting = VecDeque::from(files);
        let mut reading = FuturesOrdered::new();
        self.partial = false;
        loop {
            let pages = self.found.as_ref().map_or(0, |(_, pages)| pages.len());
            let has_room = self.asked.len() < MAX_FILES && pages < MAX_LINKS && reading.len() < MAX_FILES_AT_ONCE;
            if has_room && let Some(url) = waiting.pop_front() {
                if self.asked.insert(url.clone()) {
                    reading.push_back(fetch(self.request.for_url(url), self.call));
                }
                continue;
            }
            match reading.next().await {
                Some(Ok(Some((url, SitemapFile { sitemaps, pages, is_damaged })))) => {
                    self.partial |= is_damaged;
                    waiting.extend(sitemaps);
                    self.modified
                        .extend(pages.iter().filter_map(|page| Some((page.url.clone(), page.modified.clone()?))));
                    let pages: Vec<_> =
                        pages.into_iter().filter_map(|page| Link::new(page.url, &page.title, "")).collect();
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

/// The file and where it was found, or `None` if it is not there.
async fn fetch(mut request: Request, call: &Call) -> Result<Option<(Url, SitemapFile)>, Failure> {
    let services = call.services();
    let is_limit_set = services.settings.text("OCCAM_MAX_RESPONSE_BYTES").is_some();
    let limit = if is_limit_set { services.net.config().max_response_bytes } else { MAX_SITEMAP_BYTES };
    request.max_bytes = Some(limit);
    let response = services.net.fetch(&request).await.map_err(net_failure)?;
    if let status @ (429 | 500..) = response.status {
        let failure = Failure::new(Code::Http(status), format_args!("The server answered {status} for a sitemap"));
        return Err(with_status(failure, status, response.retry_after()));
    }
    if !response.is_success() {
        return Ok(None);
    }
    let packing = if is_gzip(&response.body) { USUAL_GZIP_RATIO } else { 1 };
    let memory = reserve((response.body.len() * packing).min(limit) * COST_PER_BYTE).await;
    let is_redacted = response.is_redacted;
    let secrets = request.secrets(&response.url);
    let parse = move || {
        let _memory = memory;
        let file = SitemapFile::parse(&response.body, &response.url, limit);
        Ok((response.url, file.map_err(|TooLarge| net_failure(NetError::TooLarge(limit)))?))
    };
    let (url, mut file) = on_cpu(parse).await?;
    if is_redacted {
        call.privacy().note_redaction();
    }
    // An archive could not be masked as it came.
    if let Some(secrets) = secrets {
        for page in &mut file.pages {
            if let Some(Ok(masked)) = secrets.mask_text(page.url.as_str()).map(|url| url.parse()) {
                page.url = masked;
                call.privacy().note_redaction();
            }
        }
    }
    Ok(Some((url, file)))
}
