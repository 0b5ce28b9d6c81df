//! `links`: where a page leads.

use std::sync::Arc;

use doc::Content;
use flow::{Call, Either, Failure, Operator, Work};
use formats::Page;
use schemars::JsonSchema;
use serde::Deserialize;

use super::links::{Link, Links, Source};
use crate::{
    document::{Document, Origin},
    read::Attempt,
};

/// What a reader has no use for.
const ASSET_EXTENSIONS: &str = "7z apk avi avif bmp css deb dmg eot exe gif gz ico iso jpeg jpg mov mp3 mp4 msi ogg \
    png rar rpm svg tar tgz ttf wav webm webp woff woff2 xz zip";

pub struct PageLinks;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Of a document too, give the rest of the page's links after those in its blocks.
    #[serde(default)]
    whole_page: bool,
}

impl Operator for PageLinks {
    const NAME: &'static str = "links";
    const ABOUT: &'static str = "The pages that a page links to: all of an attempt's, those in its main content first, or those in a document's blocks.";
    type Settings = Settings;
    type Input = Either<Attempt, Document>;
    type Output = Links;

    fn run(input: Either<Attempt, Document>, settings: Settings, _: Arc<Call>) -> Work<Links> {
        Work::cpu(move || match input {
            Either::Left(attempt) => of_attempt(&attempt),
            Either::Right(Document { origin, page, content, .. }) if settings.whole_page => {
                Ok(Links::of_page(&origin, &page, content))
            }
            Either::Right(Document { origin, content, .. }) => Ok(Links::on_page(&origin, links_in(content))),
        })
    }
}

/// A page that is only a menu is too thin to read, but fine to map.
fn of_attempt(attempt: &Attempt) -> Result<Links, Failure> {
    let thin = match attempt.check() {
        Err(failure) if failure.code != "thin_extract" => return Err(failure),
        outcome => outcome.err(),
    };
    let page = attempt.page()?;
    let links = Links::of_page(&attempt.origin, &page, page.content());
    match thin.filter(|_| links.links.is_empty()) {
        Some(thin) => Err(thin.decide("use_sitemap", "The page shows no links without scripts. Map its sitemap.")),
        None => Ok(links),
    }
}

fn links_in(content: Content) -> Vec<doc::Link> {
    Page::from(content).links()
}

impl Links {
    /// Every link of `page`, those in `content` first.
    pub fn of_page(origin: &Origin, page: &Page, content: Content) -> Self {
        let entries = content.feed.iter().flat_map(|feed| &feed.items);
        let entries =
            entries.filter_map(|item| Some(doc::Link { url: item.link.parse().ok()?, text: item.title.clone() }));
        Self::on_page(origin, [entries.collect(), links_in(content), page.links()].concat())
    }

    fn on_page(origin: &Origin, found: Vec<doc::Link>) -> Self {
        let own = [&origin.url, &origin.final_url].map(|url| Link::new(url.clone(), "", "").map(|link| link.url));
        let links = found.into_iter().filter_map(|link| Link::new(link.url, &link.text, ""));
        let links =
            links.filter(|link| !own.iter().flatten().any(|own| *own == link.url) && !is_asset(link.url.path()));
        Self::new(Source::Site([origin.url.clone(), origin.final_url.clone()]), links)
    }
}

fn is_asset(path: &str) -> bool {
    let Some((_, extension)) = path.rsplit_once('.').filter(|(_, extension)| extension.len() <= 4) else {
        return false;
    };
    ASSET_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}
