//! A page's own title, without its site's name.

use url::Url;

use super::{Metas, line_of, short_line};
use crate::dom::{Dom, NodeId};
use crate::extract::words::word_set;

/// What stands between a page's title and its site's name.
const SEPARATORS: [&str; 11] = [" | ", " - ", " – ", " — ", " · ", " • ", " :: ", " » ", " / ", "｜", " -- "];

/// The text of `<title>`.
pub fn stated_title(dom: &Dom) -> String {
    let outside_svg = |&title: &NodeId| dom.ancestors(title).all(|outer| dom.tag(outer) != "svg");
    dom.elements("title").find(outside_svg).map(|title| line_of(dom, title)).unwrap_or_default()
}

/// The `h1` if it says much the same as the stated title, since it has no site's name to guess at; else that title.
pub fn title(dom: &Dom, metas: &Metas, url: &Url) -> String {
    let declared = metas.all(&["og:site_name", "application-name"]).map(letters);
    let site_names: Vec<_> = declared.chain(masthead(dom)).collect();
    let host = letters(url.host_str().unwrap_or_default());
    let names_site = |text: &str| {
        let text = letters(text);
        site_names.contains(&text) || (text.len() > 3 && host.contains(&text))
    };
    let shared_titles = metas.all(&["og:title", "twitter:title"]).map(short_line);
    let stated: Vec<_> =
        [stated_title(dom)].into_iter().chain(shared_titles).filter(|title| !title.is_empty()).collect();
    let own: Vec<_> =
        stated.iter().map(|title| without_site(title, names_site)).filter(|own| !names_site(own)).collect();

    let headings = dom.elements("h1").take(8).map(|h1| line_of(dom, h1).trim_end_matches(['¶', '#', ' ']).to_owned());
    let headings: Vec<_> = headings.filter(|text| !letters(text).is_empty() && !names_site(text)).collect();
    let is_echoed = |heading: &&String| {
        let words = word_set([heading.as_str()]);
        let overlaps = |own: &&str| {
            let own = word_set([*own]);
            // A Dice coefficient of 0.4 or more.
            5 * words.intersection(&own).count() >= words.len() + own.len()
        };
        own.iter().any(overlaps) || stated.iter().any(|title| letters(title) == letters(heading))
    };
    let candidates = [
        headings.iter().find(is_echoed).map(String::as_str),
        own.first().copied(),
        headings.first().map(String::as_str),
        stated.first().map(String::as_str),
    ];
    candidates.into_iter().flatten().next().unwrap_or_default().to_owned()
}

/// The letters of a book's name, where that is the first `h1`: the title is "Install - The Book", and the headings are
/// "The Book" and then "Install".
fn masthead(dom: &Dom) -> Option<String> {
    let first = dom.elements("h1").next()?;
    let name = letters(&line_of(dom, first));
    let title = letters(&stated_title(dom));
    let own = title.strip_suffix(&name).filter(|own| !own.is_empty() && !name.is_empty())?;
    let mut later =
        (first.0 + 1..dom.end(Dom::ROOT).0).map(NodeId).filter(|&node| matches!(dom.tag(node), "h1" | "h2"));
    let chapter = letters(&line_of(dom, later.next()?));
    if chapter == own { Some(name) } else { None }
}

/// Drops the part of a title that names the site, or else its last part if that is short.
fn without_site<'a>(title: &'a str, names_site: impl Fn(&str) -> bool) -> &'a str {
    let or_whole = |part: &'a str| if part.is_empty() { title } else { part };
    let splits = || {
        SEPARATORS
            .iter()
            .flat_map(|mark| title.match_indices(mark))
            .map(|(at, mark)| (&title[..at], mark, &title[at + mark.len()..]))
    };
    for (head, _, tail) in splits() {
        if names_site(tail) {
            return or_whole(head);
        }
        if names_site(head) {
            return or_whole(tail);
        }
    }
    let Some((head, mark, tail)) = splits().max_by_key(|(head, ..)| head.len()) else { return title };
    // A bar seldom stands inside a page's own title, and a dash often does.
    let max_site_words = if mark.contains(['|', '｜']) { 6 } else { 3 };
    if tail.split(' ').count() <= max_site_words { or_whole(head) } else { title }
}

/// Only the letters and digits, in lower case: what two spellings of a title have in common.
fn letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
