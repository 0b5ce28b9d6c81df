//! Finds the element that holds a post's text. All posts vote, so a reply of one word is found by its longer neighbours.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::margin::Writers;
use super::nodes_of;
use crate::dom::Dom;
use crate::extract::hints::{Hint, Hints};
use crate::extract::outline::{Outline, Region};
use crate::extract::words::{Count, Word, mix, name_words};

/// How many of the likeliest kinds of element are tried.
const MAX_TRIES: usize = 24;
/// At least this share of the bodies have a writer.
const MIN_SIGNED_SHARE: f32 = 0.7;
/// The first post's writer stands no further before it than this many nodes.
const MAX_LEAD_NODES: u32 = 150;
/// What a label, such as "Joined 2019", counts against the element around it. A word of text counts 1 for it.
const LABEL_COST: f32 = 2.0;
/// What stands beside a post's text.
#[rustfmt::skip]
const TRIMMINGS: Hints = Hints::of(&[
    Hint::Nav, Hint::Footer, Hint::Header, Hint::Aside, Hint::Dialog, Hint::Control, Hint::Time, Hint::Actions,
    Hint::Menu, Hint::Share, Hint::Promo, Hint::Sidebar,
]);

pub struct Body<'a> {
    pub region: &'a Region,
    /// The largest region around it that holds no other post, but for the comments on it.
    pub scope: &'a Region,
    /// The nodes in which its writer, date and score are.
    pub margin: Range<u32>,
    /// A remark under a post, which is built otherwise than the posts.
    pub is_comment: bool,
}

/// In page order. Empty if the page has no row of signed posts.
pub fn find<'a>(dom: &Dom, outline: &'a Outline, writers: &Writers) -> Vec<Body<'a>> {
    if writers.len() < 2 {
        return Vec::new();
    }
    let kinds = kinds(dom, outline);
    let mut rows = kinds.iter().take(MAX_TRIES).filter_map(|kind| signed(dom, outline, writers, kind));
    let Some(first) = rows.next() else { return Vec::new() };
    let is_comments = |row: &[Body]| row.iter().all(|body| body.region.hints.has(Hint::Comment));
    let is_apart = |body: &Body| {
        let next = first.partition_point(|other| other.region.units.end <= body.region.units.start);
        first.get(next).is_none_or(|other| other.region.units.start >= body.region.units.end)
    };
    let Some(second) = rows.find(|row| is_comments(row) != is_comments(&first) && row.iter().all(is_apart)) else {
        return first;
    };
    let (mut posts, comments) = if is_comments(&first) { (second, first) } else { (first, second) };
    let mut all: Vec<_> = posts.iter().chain(&comments).map(|body| body.region).collect();
    all.sort_unstable_by_key(|region| region.element);
    let scopes: Vec<_> = posts.iter().map(|post| post.scope).collect();
    for comment in comments {
        let scope = scope(outline, &all, all.partition_point(|region| region.element < comment.region.element));
        let above = scopes[..scopes.partition_point(|post| post.element < scope.element)].last();
        if above.is_some_and(|post| post.units.contains(&scope.units.start)) {
            posts.push(Body { scope, margin: nodes_of(dom, scope), is_comment: true, ..comment });
        }
    }
    posts.sort_unstable_by_key(|body| body.region.element);
    posts
}

/// The regions of each build, the builds with the most text and the fewest trimmings first.
fn kinds<'a>(dom: &Dom, outline: &'a Outline) -> Vec<Vec<&'a Region>> {
    let mut kinds = FxHashMap::<Word, (f32, Vec<&Region>)>::default();
    let outside = Hints::of(&[Hint::Nav, Hint::Footer, Hint::Aside, Hint::Dialog, Hint::Quote]);
    for (region, gain) in outline.regions.iter().zip(gains(outline)).skip(1) {
        let around = &outline.regions[region.parent];
        let is_action = around.own_hints.has(Hint::Actions) && around.units.len() == region.units.len();
        if region.units.is_empty() || region.hints.any(outside) || is_action {
            continue;
        }
        let (general, special) = builds(dom, outline, region);
        for build in [Some(general), special].into_iter().flatten() {
            let (sum, regions) = kinds.entry(build).or_default();
            if regions.last().is_none_or(|last| last.units.end <= region.units.start) {
                *sum += gain;
                regions.push(region);
            }
        }
    }
    let mut kinds: Vec<_> = kinds.into_values().filter(|(gain, regions)| *gain > 0.0 && regions.len() > 1).collect();
    // Of elements that hold the same text, the outer may hold its pictures too.
    let order = |regions: &[&Region]| (regions[0].element, std::cmp::Reverse(regions.len()));
    kinds.sort_unstable_by(|(a_gain, a), (b_gain, b)| b_gain.total_cmp(a_gain).then(order(a).cmp(&order(b))));
    kinds.into_iter().map(|(_, regions)| regions).collect()
}

