//! The link to the next page of the same article, thread or list, as distinct from the next article.

use html5ever::local_name as tag;
use url::Url;

use super::words::{name_words, word};
use crate::dom::{Dom, NodeId};

/// A larger number in an address is an id or a year.
const MAX_PAGE_NUMBER: u32 = 999;
/// A link of more nodes than this is a teaser.
const MAX_LINK_NODES: u32 = 8;
/// Only this many links that might be the one are resolved.
const MAX_CANDIDATES: usize = 16;

/// What stands before a page's number in an address.
const PAGE_WORDS: &[&str] = &["page", "paged", "pg", "p", "pagina", "seite", "strona", "sayfa", "pagenum"];
/// Parameters that say where in a list to go on.
const OFFSET_WORDS: &[&str] = &["start", "offset", "after", "cursor", "from", "skip", "st"];
#[rustfmt::skip]
const NEXT_LABELS: &[&str] = &[
    "next", "older", "weiter", "nächste", "suivant", "page suivante", "siguiente", "próxima", "successiv", "volgende",
    "далее", "следующая", "下一页", "下一頁", "次へ", "次のページ", "다음",
];

/// `url` is the page's own address, and `base` what its links are relative to.
pub fn next_page(dom: &Dom, url: &Url, base: &Url) -> Option<Url> {
    let (stem, number) = numbered(url).unwrap_or_else(|| (stem_of(url.as_str()), 1));
    let label = (number + 1).to_string();
    let links = dom.descendants(Dom::ROOT).filter(|&node| matches!(dom.name(node), Some(&(tag!("a") | tag!("link")))));
    let candidates = links.filter_map(|link| Some((claim(dom, link, &label)?, dom.attr(link, "href")?)));
    candidates.take(MAX_CANDIDATES).find_map(|(claim, href)| {
        let mut target = base.join(href).ok().filter(|target| target.origin() == base.origin())?;
        target.set_fragment(None);
        let follows = match numbered(&target) {
            Some((its_stem, its_number)) => {
                let is_stated = claim == Claim::Stated && PAGE_WORDS.iter().any(|word| is_after(&target, word));
                its_number == number + 1 && (its_stem == stem || is_stated)
            }
            None => false,
        };
        let goes_on = claim != Claim::Number
            && target.path() == url.path()
            && target.query() != url.query()
            && target.query_pairs().any(|(name, _)| OFFSET_WORDS.contains(&&*name));
        (follows || goes_on).then_some(target)
    })
}

/// Why a link might lead to the next page.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    /// By `rel="next"`, which blogs also put on the next post.
    Stated,
    Named,
    Number,
}

fn claim(dom: &Dom, link: NodeId, next_number: &str) -> Option<Claim> {
    let mut is_named = false;
    for (name, value) in dom.named_attrs(link) {
        match *name {
            tag!("rel") if value.split(' ').any(|rel| rel.eq_ignore_ascii_case("next")) => return Some(Claim::Stated),
            tag!("class") | tag!("aria-label") if value.contains("ext") => {
                name_words(value, |name| is_named |= name == word("next"));
            }
            _ => {}
        }
    }
    if dom.end(link).0 - link.0 > MAX_LINK_NODES {
        return None;
    }
    let mut texts = dom.descendants(link).filter_map(|node| dom.text(node)).map(str::trim_ascii);
    let text = texts.find(|text| !text.is_empty()).unwrap_or_default();
    let starts_with = |label: &&str| text.get(..label.len()).is_some_and(|start| start.eq_ignore_ascii_case(label));
    if is_named || NEXT_LABELS.iter().any(starts_with) {
        return Some(Claim::Named);
    }
    (text == next_number).then_some(Claim::Number)
}

/// An address without its page number, and that number: of `?page=2`, `/page/2/`, `/2` or `_2.html`.
fn numbered(url: &Url) -> Option<(String, u32)> {
    let address = &url[..url::Position::AfterQuery];
    let number = |digits: &str| digits.parse().ok().filter(|&number| number <= MAX_PAGE_NUMBER);
    let in_query = url.query().into_iter().flat_map(|query| query.split('&')).find_map(|pair| {
        let (_, value) = pair.split_once('=').filter(|(name, _)| PAGE_WORDS.contains(&&*name.to_ascii_lowercase()))?;
        Some((stem_of(&address.replacen(pair, "", 1)), number(value)?))
    });
    in_query.or_else(|| {
        let path = without_ending(url.path());
        let before = path.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let number = number(&path[before.len()..])?;
        let before = before.trim_end_matches(['/', '-', '_']);
        let before = PAGE_WORDS
            .iter()
            .find_map(|word| before.strip_suffix(word)?.strip_suffix(['/', '-', '_']))
            .unwrap_or(before);
        Some((
            stem_of(&format!("{}{before}{}", &url[..url::Position::BeforePath], url.query().unwrap_or_default())),
            number,
        ))
    })
}

/// Whether an address has this word before its number.
fn is_after(url: &Url, word: &str) -> bool {
    word.len() > 1 && url[url::Position::BeforePath..].split(|c: char| !c.is_ascii_alphabetic()).any(|its| its == word)
}

fn without_ending(path: &str) -> &str {
    [".html", ".htm", "/"].iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path)
}

/// What the addresses of one document's pages have in common, whatever their punctuation.
fn stem_of(address: &str) -> String {
    let address = without_ending(address.split('#').next().unwrap_or(address));
    address.chars().filter(char::is_ascii_alphanumeric).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_page_is_not_the_next_article() {
        for (here, link, is_next) in [
            ("/tides", "<a href='?page=2'>2</a>", true),
            ("/tides/", "<a href='/tides/2/'>Weiter</a>", true),
            ("/tides.html", "<a href='/tides_2.html'>下一页</a>", true),
            ("/t/page/2/", "<a href='/t/'>1</a><a class='pager-next' href='/t/page/3/'></a>", true),
            ("/t?q=a&page=4", "<a href='/t?q=a&page=5'>5</a>", true),
            ("/t?id=7", "<a href='/t?id=7&start=15'>Next</a>", true),
            ("/t", "<link rel=next href='/tides?page=2'>", true),
            ("/tides", "<a rel=next href='/winds'>Winds</a>", false),
            ("/tides", "<a rel=next href='/?p=2'>Winds</a>", false),
            ("/tides", "<a href='/winds?page=2'>2</a>", false),
            ("/post/7", "<a rel=next href='/post/9'>Next</a>", false),
            ("/tides", "<a rel=next href='https://other.example/tides?page=2'>Next</a>", false),
        ] {
            let url = Url::parse("https://a.example").unwrap().join(here).unwrap();
            assert_eq!(next_page(&Dom::parse(link), &url, &url).is_some(), is_next, "{here} {link}");
        }
    }
}
