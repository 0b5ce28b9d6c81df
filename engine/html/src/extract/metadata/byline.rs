//! Who wrote a page and when: from its JSON-LD, its `<meta>` tags, or else its text.

use html5ever::local_name as tag;
use serde_json::Value;

use super::{Metas, line_of, short_line};
use crate::dom::text::has_part;
use crate::dom::{Dom, NodeId};

const AUTHOR_METAS: &[&str] = &["author", "article:author", "citation_author", "dc.creator", "parsely-author"];
#[rustfmt::skip]
const DATE_METAS: &[&str] = &[
    "article:published_time", "og:published_time", "datePublished", "citation_publication_date", "dc.date", "date",
    "pubdate", "published", "published-date", "publish-date", "parsely-pub-date",
];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// What stands before a name, longest first.
const LEADS: &[&str] =
    &["written by", "posted by", "published by", "articles by", "article by", "text by", "author", "by"];
/// What ends a name in a line such as "By Ann Cole on May 3".
const NAME_ENDS: &[&str] = &[" on ", " in ", " - ", " – ", "|", "·", "•", "⋅", ","];
/// What the address of a writer's own page has in it.
const PROFILE_PATHS: &[&str] = &["/author/", "/authors/", "/contributor/", "/contributors/"];
/// What is found where a name should be.
const NOT_NAMES: &[&str] =
    &["authors", "about the author", "topic author", "writer", "undefined", "sign in", "log in", "follow", "name *"];
/// An element of more nodes than this is more than a name or a date.
const MAX_LABEL_NODES: u32 = 6;
/// A byline is among this many texts after the headline, and none of them is longer than this many bytes.
const MAX_BYLINE_TEXTS: usize = 12;
const MAX_BYLINE_BYTES: usize = 80;
/// A longer text that is labelled as the author is a biography or a caption.
const MAX_NAME_WORDS: usize = 4;
/// How many of a page's authors, labelled elements and JSON-LD things are looked at.
const MAX_AUTHORS: usize = 8;
const MAX_LABELS: usize = 32;
const MAX_THINGS: usize = 64;

pub struct Byline<'a> {
    dom: &'a Dom,
    metas: &'a Metas<'a>,
    things: Vec<Value>,
}

impl<'a> Byline<'a> {
    pub fn of(dom: &'a Dom, metas: &'a Metas<'a>) -> Self {
        Self { dom, metas, things: linked_data(dom) }
    }

    pub fn author(&self) -> Option<String> {
        let from_data = self.things.iter().find_map(|thing| self.authors_of(thing));
        from_data.or_else(|| self.metas.all(AUTHOR_METAS).find_map(person_name)).or_else(|| self.author_in_text())
    }

    fn authors_of(&self, thing: &Value) -> Option<String> {
        let people = one_or_many(&thing["author"]).iter().take(MAX_AUTHORS);
        let names: Vec<_> = people.filter_map(|person| self.name_of(person)).collect();
        if names.is_empty() { None } else { Some(names.join(", ")) }
    }

    fn author_in_text(&self) -> Option<String> {
        let labelled = self.labels(&["author", "byline", "username"]).map(|label| line_of(self.dom, label));
        let texts = self.credited().chain(labelled).chain(self.in_microdata());
        let is_plausible = |name: &String| name.split(' ').count() <= MAX_NAME_WORDS && written_date(name).is_none();
        texts.filter_map(|text| person_name(&text)).find(is_plausible)
    }

    pub fn date(&self) -> Option<String> {
        let from_data = self.things.iter().filter_map(|thing| thing["datePublished"].as_str());

        let of_label =
            |label| self.dom.attr(label, "datetime").and_then(any_date).or_else(|| any_date(&line_of(self.dom, label)));
        let from_text = || self.labels(&["time", "date", "publish", "byline", "meta"]).find_map(of_label);
        self.metas.all(DATE_METAS).chain(from_data).find_map(any_date).or_else(from_text).or_else(|| self.dateline())
    }