/// Equal for elements that are made from one template. One without a class is told by its id, or by its parent.
///
/// Where classes only set styles, they are shared by unlike things. So microdata, if any, gives a second build.
fn builds(dom: &Dom, outline: &Outline, region: &Region) -> (Word, Option<Word>) {
    let named = |name: &str| {
        let mut build = region.shape;
        name_words(name.split(|c: char| c.is_ascii_digit()).next().unwrap_or(name), |word| build = mix(build, word));
        build
    };
    let general = match ["class", "id"].map(|name| dom.attr(region.element, name)) {
        [Some(_), _] => region.shape,
        [None, Some(id)] => named(id),
        [None, None] => mix(region.shape, outline.regions[region.parent].shape),
    };
    let is_comment = region.hints.has(Hint::Comment);
    (general, dom.attr(region.element, "itemprop").map(|name| mix(named(name), is_comment.into())))
}

/// For each region, its words of text less the cost of its labels, its trimmings and what every post repeats.
fn gains(outline: &Outline) -> Vec<f32> {
    let mut copies = FxHashMap::<Word, u32>::default();
    for unit in &outline.units {
        *copies.entry(mix(unit.pattern, outline.regions[unit.region].shape)).or_default() += 1;
    }
    let mut gains = vec![0.0; outline.regions.len()];
    for (index, unit) in outline.units.iter().enumerate() {
        let region = outline.region_of(index);
        let tally = outline.unit_tally(index);
        let words = tally.get(Count::Words) - tally.get(Count::LinkWords);
        let is_repeated = copies[&mix(unit.pattern, region.shape)] > 2;
        let is_field =
            region.own_hints.with(unit.inner_hints).any(Hints::of(&[Hint::Author, Hint::Time, Hint::Byline]));
        let is_sentence = tally.get(Count::ProseWords) > 0.0 || (!is_field && tally.get(Count::Stops) > 0.0);
        gains[unit.region] += if region.hints.any(Hints::of(&[Hint::Quote, Hint::Code])) {
            words
        } else if is_repeated {
            -LABEL_COST
        } else if is_sentence {
            words
        } else if is_field {
            -LABEL_COST
        } else {
            0.0
        };
    }
    for (index, region) in outline.regions.iter().enumerate().skip(1).rev() {
        let is_byline = region.own_hints.any(Hints::of(&[Hint::Author, Hint::Byline])) && region.units.len() == 1;
        let is_trimming =
            (is_byline || region.own_hints.any(TRIMMINGS)) && !region.hints.any(Hints::of(&[Hint::Quote, Hint::Code]));
        gains[region.parent] += if is_trimming { -LABEL_COST } else { gains[index] };
    }
    gains
}

/// These regions as bodies, from the first to the last that has a writer, if most have one.
fn signed<'a>(dom: &Dom, outline: &'a Outline, writers: &Writers, regions: &[&'a Region]) -> Option<Vec<Body<'a>>> {
    // Siblings are the paragraphs of one post.
    if regions.windows(2).any(|pair| pair[0].parent == pair[1].parent && pair[0].units.end == pair[1].units.start) {
        return None;
    }
    let mut bodies = Vec::with_capacity(regions.len());
    let mut signed = Vec::new();
    let mut previous_end = regions[0].element.0.saturating_sub(MAX_LEAD_NODES);
    for (index, &region) in regions.iter().enumerate() {
        let scope = scope(outline, regions, index);
        let text = nodes_of(dom, region);
        let mut margin = nodes_of(dom, scope);
        let has_writer =
            |margin: &Range<u32>| writers.any_in(margin.start..text.start) || writers.any_in(text.end..margin.end);
        // Where posts are rows of one table, or hold their replies, the writer stands before the scope.
        if !has_writer(&margin) {
            margin.start = margin.start.min(previous_end.max(margin.start.saturating_sub(MAX_LEAD_NODES)));
        }
        if has_writer(&margin) {
            signed.push(index);
        }
        previous_end = margin.end;
        bodies.push(Body { region, scope, margin, is_comment: false });
    }
    if signed.len() < 2 || (signed.len() as f32) < MIN_SIGNED_SHARE * regions.len() as f32 {
        return None;
    }
    Some(bodies.drain(signed[0]..=signed[signed.len() - 1]).collect())
}

/// The largest region around one of `bodies` that holds neither of its neighbours.
fn scope<'a>(outline: &'a Outline, bodies: &[&'a Region], index: usize) -> &'a Region {
    let start = index.checked_sub(1).map_or(0, |previous| bodies[previous].units.end);
    let end = bodies.get(index + 1).map_or(usize::MAX, |next| next.units.start);
    let mut scope = bodies[index];
    loop {
        let around = &outline.regions[scope.parent];
        if scope.depth == 0 || around.units.start < start || around.units.end > end {
            return scope;
        }
        scope = around;
    }
}
