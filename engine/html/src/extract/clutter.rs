//! What the markup itself declares not to be content, which the model is then not asked about.

use super::hints::{Hint, Hints};
use super::outline::{Outline, Region};
use super::words::Count;
use crate::dom::{Dom, NodeId};

/// For each unit, whether it is in a menu, controls, a sidebar or a consent banner.
pub fn declared(dom: &Dom, outline: &Outline, headline: Option<usize>) -> Vec<bool> {
    let is_clutter = |region: &Region| {
        is_controls(outline, region, headline)
            || is_site_menu(region)
            || is_consent_banner(outline, region)
            || is_sidebar(dom, outline, region, headline)
    };
    let mut declared = vec![false; outline.units.len()];
    let mut done = 0;
    for region in &outline.regions {
        if region.units.start >= done && is_clutter(region) {
            declared[region.units.clone()].fill(true);
            done = region.units.end;
        }
    }
    declared
}

/// Only a part with no prose in it is taken at its word, as wrappers are often named after what stands beside them.
/// And a page that is mostly a menu, with no headline elsewhere, is there for that menu.
fn is_controls(outline: &Outline, region: &Region, headline: Option<usize>) -> bool {
    let controls = Hints::of(&[Hint::Nav, Hint::Menu, Hint::Filter, Hint::Trail, Hint::Share]);
    let margins = Hints::of(&[Hint::Sidebar, Hint::Aside, Hint::Bottom, Hint::Disclaimer, Hint::Footer, Hint::Actions]);
    let tally = region.tally;
    let hints = region.own_hints;
    let is_operable = tally.get(Count::Links) + tally.get(Count::Fields) > 0.0
        || region.units.len() > 1
        || region.hints.has(Hint::Control);
    let is_links = tally.get(Count::Links) > 1.0 && tally.per_word(Count::LinkWords) > 0.8;
    let is_beside_the_page = || {
        outline.share(region) < 0.5
            || (hints.has(Hint::Nav) && headline.is_some_and(|headline| !region.units.contains(&headline)))
    };
    let is_titles_button =
        region.heading == 1 && hints.has(Hint::Control) && outline.regions[region.parent].units != region.units;
    ((hints.any(controls) && is_operable) || (is_links && hints.any(margins)) || is_titles_button)
        && tally.get(Count::ProseWords) + tally.get(Count::Prices) == 0.0
        && is_beside_the_page()
}

/// A column that is called just "sidebar", right beside one that is called the content and has some.
fn is_sidebar(dom: &Dom, outline: &Outline, region: &Region, headline: Option<usize>) -> bool {
    let is_called = |element: NodeId, names: &[&str]| {
        let mut own = dom.classes(element).chain(dom.attr(element, "id")).chain([dom.tag(element)]);
        own.any(|name| names.contains(&name))
    };
    if !region.own_hints.has(Hint::Sidebar) || !is_called(region.element, &["sidebar"]) {
        return false;
    }
    let neighbours = [region.units.start.wrapping_sub(1), region.units.end];
    let neighbours = neighbours.into_iter().filter(|&unit| unit < outline.units.len());
    let mut columns = neighbours.filter_map(|unit| outline.lineage(unit).find(|outer| outer.parent == region.parent));
    headline.is_none_or(|headline| !region.units.contains(&headline))
        && columns.any(|column| column.units.len() > 1 && is_called(column.element, &["content", "main"]))
}

/// The links of the site's own header, however much each says about itself.
fn is_site_menu(region: &Region) -> bool {
    region.own_hints.has(Hint::Header)
        && !region.hints.any(Hints::of(&[Hint::Main, Hint::Article]))
        && region.tally.get(Count::Links) > 20.0
        && region.tally.per_word(Count::LinkWords) > 0.8
}

/// A banner has something to click and no heading of the first rank, which a cookie policy or recipe has.
fn is_consent_banner(outline: &Outline, region: &Region) -> bool {
    let mut parts = region.units.clone().map(|unit| outline.region_of(unit));
    let is_clickable = |part: &Region| part.hints.any(Hints::of(&[Hint::Control, Hint::Actions, Hint::Dialog]));
    region.own_hints.has(Hint::Consent)
        && region.depth > 0
        && parts.clone().all(|part| part.heading != 1 && !part.hints.has(Hint::Article))
        && parts.any(is_clickable)
}
