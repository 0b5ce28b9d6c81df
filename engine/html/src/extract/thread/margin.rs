//! What stands around a post's text: its writer, date and score.

use std::ops::Range;

use doc::markdown::draft::one_line;
use html5ever::local_name as tag;

use super::bodies::Body;
use super::{Post, nodes_of};
use crate::dom::text::shown_text;
use crate::dom::{Dom, NodeId};
use crate::extract::hints::{Hint, Hints};
use crate::extract::outline::{Contents, Outline};
use crate::extract::words::{Count, Word, name_words, word};

/// The size of a field, which is a name, a date or a score.
pub const MAX_FIELD_WORDS: usize = 8;
const MAX_FIELD_BYTES: usize = 60;
const MAX_FIELD_NODES: u32 = 16;
const MAX_NAME_WORDS: usize = 4;
/// An element names a writer if [`writer_signs`] finds this many.
const MIN_WRITER_SIGNS: u8 = 2;
/// How many elements around a name may say whose it is.
const MAX_WRAPPERS: usize = 3;
/// The writer of an opening post stands no further from its text than this many nodes.
const MAX_OPENING_REACH: u32 = 200;

const WRITER: [Word; 6] =
    [word("author"), word("username"), word("creator"), word("poster"), word("nickname"), word("byline")];
const PERSON: [Word; 4] = [word("user"), word("name"), word("member"), word("by")];
const DATE: [Word; 7] = [
    word("date"),
    word("time"),
    word("age"),
    word("timestamp"),
    word("relativetime"),
    word("postdate"),
    word("created"),
];
const SCORE: [Word; 8] = [
    word("score"),
    word("vote"),
    word("votes"),
    word("upvote"),
    word("upvotes"),
    word("points"),
    word("likes"),
    word("karma"),
];
/// These are about the writer, someone else, or another state of the post.
const OF_OTHERS: [Word; 9] = [
    word("dislikes"),
    word("avatar"),
    word("reputation"),
    word("badge"),
    word("mention"),
    word("joined"),
    word("reactions"),
    word("edited"),
    word("lastedit"),
];

/// The elements that may name a post's writer, in page order, each with the number of signs that it does.
pub struct Writers(Vec<(NodeId, u8)>);

