//! What a page says about itself: title, author, date, language and canonical address.

mod byline;
mod title;

use url::Url;

use self::byline::Byline;
pub(super) use self::title::stated_title;
use crate::dom::text::plain_text;
use crate::dom::{Dom, NodeId};
use doc::Meta;
use doc::markdown::draft::one_line;

/// A title or name is cut here, so that metadata cannot flood a reply.
const MAX_CHARS: usize = 300;

/// The page's own title, without the site's name, and the rest of its metadata.
pub fn metadata(dom: &Dom, url: &Url) -> (String, Meta) {
    let metas = Metas::of(dom);
    let byline = Byline::of(dom, &metas);
    let lang = dom.children(Dom::ROOT).find_map(|html| dom.attr(html, "lang").or_else(|| dom.attr(html, "xml:lang")));
    let lang = lang.into_iter().chain(metas.all(&["content-language", "og:locale"])).find_map(language_tag);
    let meta = Meta { author: byline.author(), published_at: byline.date(), lang, canonical: canonical(dom, url) };
    (title::title(dom, &metas, url), meta)
}

/// The page's `<meta>` tags, as name and content.
pub(super) struct Metas<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Metas<'a> {
    pub fn of(dom: &'a Dom) -> Self {
        let entry = |meta| {
            let name = ["property", "name", "itemprop", "http-equiv"].iter().find_map(|key| dom.attr(meta, key))?;
            let content = dom.attr(meta, "content")?.trim();
            if content.is_empty() { None } else { Some((name, content)) }
        };
        Self(dom.elements("meta").filter_map(entry).collect())
    }

    /// The contents under these names, in the order of the names.
    pub fn all(&self, names: &[&str]) -> impl Iterator<Item = &'a str> {
        let named =
            |name: &str| self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|&(_, content)| content);
        names.iter().filter_map(move |name| named(name))
    }
}

fn language_tag(text: &str) -> Option<String> {
    let tag = text.split(',').next()?.trim().replace('_', "-");
    let is_tag = (2..=35).contains(&tag.len()) && tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if is_tag { Some(tag) } else { None }
}

pub(super) fn stated_canonical(dom: &Dom) -> Option<&str> {
    let is_canonical = |&link: &NodeId| dom.attr(link, "rel").is_some_and(|rel| rel.eq_ignore_ascii_case("canonical"));
    dom.attr(dom.elements("link").find(is_canonical)?, "href").filter(|href| (1..2048).contains(&href.len()))
}

fn canonical(dom: &Dom, url: &Url) -> Option<String> {
    url.join(stated_canonical(dom)?).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from)
}

fn line_of(dom: &Dom, node: NodeId) -> String {
    short_line(&plain_text(dom, node))
}

fn short_line(text: &str) -> String {
    one_line(text).chars().take(MAX_CHARS).collect()
}