    /// The short texts under the first `h1`.
    fn under_headline(&self) -> Vec<(NodeId, &'a str)> {
        let dom = self.dom;
        let after = dom.elements("h1").next().map_or(0..0, |headline| dom.end(headline).0..dom.end(Dom::ROOT).0);
        let texts = after.map(NodeId).filter_map(|node| Some((node, dom.text(node)?.trim())));
        texts
            .filter(|(_, text)| !text.is_empty())
            .take(MAX_BYLINE_TEXTS)
            .filter(|(_, text)| text.len() <= MAX_BYLINE_BYTES)
            .collect()
    }

    /// The names under the headline that follow "By", or link to a writer's page.
    fn credited(&self) -> impl Iterator<Item = String> {
        let dom = self.dom;
        let texts = self.under_headline();
        (0..texts.len()).filter_map(move |index| {
            let (node, text) = texts[index];
            let is_profile = |href: &str| PROFILE_PATHS.iter().any(|path| href.contains(path));
            let mut hrefs = dom.ancestors(node).take(2).filter_map(|outer| dom.attr(outer, "href"));
            let name = match after_lead(text) {
                Some("") => texts.get(index + 1)?.1,
                Some(name) => name,
                None if hrefs.any(is_profile) => text,
                None => return None,
            };
            let name = NAME_ENDS.iter().fold(name, |name, end| name.split(end).next().unwrap_or(name));
            // "By signing up" and "By Brand" name nobody.
            let mut words = name.split_whitespace();
            let is_capital = |word: &str| word.starts_with(char::is_uppercase);
            let is_full_name = words.next().is_some_and(is_capital) && words.next_back().is_some_and(is_capital);
            if is_full_name { Some(name.to_owned()) } else { None }
        })
    }

    /// The `name` inside the first `author`, unless that is a reply's.
    fn in_microdata(&self) -> impl Iterator<Item = String> {
        let dom = self.dom;
        let has_property = move |node, property| dom.attr(node, "itemprop") == Some(property);
        let author = dom.descendants(dom.body()).filter(move |&node| has_property(node, "author")).take(1);
        let is_reply = move |author| dom.ancestors(author).any(|outer| is_named(dom, outer, &["comment", "Answer"]));
        let names = author
            .filter(move |&author| !self.is_elsewhere(author) && !is_reply(author))
            .filter_map(move |author| dom.descendants(author).find(|&node| has_property(node, "name")));
        names.map(|name| dom.attr(name, "content").map_or_else(|| line_of(dom, name), short_line))
    }

    /// A date under the headline that is not said to be that of an update.
    fn dateline(&self) -> Option<String> {
        // "Updated" and "Modified", with or without a capital.
        let is_update = |text: &str| ["pdated", "odified"].iter().any(|word| text.contains(word));
        let texts = self.under_headline();
        texts.iter().take_while(|(_, text)| !is_update(text)).find_map(|(_, text)| any_date(text))
    }

    /// A person in JSON-LD is a name, a thing with a name, or the id of such a thing.
    fn name_of(&self, person: &Value) -> Option<String> {
        let described = || self.things.iter().find(|thing| thing["@id"].is_string() && thing["@id"] == person["@id"]);
        person.as_str().or(person["name"].as_str()).or_else(|| described()?["name"].as_str()).and_then(person_name)
    }

    /// The first small elements that are named with one of `words`, and are not about something else on the page.
    fn labels(&self, words: &'static [&str]) -> impl Iterator<Item = NodeId> {
        let dom = self.dom;
        let is_small = move |&node: &NodeId| (2..=MAX_LABEL_NODES).contains(&(dom.end(node).0 - node.0));
        let has_text = move |&node: &NodeId| dom.descendants(node).any(|inner| dom.text(inner).is_some());
        let labels = outside_navigation(dom)
            .filter(is_small)
            .filter(has_text)
            .filter(move |&node| words.contains(&dom.tag(node)) || is_named(dom, node, words));
        labels.take(MAX_LABELS).filter(|&label| !self.is_elsewhere(label))
    }