impl Writers {
    pub fn of(dom: &Dom, outline: &Outline) -> Self {
        let is_candidate = |&node: &NodeId| {
            outline.contents[node.index()] >= Contents::Text
                && dom.is_element(node)
                && dom.end(node).0 - node.0 <= MAX_FIELD_NODES
        };
        let signed = dom.descendants(dom.body()).filter(is_candidate).map(|node| (node, writer_signs(dom, node)));
        Self(signed.filter(|&(node, signs)| signs >= MIN_WRITER_SIGNS && is_name(&field(dom, outline, node))).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn any_in(&self, nodes: Range<u32>) -> bool {
        !self.within(nodes).is_empty()
    }

    fn within(&self, nodes: Range<u32>) -> &[(NodeId, u8)] {
        let start = self.0.partition_point(|(node, _)| node.0 < nodes.start);
        let length = self.0[start..].partition_point(|(node, _)| node.0 < nodes.end);
        &self.0[start..start + length]
    }
}

/// Points for what says that an element names a writer: its own class, a link to a profile, and the elements around it.
fn writer_signs(dom: &Dom, node: NodeId) -> u8 {
    let href = if dom.name(node) == Some(&tag!("a")) { dom.attr(node, "href") } else { None };
    if is_named(dom, node, &OF_OTHERS) || is_named(dom, node, &DATE) {
        return 0;
    }
    let links_to_profile = href.is_some_and(is_profile);
    let own =
        if is_named(dom, node, &WRITER) { 2 } else { u8::from(!links_to_profile && is_named(dom, node, &PERSON)) };
    let linked = if links_to_profile { 3 } else { u8::from(href.is_some() && own > 0) };
    if own + linked == 0 && href.is_none() && !matches!(dom.tag(node), "b" | "strong" | "cite") {
        return 0;
    }
    // A profile that is a list of facts opens with the name.
    if href.is_none() && own == 0 && dom.parent(node).is_some_and(|parent| dom.tag(parent) == "dt") {
        return MIN_WRITER_SIGNS;
    }
    let wrappers = || dom.ancestors(node).take(MAX_WRAPPERS);
    let is_declared = wrappers().chain([node]).any(|outer| dom.attr(outer, "itemprop") == Some("author"));
    let signs = own + linked + 2 * u8::from(is_declared);
    // A wrapper's name alone is too few signs, so the wrappers of an ordinary link are not read.
    let is_wrapped = signs > 0 && wrappers().any(|outer| is_named(dom, outer, &WRITER));
    signs + u8::from(is_wrapped)
}

fn is_profile(href: &str) -> bool {
    let is_part = |part: &str| {
        matches!(part, "u" | "user" | "users" | "member" | "members" | "profile" | "viewprofile" | "people" | "author")
    };
    let path = href.split_once("//").map_or(href, |(_, rest)| rest.find('/').map_or("", |at| &rest[at..]));
    let mut parts = path.split(['/', '?', '.', '=', '&', ';']).filter(|part| !part.is_empty());
    parts.any(|part| is_part(part) || part.starts_with("user-") || part.starts_with(['~', '@']))
        && !href.contains("login")
        && !href.contains("sign")
}

fn is_name(text: &str) -> bool {
    text.chars().nth(1).is_some()
        && text.len() <= MAX_FIELD_BYTES
        && text.split(' ').count() <= MAX_NAME_WORDS
        && !text.ends_with(':')
}

/// Whether an element's class, `itemprop` or `rel` has one of these words.
fn is_named(dom: &Dom, node: NodeId, wanted: &[Word]) -> bool {
    let mut found = false;
    for (name, value) in dom.named_attrs(node) {
        if matches!(*name, tag!("class") | tag!("itemprop") | tag!("rel")) {
            name_words(value, |word| found |= wanted.contains(&word));
        }
    }
    found
}

fn field(dom: &Dom, outline: &Outline, node: NodeId) -> String {
    shown_text(dom, node, |text| outline.contents[text.index()] != Contents::Hidden)
}

/// The post that has the body at `index`, as yet without a parent.
pub fn post(dom: &Dom, outline: &Outline, writers: &Writers, bodies: &[Body], index: usize) -> Post {
    let body = &bodies[index];
    let text = nodes_of(dom, body.region);
    // The comments under a post have margins of their own.
    let end = bodies.get(index + 1).map_or(body.margin.end, |next| body.margin.end.min(next.margin.start));
    // So have those that were not found as posts.
    let is_under_comments = |unit: &usize| outline.region_of(*unit).hints.without(body.region.hints).has(Hint::Comment);
    let comments = (body.region.units.end..body.scope.units.end)
        .filter(is_under_comments)
        .find(|&unit| outline.unit_words(unit) > 2.0);
    let end = comments.map_or(end, |unit| end.min(outline.units[unit].nodes.start));
    let post = read(dom, outline, writers, [body.margin.start..text.start, text.end..end.max(text.end)]);
    let mut around = dom.ancestors(body.region.element).take_while(|&outer| outer >= body.scope.element);
    let is_accepted = !body.is_comment && around.any(|outer| is_accepted(dom, outer));
    let score = post.score.or_else(|| stated_score(dom, body));
    Post { start: body.region.element, is_accepted, score, ..post }
}

/// A script would show the score that the element around the post has as an attribute.
fn stated_score(dom: &Dom, body: &Body) -> Option<String> {
    let mut around = dom
        .ancestors(body.region.element)
        .take(MAX_WRAPPERS)
        .take_while(|outer| outer.0 + MAX_WRAPPERS as u32 >= body.margin.start);
    let score = around.find_map(|outer| dom.attr(outer, "score").or_else(|| dom.attr(outer, "data-score")))?;
    Some(format!("score {}", score.parse::<i32>().ok()?))
}

fn is_accepted(dom: &Dom, node: NodeId) -> bool {
    dom.attr(node, "itemprop") == Some("acceptedAnswer") || dom.classes(node).any(|class| class == "accepted-answer")
}

/// The kept text before the `first` body, as a post, if a writer stands by it. Its name is then not `kept` as text.
pub fn opening_post(
    dom: &Dom,
    outline: &Outline,
    writers: &Writers,
    kept: &mut [bool],
    title: Option<usize>,
    first: &Body,
) -> Option<Post> {
    let is_text = |&unit: &usize| {
        let region = outline.region_of(unit);
        let is_prose = outline.unit_tally(unit).get(Count::ProseWords) > 0.0 || region.hints.has(Hint::Code);
        kept[unit] && region.heading == 0 && is_prose && !region.own_hints.any(Hints::of(&[Hint::Byline]))
    };
    let mut units = (title.map_or(0, |title| title + 1)..first.scope.units.start).filter(is_text);
    let start = units.next()?;
    let last = units.next_back().unwrap_or(start);
    let text = outline.units[start].nodes.start..outline.units[last].nodes.end;
    let before = text.start.saturating_sub(MAX_OPENING_REACH).max(dom.body().0)..text.start;
    let after = text.end..first.margin.start.clamp(text.end, text.end + MAX_OPENING_REACH);
    let post = read(dom, outline, writers, [before, after]);
    let fields = [post.writer.as_deref()?, post.date.as_deref().unwrap_or_default()];
    // Each unit has a byte or more. Without this bound, a long region would be read once for each of its units.
    let may_be_field = |&unit: &usize| {
        outline.unit_words(unit) <= MAX_FIELD_WORDS as f32 && outline.region_of(unit).units.len() <= MAX_FIELD_BYTES
    };
    for unit in (0..first.scope.units.start).filter(may_be_field) {
        kept[unit] = kept[unit] && !fields.contains(&field(dom, outline, outline.region_of(unit).element).as_str());
    }
    Some(Post { start: NodeId(text.start), ..post })
}

fn read(dom: &Dom, outline: &Outline, writers: &Writers, margin: [Range<u32>; 2]) -> Post {
    let candidates = margin.iter().flat_map(|nodes| writers.within(nodes.clone()));
    let writer = candidates.min_by_key(|(_, signs)| std::cmp::Reverse(signs)).map(|&(node, _)| node);
    let is_field = |&node: &NodeId| {
        outline.contents[node.index()] != Contents::Hidden && dom.end(node).0 - node.0 <= MAX_FIELD_NODES
    };
    let fields = || margin.iter().cloned().flatten().map(NodeId).filter(is_field);
    let dates = fields().filter_map(|node| Some((node, date(dom, outline, node)?)));
    // A `<time>` is best, then any other element, and then what is nearest to the writer.
    let rank =
        |node: NodeId| (dom.tag(node) != "time", !dom.is_element(node), writer.map(|writer| writer.0.abs_diff(node.0)));
    Post {
        start: NodeId(margin[0].end),
        writer: writer.map(|writer| field(dom, outline, writer)),
        date: dates.min_by_key(|&(node, _)| rank(node)).map(|(_, date)| date),
        score: fields().find_map(|node| score(dom, outline, node)),
        is_accepted: false,
        parent: None,
        quoted: None,
    }
}

/// As the page writes it. A date without a year, such as "2 days ago", gives way to the day that the markup states.
fn date(dom: &Dom, outline: &Outline, node: NodeId) -> Option<String> {
    let is_marked = |node| dom.tag(node) == "time" || is_named(dom, node, &DATE);
    let text = match dom.text(node) {
        Some(text) if has_year(text) && text.contains(':') => {
            one_line(text.trim_matches(|c: char| !c.is_alphanumeric()))
        }
        None if is_marked(node) && !dom.descendants(node).any(is_marked) => field(dom, outline, node),
        _ => return None,
    };
    let lead = (node.0.saturating_sub(4)..node.0).rev().filter_map(|id| dom.text(NodeId(id)));
    let label = lead.map(str::trim).find(|text| !text.is_empty()).unwrap_or_default();
    let is_of_other_event = |text: &str| {
        let text = text.to_lowercase();
        text.len() < MAX_FIELD_BYTES
            && ["join", "since", "regist", "edit", "modif"].iter().any(|event| text.contains(event))
    };
    if is_of_other_event(label) || is_of_other_event(&text) || text.len() > MAX_FIELD_BYTES {
        return None;
    }

    let is_day = |day: &&str| day.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') && day.contains('-');
    let stated = ["datetime", "title"].iter().find_map(|name| dom.attr(node, name)?.get(..10).filter(is_day));
    match stated {
        Some(day) if !has_year(&text) => Some(day.to_owned()),
        _ if text.contains(|c: char| c.is_ascii_digit()) => Some(text),
        _ => None,
    }
}

fn has_year(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4 && digits.starts_with(['1', '2']))
}

/// Such as "42 points", or "score 42" where the page has the bare number.
fn score(dom: &Dom, outline: &Outline, node: NodeId) -> Option<String> {
    if !is_named(dom, node, &SCORE) || is_named(dom, node, &OF_OTHERS) {
        return None;
    }
    let text = field(dom, outline, node);
    let text = text.trim_matches(['(', ')']).to_owned();
    if text.starts_with("Score") && text.contains(|c: char| c.is_ascii_digit()) && text.len() <= MAX_FIELD_BYTES {
        return Some(text);
    }
    let (number, unit) = text.split_once(' ').unwrap_or((&text, ""));
    if !number.trim_start_matches(['-', '−', '+']).starts_with(|c: char| c.is_ascii_digit())
        || text.len() > MAX_FIELD_BYTES
    {
        return None;
    }
    Some(if unit.is_empty() || unit.contains(' ') { format!("score {number}") } else { text })
}
