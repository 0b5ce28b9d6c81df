//! Which index a URL belongs to. An index is named by a folder, and `/docs` may be a folder or a page.

use std::sync::Arc;

use flow::{Failure, on_cpu};
use index::{Change, Shelf};
use jobs::crawl::{Report, is_within};
use url::Url;

use super::{
    pass::Demand,
    visit::{Reader, Visited},
};
use crate::call::{Caller, Toolbox};

/// A page that was read before its crawl began, so that it need not be read again.
pub(super) struct Start {
    pub reader: Reader,
    pub page: Visited,
}

/// The names that the index of `url` can have, the narrowest first.
pub fn names_of(url: &Url) -> Vec<Url> {
    let parent = url.join("./").unwrap_or_else(|_| url.clone());
    let name = url.path().rsplit('/').next().unwrap_or_default();
    // An extension has a letter first, which a version such as `3.11` has not.
    let is_file = name.rsplit_once('.').is_some_and(|(_, extension)| extension.starts_with(char::is_alphabetic));
    match parent.join(&format!("./{name}/")) {
        Ok(own) if !name.is_empty() && !is_file => vec![own, parent],
        _ => vec![parent],
    }
}

/// The root of the index for the demand's URL. If that takes a look at the page, the demand moves to where it led.
pub(super) async fn locate(
    demand: &mut Demand,
    toolbox: &Arc<Toolbox>,
    caller: &Caller,
) -> Result<(Url, Option<Start>), Failure> {
    let shelf = toolbox.services.indexes.clone();
    let url = demand.url.clone();
    if let Some(root) = on_cpu(move || Ok(known_root(&shelf, &url))).await? {
        return Ok((root, None));
    }
    let reader = Reader::open(&demand.url, demand.focus.clone(), toolbox.clone(), caller.clone()).await?;
    let mut page = reader.visit(&demand.url, 0, None, None).await?;
    let root = folder_reached(&demand.url, &page.report);
    if !is_within(&root, &demand.url)
        && let (Some(found), Some(Change::Stored(record, _))) = (&page.report.page, &mut page.change)
    {
        demand.url = net::page_address(&found.reached);
        page.report.url = demand.url.to_string();
        record.url = demand.url.clone();
    }
    Ok((root, Some(Start { reader, page })))
}

fn known_root(shelf: &Shelf, url: &Url) -> Option<Url> {
    let mut names = names_of(url);
    let parent = names.pop()?;
    let own = names.pop();
    if url.path().ends_with('/') {
        return Some(parent);
    }
    if own.as_ref().is_some_and(|own| shelf.has(own)) {
        return own;
    }
    // What cannot be read of an index now is mended when it is opened.
    let index = shelf.peek(&parent).ok()??;
    let is_folder = own.is_some_and(|own| index.has_pages_under(&own).unwrap_or(true));
    (!is_folder && index.known(url).ok()?.is_some()).then_some(parent)
}

/// The folder that `asked` stands for, given where its redirects ended and what that page links to.
pub(super) fn folder_reached(asked: &Url, report: &Report) -> Url {
    let reached = report.page.as_ref().map_or(asked, |page| &page.reached);
    let holds_pages = |folder: &Url| {
        let mut pages = report.leads.iter().map(|lead| &lead.url).chain([reached]);
        is_within(folder, reached) && pages.any(|url| is_within(folder, url) && url.path().len() >= folder.path().len())
    };
    let mut folders = names_of(asked).into_iter().chain(names_of(reached));
    folders.find(holds_pages).unwrap_or_else(|| reached.clone())
}

#[cfg(test)]
mod tests {
    use jobs::crawl::{Lead, Page};

    use super::*;

    fn folder(asked: &str, reached: &str, link: &str) -> String {
        let url = |path: &str| Url::parse("https://a.example").unwrap().join(path).unwrap();
        let page = Page { reached: url(reached), canonical: None, text_hash: String::new() };
        let leads = vec![Lead { url: url(link), score: 0.0 }];
        let report = Report { url: String::new(), depth: 0, page: Some(page), leads };
        folder_reached(&url(asked), &report).as_str().replace("https://a.example", "")
    }

    #[test]
    fn a_name_without_a_slash_is_a_folder_if_pages_lie_below_it() {
        assert_eq!(folder("/docs", "/docs", "/docs/intro"), "/docs/");
        assert_eq!(folder("/3.11", "/3.11/", "/"), "/3.11/");
        assert_eq!(folder("/docs", "/docs/en/intro", "/"), "/docs/");
        assert_eq!(folder("/docs/intro", "/docs/intro", "/docs/setup"), "/docs/");
        assert_eq!(folder("/docs/intro.html?v=2", "/docs/intro.html", "/docs/intro.html/x"), "/docs/");
    }

    #[test]
    fn a_folder_that_has_moved_is_followed() {
        assert_eq!(folder("/latest/", "/v3/index.html", "/"), "/v3/");
        assert_eq!(
            folder("/", "https://b.example/org/repo", "https://b.example/org/repo/wiki"),
            "https://b.example/org/repo/"
        );
    }
}
