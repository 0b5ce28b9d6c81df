//! A page written as a plain document needs no guessing: all but its declared furniture is content.

use rustc_hash::FxHashSet;

use super::choice::inserts::is_card;
use super::hints::{Hint, Hints};
use super::outline::{Outline, Region};
use super::words::{Count, Word};

/// Content with more distinct tags and names than this is not plain.
const MAX_VOCABULARY: usize = 40;

/// For each unit whether to keep it, or `None` if the page is not plain.
pub fn choose(outline: &Outline) -> Option<Vec<bool>> {
    let root = root(outline);
    let is_inside = |region: &Region| root.units.contains(&region.units.start);
    let mut vocabulary = FxHashSet::<Word>::default();
    for region in outline.regions_that(|region| region.depth > root.depth) {
        if is_inside(region) && !is_furniture(region) {
            vocabulary.extend(&outline.words[region.markup_words.clone()]);
            // Where a table lays out the whole page, its menus are cells like any other.
            let is_layout = root.depth == 0
                && region.own_hints.has(Hint::Table)
                && outline.share(region) > 0.5
                && region.tally.get(Count::Links) > 3.0;
            let is_insert = region.own_hints.has(Hint::Carousel) || is_card(outline, region);
            if vocabulary.len() > MAX_VOCABULARY || region.own_hints.any(Hints::CLUTTER) || is_layout || is_insert {
                return None;
            }
        }
    }
    // A `<noscript>` asks for scripts, unless it is the page's whole version for readers without them.
    let is_all_noscript =
        outline.regions_that(|region| region.own_hints.has(Hint::Noscript)).any(|region| outline.share(region) > 0.5);
    let keeps = |unit| {
        let region = outline.region_of(unit);
        let is_control = region.hints.has(Hint::Control) && region.heading == 0 && !region.hints.has(Hint::Panel);
        let is_endnote = unit >= root.units.end && region.hints.has(Hint::Note);
        let is_plea = region.hints.has(Hint::Noscript) && !is_all_noscript;
        (root.units.contains(&unit) || region.heading == 1 || is_endnote)
            && !is_furniture(region)
            && !is_control
            && !is_plea
    };
    Some((0..outline.units.len()).map(keeps).collect())
}

/// The page's only `<main>` or `<article>` if most of the text is in it, else the page.
fn root(outline: &Outline) -> &Region {
    let words_of = |units: std::ops::Range<usize>| -> f32 {
        units.filter(|&unit| !is_furniture(outline.region_of(unit))).map(|unit| outline.unit_words(unit)).sum()
    };
    let sole = |hint| {
        let mut marked = outline.regions_that(|region| region.own_hints.has(hint));
        let first = marked.next().filter(|first| marked.all(|other| other.units.end <= first.units.end))?;
        (2.0 * words_of(first.units.clone()) > words_of(0..outline.units.len())).then_some(first)
    };
    sole(Hint::Main).or_else(|| sole(Hint::Article)).unwrap_or(&outline.regions[0])
}

/// An article's own header, footer and asides are part of it, and so is a note.
fn is_furniture(region: &Region) -> bool {
    let has = |hint| region.hints.has(hint);
    let is_owned = has(Hint::Article) || has(Hint::Note);
    has(Hint::Nav)
        || has(Hint::Dialog)
        || (!is_owned
            && (has(Hint::Footer) || has(Hint::Aside) || (has(Hint::Header) && !has(Hint::Main) && !is_title(region))))
}

/// An `h1` that is not a link to the home page.
fn is_title(region: &Region) -> bool {
    region.heading == 1 && !region.hints.has(Hint::Link)
}
