//! Threads. A page is one if most of it is posts: like [`bodies`], each with a writer in its [`margin`].
//!
//! Of a post, the body is kept whole and the margin is reduced to a few facts. The rest of the page, which has the
//! title and perhaps an opening post of another build, stays as it was chosen.

mod bodies;
mod margin;
mod quotes;
mod tree;

use std::ops::Range;

use self::bodies::Body;
use self::margin::Writers;
use super::PageClass;
use super::hints::{Hint, Hints};
use super::outline::{Outline, Region};
use super::selection::{Genre, Selection};
use super::words::Count;
use crate::dom::{Dom, NodeId};

/// With more words than this before its first post, a page is an article with comments, unless it looks like a forum.
const MAX_OPENING_WORDS: f32 = 60.0;
/// On a page that does not look like a forum, the posts have at least this share of the words that were chosen.
const MIN_POSTS_SHARE: f32 = 0.6;

/// On such a page, no stretch of text without a name, date or comment in it has more than this share.
const MAX_STRETCH_SHARE: f32 = 0.7;

#[derive(Clone, Debug)]
pub struct Post {
    /// Where its text begins.
    pub start: NodeId,
    pub writer: Option<String>,
    pub date: Option<String>,
    pub score: Option<String>,
    pub is_accepted: bool,
    /// The index of the post that it answers.
    pub parent: Option<usize>,
    /// The index of the earlier post that it quotes, where the page has no tree.
    pub quoted: Option<usize>,
}

pub fn select(dom: &Dom, outline: &Outline, chosen: &[bool], class: Option<PageClass>) -> Option<Selection> {
    let is_forum = class == Some(PageClass::Forum);
    if !is_forum && !has_many_voices(outline, chosen) {
        return None;
    }
    let writers = Writers::of(dom, outline);
    let bodies = bodies::find(dom, outline, &writers);
    let first = bodies.first()?;
    if !is_thread(dom, outline, chosen, &bodies, is_forum) {
        return None;
    }

    let mut posts = Vec::with_capacity(bodies.len() + 1);
    let mut kept = kept_units(outline, chosen, &bodies);
    let title = title(dom, outline, first.region.units.start);
    if let Some(title) = title {
        kept[title] = true;
        for unit in (0..title).filter(|&unit| outline.unit_tally(unit).get(Count::ProseWords) == 0.0) {
            kept[unit] = false;
        }
    }
    posts.extend(margin::opening_post(dom, outline, &writers, &mut kept, title, first));
    let offset = posts.len();
    let parents = tree::parents(dom, outline, &bodies);
    let quoted = quotes::trace(outline, &bodies, &mut kept);
    for index in 0..bodies.len() {
        posts.push(Post {
            parent: parents[index].map(|parent| parent + offset),
            quoted: quoted[index].map(|quoted| quoted + offset),
            ..margin::post(dom, outline, &writers, &bodies, index)
        });
    }
    let is_one_voice = posts.iter().all(|post| post.writer == posts[0].writer);
    if is_one_voice && !is_forum {
        return None;
    }
    Some(Selection::of_units(dom, outline, &kept).of_genre(Genre::Thread(posts)))
}

/// Whether the posts are what the page is for, and not the comments under an article or the teasers of a listing.
fn is_thread(dom: &Dom, outline: &Outline, chosen: &[bool], bodies: &[Body], is_forum: bool) -> bool {
    let first = &bodies[0];
    // An opening post may be set apart from the replies, but its text is built as theirs is.
    let has_class = dom.attr(first.region.element, "class").is_some();
    let is_like_post = |unit| has_class && outline.lineage(unit).any(|region| region.shape == first.region.shape);
    let mut opening_words = 0.0;
    let mut post_words: f32 = bodies.iter().map(|body| outline.word_count(body.region.units.clone())).sum();
    let prose_words = |unit| if chosen[unit] { outline.unit_tally(unit).get(Count::ProseWords) } else { 0.0 };
    for unit in (0..first.scope.units.start).filter(|&unit| outline.region_of(unit).heading == 0) {
        if is_like_post(unit) {
            post_words += prose_words(unit);
        } else {
            opening_words += prose_words(unit);
        }
    }
    let all_words: f32 = (0..chosen.len()).map(prose_words).sum();
    let is_all_posts = opening_words <= MAX_OPENING_WORDS && post_words >= MIN_POSTS_SHARE * all_words;
    let is_article = (opening_words > 0.0 || !is_forum) && is_declared_article(dom);
    (is_forum || is_all_posts) && !is_article && !is_listing(dom, outline, bodies)
}

