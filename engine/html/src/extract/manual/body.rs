//! Where a manual's body is.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::is_listing;
use crate::dom::Dom;
use crate::extract::hints::{Hint, Hints};
use crate::extract::outline::{Outline, Region};
use crate::extract::ranges::Running;
use crate::extract::words::Count;

/// What a page marks as its main part is believed if it holds this share of the text.
const MIN_MAIN_SHARE: f32 = 0.5;
/// The body of a guide holds at least this share of what was chosen.
const MIN_CHOSEN_SHARE: f32 = 0.8;

/// The page's main part, or else the smallest region that holds all of `text`.
pub fn around<'a>(outline: &'a Outline, text: &[bool]) -> Option<&'a Region> {
    let words = outline.kept_words(text);
    let least = MIN_MAIN_SHARE * words.over(&outline.regions[0].units);
    let is_main = |region: &&Region| region.own_hints.has(Hint::Main) && words.over(&region.units) > least;
    let main = outline.regions.iter().rfind(is_main);
    let mut units = main.unwrap_or(&outline.regions[0]).units.clone();
    let first = units.clone().find(|&unit| text[unit])?;
    let last = units.rfind(|&unit| text[unit])?;
    let holds_all = |region: &&Region| region.units.contains(&first) && region.units.contains(&last);
    let article = outline.regions.iter().filter(holds_all).rfind(|region| region.own_hints.has(Hint::Article));
    // One paragraph is not the body: the links beside it belong to it too.
    let smallest = || outline.regions.iter().filter(holds_all).rfind(|region| region.units.len() > 1);
    article.or(main).or_else(smallest)
}

/// The innermost `<main>` or `<article>` that holds most of the `chosen` text; else the region around that text which
/// has the most words beyond its links and clutter.
pub fn around_most<'a>(outline: &'a Outline, chosen: &[bool]) -> Option<&'a Region> {
    let words = outline.kept_words(chosen);
    let least = MIN_CHOSEN_SHARE * words.over(&outline.regions[0].units);
    let holders = outline.regions.iter().rev().filter(|region| words.over(&region.units) > least);
    let marked = holders.clone().find(|region| region.own_hints.any(Hints::of(&[Hint::Main, Hint::Article])));
    marked.or_else(|| {
        let gains = Running::of((0..chosen.len()).map(|unit| {
            let tally = outline.unit_tally(unit);
            let is_clutter = outline.region_of(unit).hints.any(Hints::CLUTTER.with(Hints::FURNITURE));
            tally.get(Count::Words) - 2.0 * tally.get(if is_clutter { Count::Words } else { Count::LinkWords })
        }));
        holders.max_by(|a, b| gains.over(&a.units).total_cmp(&gains.over(&b.units)))
    })
}

/// From the body's first chosen unit to its last code, note, or text that is built like the text before it.
/// `whole` marks the units of the body that are not furniture.
pub fn span(dom: &Dom, outline: &Outline, body: &Region, chosen: &[bool], whole: &[bool]) -> Range<usize> {
    let chosen_units = || body.units.clone().filter(|&unit| chosen[unit]);
    let (Some(first), Some(last)) = (chosen_units().next(), chosen_units().next_back()) else { return 0..0 };
    let kept = (first..=last).filter(|&unit| chosen[unit] || whole[unit]);
    let paths: FxHashSet<_> = kept.map(|unit| outline.region_of(unit).path).collect();
    let goes_on = |region: &Region| {
        let is_example = is_listing(dom, region) && !region.hints.without(body.hints).any(Hints::FURNITURE);
        is_example || paths.contains(&region.path) || region.hints.has(Hint::Note)
    };
    let last = (last..body.units.end).rfind(|&unit| goes_on(outline.region_of(unit))).unwrap_or(last);
    first..last + 1
}