    fn is_elsewhere(&self, label: NodeId) -> bool {
        let dom = self.dom;
        let mut around = [label].into_iter().chain(dom.ancestors(label).take(4));
        dom.ancestors(label).any(|outer| matches!(dom.tag(outer), "nav" | "aside"))
            || around.any(|outer| is_named(dom, outer, &["testimonial", "review", "related"]))
    }
}

fn outside_navigation(dom: &Dom) -> impl Iterator<Item = NodeId> {
    let next = move |&node: &NodeId| match dom.name(node) {
        Some(&(tag!("nav") | tag!("aside"))) => Some(dom.end(node)),
        _ => Some(NodeId(node.0 + 1)),
    };
    let end = dom.end(dom.body());
    std::iter::successors(Some(dom.body()), move |node| next(node).filter(|&next| next < end))
}

fn is_named(dom: &Dom, node: NodeId, words: &[&str]) -> bool {
    dom.named_attrs(node).any(|(name, value)| {
        matches!(*name, tag!("class") | tag!("rel") | tag!("itemprop"))
            && words.iter().any(|word| has_part(value, word))
    })
}

/// What follows "By" or the like, if the text starts so.
fn after_lead(text: &str) -> Option<&str> {
    LEADS.iter().find_map(|lead| {
        let (start, rest) = text.split_at_checked(lead.len())?;
        let is_lead = start.eq_ignore_ascii_case(lead) && !rest.starts_with(char::is_alphanumeric);
        if is_lead { Some(rest.trim_matches([' ', ':'])) } else { None }
    })
}

fn person_name(text: &str) -> Option<String> {
    let text = short_line(text);
    let name = after_lead(&text).unwrap_or(&text).trim_matches([' ', ':', ',', '|', '·']);
    let is_label = name.ends_with(" by") || NOT_NAMES.iter().any(|label| name.eq_ignore_ascii_case(label));
    let has_letters = name.chars().filter(|letter| letter.is_alphabetic()).count() > 1;
    if !has_letters || is_label || name.contains("://") {
        return None;
    }
    Some(name.to_owned())
}

fn any_date(text: &str) -> Option<String> {
    iso_date(text).or_else(|| written_date(text))
}

/// An ISO 8601 date, with its time if that is written in the standard way too.
fn iso_date(text: &str) -> Option<String> {
    let text = text.trim();
    let date = text.get(..10)?.replace('/', "-");
    let parts: Vec<u32> = date.split('-').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    if !matches!(parts[..], [1000..=9999, 1..=12, 1..=31]) {
        return None;
    }
    let time = &text[10..];
    let is_time =
        time.starts_with('T') && time.len() < 32 && time.chars().all(|c| c.is_ascii_digit() || "T:.+-Z".contains(c));
    Some(if is_time { date + time } else { date })
}

/// The first date such as "March 3, 2025" or "3rd Mar 2025". One in figures alone is ambiguous, and is not read.
fn written_date(text: &str) -> Option<String> {
    let text = text.to_ascii_lowercase();
    let words: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let month = |word: &str| MONTHS.iter().position(|month| word.len() >= 3 && month.starts_with(word));
    let day = |word: &str| word.trim_end_matches(char::is_alphabetic).parse::<u8>().ok();
    words.windows(3).find_map(|date| {
        let month_first = month(date[0]).zip(day(date[1]));
        let day_first = month(date[1]).zip(day(date[0]));
        let (month, day) = month_first.or(day_first)?;
        iso_date(&format!("{}-{:02}-{day:02}", date[2], month + 1))
    })
}

/// The top-level things of the page's JSON-LD, reviews and comments aside.
fn linked_data(dom: &Dom) -> Vec<Value> {
    let mut things = Vec::new();
    for text in dom.script_data() {
        if !text.contains("\"author\"") && !text.contains("\"datePublished\"") {
            continue;
        }
        let Ok(mut data) = serde_json::from_str::<Value>(text) else { continue };
        match data.get_mut("@graph").map(Value::take).unwrap_or(data) {
            Value::Array(many) => things.extend(many),
            one => things.push(one),
        }
    }
    things.retain(|thing| !matches!(thing["@type"].as_str(), Some("Review" | "Comment" | "ImageObject")));
    things.truncate(MAX_THINGS);
    things
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