/// Whether names, dates or comments break up the chosen text. Most pages are turned away here, at a glance.
fn has_many_voices(outline: &Outline, chosen: &[bool]) -> bool {
    let breaks = Hints::of(&[Hint::Author, Hint::Time, Hint::Comment]);
    let mut total = 0.0;
    let mut stretch = 0.0;
    let mut longest = 0.0f32;
    for (index, unit) in outline.units.iter().enumerate() {
        let hints = outline.hints_of(index);
        let follows_comment = index > 0 && outline.region_of(index - 1).hints.has(Hint::Comment);
        let is_long = unit.text_words.len() > margin::MAX_FIELD_WORDS;
        if hints.any(breaks) && (!is_long || (hints.has(Hint::Comment) && !follows_comment)) {
            stretch = 0.0;
        }
        if chosen[index] {
            stretch += outline.unit_words(index);
            total += outline.unit_words(index);
            longest = longest.max(stretch);
        }
    }
    longest < MAX_STRETCH_SHARE * total
}

fn is_declared_article(dom: &Dom) -> bool {
    let declares = |kinds: &[&str]| dom.script_data().any(|data| kinds.iter().any(|kind| data.contains(kind)));
    declares(&["NewsArticle\"", "\"BlogPosting\""]) && !declares(&["\"DiscussionForumPosting\"", "\"QAPage\""])
}

/// Teasers have writers too, but each has a heading of its own, which a post has only to repeat the subject.
fn is_listing(dom: &Dom, outline: &Outline, bodies: &[Body]) -> bool {
    let heading = |body: &Body| {
        let is_title = |&unit: &usize| {
            let region = outline.region_of(unit);
            region.heading > 0
                && outline.unit_words(unit) > 3.0
                && !outline.hints_of(unit).has(Hint::Author)
                && dom.tag(region.element) != "time"
        };
        (body.scope.units.start..body.region.units.start + 1).find(is_title).map(|unit| outline.units[unit].pattern)
    };
    let mut headings: Vec<_> = bodies.iter().filter_map(heading).collect();
    headings.sort_unstable();
    headings.dedup();
    headings.len() > 2 && 2 * headings.len() > bodies.len()
}

/// The bodies, what was chosen before them, and any chosen prose after that which fits no post.
fn kept_units(outline: &Outline, chosen: &[bool], bodies: &[Body]) -> Vec<bool> {
    let first = bodies.first().map_or(0, |body| body.scope.units.start);
    let is_prose = |unit| {
        let is_trimming =
            outline.region_of(unit).own_hints.any(Hints::of(&[Hint::Actions, Hint::Author, Hint::Byline]));
        !is_trimming && outline.unit_tally(unit).get(Count::ProseWords) > 0.0
    };
    let mut kept: Vec<_> = (0..chosen.len()).map(|unit| chosen[unit] && (unit < first || is_prose(unit))).collect();
    for body in bodies {
        kept[body.scope.units.start..body.region.units.start].fill(false);
    }
    for body in bodies {
        for unit in body.region.units.clone() {
            let hints = outline.region_of(unit).hints.without(body.region.hints);
            kept[unit] = !hints.any(Hints::of(&[Hint::Control, Hint::Nav]));
        }
    }
    kept
}

/// The unit before `end` that best repeats the page's title. Many forums do not make it a heading.
fn title(dom: &Dom, outline: &Outline, end: usize) -> Option<usize> {
    let stated = super::words::word_set([super::metadata::stated_title(dom).as_str()]);
    let merit = |unit: usize| {
        let words = &outline.words[outline.units[unit].text_words.clone()];
        let shared = words.iter().filter(|word| stated.contains(word)).count();
        let region = outline.region_of(unit);
        // Two thirds of its words are in the title, and they are a third of the title.
        let is_title = 3 * shared >= 2 * words.len()
            && 3 * shared >= stated.len()
            && !region.hints.any(Hints::of(&[Hint::Nav, Hint::Trail]));
        if !is_title {
            return None;
        }
        Some((region.heading == 1, shared, region.heading > 0, std::cmp::Reverse(unit)))
    };
    (0..end).filter_map(merit).max().map(|(.., std::cmp::Reverse(unit))| unit)
}

fn nodes_of(dom: &Dom, region: &Region) -> Range<u32> {
    region.element.0..dom.end(region.element).0
}
